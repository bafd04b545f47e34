"""What a parser has to say about a file."""

from __future__ import annotations

from typing import NamedTuple

MAX_DEPTH = 100


class Fault(NamedTuple):
    line: int
    cause: str
    fix: str


def too_deep(line: int) -> Fault:
    return Fault(line, f"it is nested past {MAX_DEPTH} levels", "Flatten it.")
