"""What the ranker answers."""

from typing import Literal, NamedTuple

Mode = Literal["deterministic", "embedding", "hybrid", "model"]


class Candidate(NamedTuple):
    name: str
    score: float
    """From 0 to 100, in every mode. From 20 up, the skill probably fits."""
    adds: float = 0.0
    """The score for what it covers and the first candidate does not. From 24 up, it supports."""
    requested: bool = False
    """The prompt asks for it by name. It is listed first, with a score of 100."""
    refused: bool = False
    """The prompt says not to use it. It is listed last, with a score of 0."""
    exclusion: str = ""
    """The skill's own words for a case that it is not for, if they lowered its score."""
    similarity: float | None = None
    """The cosine, where embeddings were used."""


class Fallback(NamedTuple):
    """A part of routing that failed, and that the answer was made without."""

    reason: Literal["embedding_pending", "embedding_failed", "model_failed", "openviking_failed"]
    detail: str
    """A sentence for a person. It holds nothing of the prompt."""


class Ranking(NamedTuple):
    candidates: tuple[Candidate, ...]
    """Best first, before any threshold; at least ten, where the library has so many."""
    mode: Mode = "deterministic"
    """The mode that was really used."""
    fallback: Fallback | None = None
    embedding_ms: float = 0.0
    carded: float = 0.0
    """The share of the library's skills that have a card."""

    def best(self, min_score: float = 20.0) -> Candidate | None:
        """The first candidate, or nothing if no skill fits."""
        first = self.candidates[0] if self.candidates else None
        return first if first and first.score > 0 and first.score >= min_score else None

    def find(self, name: str) -> Candidate | None:
        return next((candidate for candidate in self.candidates if candidate.name == name), None)


class IndexStatus(NamedTuple):
    indexed: int
    embedded: int | None
    """How many of them have a vector; nothing where the mode uses none."""
