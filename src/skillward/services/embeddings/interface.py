"""What a source of embeddings is."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from typing import Protocol

from skillward.errors import SkillwardError

Vector = bytes
"""32-bit floats, of length one."""


class EmbeddingError(SkillwardError):
    """The message names the cause, and never holds any of the text that was to be embedded."""


class Embedder(Protocol):
    @property
    def identity(self) -> str:
        """Vectors may be compared only if they were made under the same identity."""

    def embed(self, texts: Sequence[str], *, patient: bool = False) -> list[Vector]:
        """One vector for each text, or `EmbeddingError`. If `patient`, no prompt is waiting."""


def unit_vector(values: Sequence[float]) -> Vector:
    length = math.hypot(*values)
    if not math.isfinite(length) or not length:
        raise EmbeddingError("The model returned a vector that is zero or not finite.")
    return array("f", [value / length for value in values]).tobytes()
