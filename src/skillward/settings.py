"""Every setting, and how what a user wrote becomes one."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, NamedTuple

from skillward.text.display import did_you_mean, excerpt


class Settings(NamedTuple):
    """Keys are flat. A number is `Annotated` with its least and greatest value.

    The settings page and plugin.yaml are made of the comments and docstrings below.
    """

    # Checks

    waive: tuple[str, ...] = ()
    """Findings to ignore: `RULE` everywhere, or `SKILL:RULE`, where `SKILL` may be a glob."""
    duplicate_threshold: Annotated[float, 0, 1] = 0.75
    """TF-IDF cosine of two descriptions above which they are duplicates."""
    probe_programs: tuple[str, ...] = ()
    """Programs, besides the built-in list, whose `--help` may be run to list subcommands."""

    # Tests, review and drift

    run_tests: bool = False
    """Run a skill's declared tests, in the sandbox, when an agent writes or verifies it."""
    replay_examples: bool = False
    """Wherever tests run, also replay the examples that state their output."""
    sandbox_memory_mb: Annotated[int, 32, 1_000_000] = 1024
    """Memory that the processes of one test may use together."""
    sandbox_paths: tuple[str, ...] = ()
    """Folders that tests may read besides the system's, such as a toolchain in your home."""
    review_writes: bool = False
    """Have a second model review a skill when an agent writes or verifies it."""
    review_timeout_seconds: Annotated[float, 0.1, 600] = 60.0
    """How long a review may take before it counts as not made."""
    second_model_url: str = ""
    """An OpenAI-compatible base URL. Without one, Hermes's `auxiliary.skillward` is used."""
    second_model: str = ""
    """The model to ask for at `second_model_url`."""
    second_model_key_env: str = ""
    """The name of the environment variable that holds the key for `second_model_url`."""
    verification_mode: Literal["local", "remote"] = "local"
    """Where tests and reviews run: here, or at `verification_endpoint`."""
    verification_endpoint: str = ""
    """The URL of `skillward serve`. Its token is read from `SKILLWARD_TOKEN`."""
    enable_reverify: bool = False
    """Verify every skill again on a schedule, even if nothing is seen to have changed."""
    reverify_interval_days: Annotated[float, 0, 3650] = 7.0
    """How old a verdict is when the schedule renews it."""
    enable_consistency_check: bool = False
    """When a skill is verified again unattended, run its tests three times and compare."""
    endpoint_hosts: tuple[str, ...] = ()
    """Hosts that may be asked whether a skill's URLs still answer. Globs, such as `*`."""

    # Study

    study_in_background: bool = False
    """Send new and changed skills to a model for study, after a turn. `init` asks."""
    study_daily_tokens: Annotated[int, 0, 1_000_000_000] = 200_000
    """Tokens that study in the background may use in a day."""
    study_languages: tuple[str, ...] = ()
    """The languages that you write prompts in. By default, that of your locale."""
    analysis_batch_size: Annotated[int, 1, 20] = 1
    """Skills in one request of `study`. More cost less, and are read less well."""
    analysis_model_timeout_seconds: Annotated[float, 0.1, 3600] = 300.0
    """How long `study` waits for each skill, the loading of a local model included."""

    # Proofs

    prove_edits: bool = False
    """An unattended edit of a skill that has cases goes live only if it does no harm."""
    prove_agent: Literal["auto", "hermes", "claude-code", "codex", "model"] = "auto"
    """What runs the cases. `auto` is the first of these that is set up here."""
    prove_token_budget: Annotated[int, 1, 10_000_000_000] = 5_000_000
    """Tokens after which a proof stops, to be resumed."""
    prove_timeout_seconds: Annotated[float, 0.1, 3600] = 300.0
    """How long one run of a case may take."""

    # Writes and history

    gate_mode: Literal["warn", "approval", "block"] = "warn"
    """What a new warning does to an agent's write: passes, waits for you, or is refused."""
    delete_guard_seconds: Annotated[float, 0, 86_400] = 30.0
    """How long after a failed write a delete of its target is refused."""
    history_limit: Annotated[int, 0, 1_000_000] = 1000
    """Changes kept for each file of a skill or memory. 0 keeps all."""
    max_pending: Annotated[int, 1, 10_000] = 50
    """Writes that may wait for approval."""

    # Ranking

    routing_mode: Literal["deterministic", "embedding", "hybrid", "model"] = "deterministic"
    """Rank by words (`deterministic`), by meaning (`embedding`) or by both (`hybrid`), or let the
    host's model pick from a shortlist (`model`)."""
    deterministic_min_score: Annotated[float, 0, 100] = 20.0
    """Score that the primary skill needs, in every mode."""
    deterministic_supporting_min_score: Annotated[float, 0, 100] = 24.0
    """Score that a supporting skill needs on the part of the prompt that the primary leaves."""
    max_skill_chars: Annotated[int, 1000, 1_000_000] = 20_000
    """Characters of each skill's body that are indexed."""
    skill_list: Literal["full", "short"] = "full"
    """With `short`, Hermes's prompt lists only a few skills. Routing and the tool `find_skill`
    reach the others."""
    short_list_size: Annotated[int, 0, 200] = 12
    """Skills on the short list: the pinned ones, then the most used."""
    embedding_backend: Literal["auto", "local", "ollama"] = "auto"
    """Where embeddings come from. `auto` is `local` with the `semantic` extra, unless
    `embedding_url` or `embedding_model` was changed."""
    embedding_local_model: str = "Xenova/all-MiniLM-L6-v2"
    """The in-process model: a Hugging Face repository or a folder, with `tokenizer.json` and an
    ONNX file."""
    embedding_url: str = "http://127.0.0.1:11436"
    """An Ollama-compatible server: a numeric loopback address and a port, nothing else."""
    embedding_model: str = "qwen3-embedding:0.6b"
    """The model to ask that server for."""
    embedding_dimensions: Annotated[int, 1, 8192] = 1024
    """Length that the server's vectors must have."""
    embedding_timeout_seconds: Annotated[float, 0.05, 30] = 5.0
    """How long a prompt waits for the server. `refresh --wait` gives it two minutes."""
    embedding_keep_alive: str = "5m"
    """How long the server keeps the model loaded."""
    embedding_batch_size: Annotated[int, 1, 128] = 32
    """Skills embedded at a time."""
    embedding_min_score: Annotated[float, 0.01, 0.99] = 0.35
    """Cosine that a skill needs in `embedding` mode."""
    embedding_weak_signal_min_score: Annotated[float, 0.01, 0.99] = 0.45
    """Cosine that a skill needs when its name and description share no word with the prompt."""
    embedding_ambiguity_margin: Annotated[float, 0, 1] = 0.02
    """In `embedding` mode, a runner-up within this cosine of the best may support it."""

    # Routing policy

    max_skills_per_task: Annotated[int, 1, 5] = 4
    """Skills in a plan, dependencies included."""
    max_optional_supporting_skills: Annotated[int, 0, 2] = 2
    """Supporting skills that were neither asked for nor required."""
    followup_context_enabled: bool = True
    """Let a short follow-up, such as “continue”, keep the last primary skill."""
    followup_context_max_sessions: Annotated[int, 4, 128] = 32
    """Conversations whose last primary skill is remembered."""
    enforcement_mode: Literal["off", "warn", "primary", "all"] = "warn"
    """When the agent starts work before it has loaded the plan: record it (`warn`), or block its
    tools until the primary skill and its dependencies (`primary`) or `all` are loaded."""
    max_enforcement_blocks_per_turn: Annotated[int, 1, 5] = 2
    """Blocks after which a turn goes on without the skills."""
    routing_catalog_chars: Annotated[int, 500, 250_000] = 60_000
    """In `model` mode, characters that the shortlist may take."""
    routing_model_timeout_seconds: Annotated[float, 0.05, 25] = 20.0
    """In `model` mode, how long the model may take to choose."""
    deep_refresh_on_start: bool = True
    """Bring the index and the embeddings up to date in the background as a session starts."""
    rescan_interval_seconds: Annotated[float, 0, 86_400] = 60.0
    """Longest that the router relies on its last look at the skill folders. It looks sooner where
    looking is quick."""
    max_audit_entries: Annotated[int, 10, 1000] = 100
    """Routed turns kept in the audit."""
    performance_history_limit: Annotated[int, 10, 500] = 100
    """Timings of decisions kept."""
    learning_mode: Literal["shadow", "off"] = "shadow"
    """`shadow` records what learning from the audit would choose. It changes no plan."""
    learning_min_samples: Annotated[int, 3, 100] = 5
    """Turns as the primary skill before a skill gets a shadow bias."""

    # OpenViking

    openviking_enabled: bool = False
    """Use an OpenViking server. The two below need it."""
    openviking_read_enabled: bool = True
    """Send each prompt to its search, and raise the skills that it finds."""
    openviking_auto_write_enabled: bool = True
    """Keep a copy of each skill, and a list of them, on that server."""
    openviking_url: str = ""
    """Its address. If empty: `OPENVIKING_URL`, `OPENVIKING_ENDPOINT` or `http://127.0.0.1:1933`."""
    openviking_timeout_seconds: Annotated[float, 0.05, 10] = 10.0
    """Time limit of each write."""
    openviking_routing_timeout_seconds: Annotated[float, 0.05, 5] = 3.0
    """Time limit of the search, which a prompt waits for."""
    openviking_retrieval_limit: Annotated[int, 1, 100] = 12
    """Hits to ask for."""
    openviking_score_threshold: Annotated[float, 0, 1] = 0.15
    """Score that a hit needs."""
    openviking_plan_uri: str = "viking://~/resources/hermes-skill-router/{profile}/plan.md"
    """Where the list of skills is written. If empty, it is not."""

    # Curator

    evidence_enabled: bool = True
    """Keep evidence of tool calls as conversations go on."""
    evidence_days: Annotated[int, 1, 3650] = 365
    """How long evidence is kept."""

    # Lifecycle

    stale_unverified_days: Annotated[float, 0, 3650] = 7.0
    """Days after which a new, unverified skill of the agent's is stale."""
    stale_consistency: Annotated[float, 0, 1] = 0.5
    """A skill whose repeated runs score under this is stale."""
    stale_weight: Annotated[float, 0, 1] = 0.8
    """What a stale skill's routing score is multiplied by."""
    archive_after_failures: Annotated[int, 1, 1000] = 3
    """Failed runs, on separate days or versions, that archive a skill."""
    max_archived_per_run: Annotated[int, 0, 1000] = 3
    """How many skills one run of the lifecycle may archive."""
    curator_second_opinion: bool = False
    """Have a second model review doubtful skills for Hermes's curator."""
    decline_significance: Annotated[float, 0, 0.2] = 0.05
    """The most often that chance alone may get a change blamed for a fall in success rate."""

    def but(self, **values: Any) -> "Settings":
        return self._replace(**values)


