"""Settings of the ranking engine and of the embedding models under it."""

from typing import Literal

from skillward.settings.field import Group, setting


class RankingSettings(Group):
    """Ranking"""

    routing_mode: Literal["deterministic", "embedding", "hybrid", "model"] = setting(
        "deterministic",
        "Rank by words (`deterministic`), by meaning (`embedding`) or by both (`hybrid`), "
        "or let the host's model pick from a shortlist (`model`).",
    )
    deterministic_min_score: float = setting(
        20.0, "Score that the primary skill needs, in every mode.", within=(0, 100)
    )
    deterministic_supporting_min_score: float = setting(
        24.0,
        "Score that a supporting skill needs on the part of the prompt that the primary leaves.",
        within=(0, 100),
    )
    max_skill_chars: int = setting(
        20_000, "Characters of each skill's body that are indexed.", within=(1_000, 1_000_000)
    )
    skill_list: Literal["full", "short"] = setting(
        "full",
        "With `short`, Hermes's prompt lists only a few skills. "
        "Routing and the tool `find_skill` reach the others.",
    )
    short_list_size: int = setting(
        12, "Skills on the short list: the pinned ones, then the most used.", within=(0, 200)
    )
    embedding_backend: Literal["auto", "local", "ollama"] = setting(
        "auto",
        "Where embeddings come from. `auto` is `local` with the `semantic` extra, "
        "unless `embedding_url` or `embedding_model` was changed.",
    )
    embedding_local_model: str = setting(
        "Xenova/all-MiniLM-L6-v2",
        "The in-process model: a Hugging Face repository or a folder, "
        "with `tokenizer.json` and an ONNX file.",
    )
    embedding_url: str = setting(
        "http://127.0.0.1:11436",
        "An Ollama-compatible server: a numeric loopback address and a port, nothing else.",
    )
    embedding_model: str = setting("qwen3-embedding:0.6b", "The model to ask that server for.")
    embedding_dimensions: int = setting(
        1024, "Length that the server's vectors must have.", within=(1, 8192)
    )
    embedding_timeout_seconds: float = setting(
        5.0,
        "How long a prompt waits for the server. `refresh --wait` gives it two minutes.",
        within=(0.05, 30),
    )
    embedding_keep_alive: str = setting("5m", "How long the server keeps the model loaded.")
    embedding_batch_size: int = setting(32, "Skills embedded at a time.", within=(1, 128))
    embedding_min_score: float = setting(
        0.35, "Cosine that a skill needs in `embedding` mode.", within=(0.01, 0.99)
    )
    embedding_weak_signal_min_score: float = setting(
        0.45,
        "Cosine that a skill needs when its name and description share no word with the prompt.",
        within=(0.01, 0.99),
    )
    embedding_ambiguity_margin: float = setting(
        0.02,
        "In `embedding` mode, a runner-up within this cosine of the best may support it.",
        within=(0, 1),
    )
