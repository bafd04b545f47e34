"""Turns text into vectors, in this process or through a server on this machine."""

import math
from array import array
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Protocol

from skillward.errors import SkillwardError
from skillward.settings import Settings

Vector = bytes
"""32-bit floats, of length one."""
MAX_TEXT_CHARS = 4000


class EmbeddingError(SkillwardError):
    """The message names the cause, and never holds any of the text that was to be embedded."""


class EmbeddingPendingError(EmbeddingError):
    """The library is being embedded in the background."""


class Embedder(Protocol):
    identity: str
    """Vectors may be compared only if they were made under the same identity."""

    def embed(self, texts: Sequence[str], *, patient: bool = False) -> list[Vector]:
        """One vector for each text, or `EmbeddingError`. If `patient`, no prompt is waiting."""


def backend(settings: Settings) -> str:
    """`local` or `ollama`."""
    if settings.embedding_backend != "auto":
        return settings.embedding_backend
    server = settings.embedding_url, settings.embedding_model
    chosen = server != (Settings().embedding_url, Settings().embedding_model)
    installed = all(map(find_spec, ("onnxruntime", "tokenizers")))
    return "local" if installed and not chosen else "ollama"


def make_embedder(settings: Settings) -> Embedder:
    """Loads nothing and connects to nothing yet. Raises `EmbeddingError` on a bad setting."""
    if backend(settings) == "local":
        from skillward.services.embeddings.local import LocalEmbedder

        return LocalEmbedder(settings.embedding_local_model)
    from skillward.services.embeddings.ollama import OllamaEmbedder

    return OllamaEmbedder(settings)


def unit_vector(values: Sequence[float]) -> Vector:
    length = math.hypot(*values)
    if not math.isfinite(length) or not length:
        raise EmbeddingError("The model returned a vector that is zero or not finite.")
    return array("f", [value / length for value in values]).tobytes()