def merged(*sources: Mapping[str, Any]) -> dict[str, Any]:
    """Under flat keys. Later sources win."""
    return {key: value for source in sources for key, value in _flattened(source)}


def read_settings(*sources: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """Merge `sources`, later ones winning, and say what is wrong with them.

    A bad value keeps its default, so that one typo does not switch the whole gate off.
    """
    if not (written := merged(*sources)):
        return Settings(), []

    import msgspec  # most users write no setting, and their hooks need not load it

    values, problems = {}, []
    for key, value in written.items():
        if not (hint := Settings.__annotations__.get(key)):
            nearest = did_you_mean(key, Settings._fields)
            problems.append(f"Unknown setting '{excerpt(key)}'.{nearest}")
            continue
        try:
            values[key] = msgspec.convert(_as_meant(key, value), hint, strict=False)
        except msgspec.ValidationError as error:
            problems.append(f"Setting '{key}' is ignored: {excerpt(str(error))}.")
            continue
        if bounds := getattr(hint, "__metadata__", None):
            values[key] = type(values[key])(min(max(values[key], bounds[0]), bounds[1]))
    return Settings(**values), problems


def _flattened(source: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """`verification: {mode: x}`, `verification.mode` and `verification_mode` are one key."""
    for key, value in source.items():
        name = prefix + str(key).replace(".", "_")
        if isinstance(value, Mapping) and not prefix:
            yield from _flattened(value, name + "_")
        elif value is not None:
            yield name, value


def _as_meant(key: str, value: object) -> object:
    default = Settings._field_defaults[key]
    if value is False and isinstance(default, str):
        return "off"  # YAML 1.1 reads a bare `off` as false
    if isinstance(value, str) and isinstance(default, tuple):
        return [value]
    return value
