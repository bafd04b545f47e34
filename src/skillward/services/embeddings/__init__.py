"""Turns text into vectors, in this process or through a server on this machine."""

from __future__ import annotations

from importlib.util import find_spec

from skillward.services.embeddings.interface import Embedder, EmbeddingError, Vector
from skillward.settings import Settings

__all__ = ["Embedder", "EmbeddingError", "Vector", "backend", "make_embedder"]


def backend(settings: Settings) -> str:
    """`local` or `ollama`."""
    if settings.embedding_backend != "auto":
        return settings.embedding_backend
    server = settings.embedding_url, settings.embedding_model
    chosen = server != (Settings.embedding_url, Settings.embedding_model)
    installed = all(map(find_spec, ("onnxruntime", "tokenizers")))
    return "local" if installed and not chosen else "ollama"


def make_embedder(settings: Settings) -> Embedder:
    """Loads nothing and connects to nothing yet. Raises `EmbeddingError` on a bad setting."""
    if backend(settings) == "local":
        from skillward.services.embeddings.local import LocalEmbedder

        return LocalEmbedder(settings.embedding_local_model)
    from skillward.services.embeddings.ollama import OllamaEmbedder

    return OllamaEmbedder(settings)
