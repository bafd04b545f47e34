"""How a setting is declared: its default, its meaning and its range, in one place."""

from __future__ import annotations

from dataclasses import field
from typing import TypeVar

T = TypeVar("T")


def setting(default: T, meaning: str, *, within: tuple[float, float] | None = None) -> T:
    """Declare a setting. A number outside `within` is clamped to it."""
    return field(default=default, metadata={"meaning": meaning, "within": within})
