"""The Python API. Its values are copies of the commands' JSON, so nothing inner is promised."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from os import PathLike, fspath
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from skillward.errors import SkillwardError
from skillward.library import Library

__all__ = ["Change", "Finding", "Route", "Skills", "SkillwardError", "Verdict"]

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Finding:
    rule: str
    file: str
    line: int
    message: str
    fix: str


@dataclass(frozen=True, kw_only=True)
class Verdict:
    skill: str
    path: Path
    success: bool
    status: Literal["unverified", "verified", "degraded", "failed"]
    issues: tuple[Finding, ...]
    """The findings that block."""
    warnings: tuple[Finding, ...]
    notes: tuple[Finding, ...] = ()
    """True but minor. They change no status."""


@dataclass(frozen=True, kw_only=True)
class Route:
    primary: str | None
    """None when no skill fits."""
    supporting: tuple[str, ...]
    suggested: tuple[str, ...] = ()
    """Up to three more that may fit, best first."""
    confidence: str
    candidates: dict[str, float]
    """The best skills with their scores, before any threshold and best first."""


@dataclass(frozen=True, kw_only=True)
class Change:
    id: int
    at: datetime
    name: str
    path: Path
    action: str
    actor: str
    model: str | None


class Skills:
    """The skills in some folders, or with none given, in those of the installed hosts.

    Keep one: it holds the index, and notices what changes on disk. Every failure that a caller
    can act on is a `SkillwardError`.
    """

    def __init__(self, *folders: str | PathLike[str]) -> None:
        self._library = Library.open([fspath(folder) for folder in folders])

    def verify(self, *names: str) -> list[Verdict]:
        """The static checks on these skills, or on all. Nothing is executed."""
        library = self._library
        library.catalog.refresh()
        entries = [library.catalog.get(name) for name in names] or library.catalog.entries
        verdicts = library.verify(entries)
        return [_copy(verdict.to_json(), Verdict) for verdict in verdicts]

    def route(self, prompt: str) -> Route:
        plan = self._library.route(prompt, wait=True).to_json()
        scores = {candidate["name"]: candidate["score"] for candidate in plan["candidates"]}
        return _copy({**plan, "candidates": scores}, Route)

    def sync(self) -> list[Change]:
        """Record what changed on disk since the last look. Newest first."""
        changes = self._library.sync().changes
        return [_copy(change.to_json(), Change) for change in reversed(changes)]

    def history(self, name: str | None = None) -> list[Change]:
        """Newest first."""
        return [_copy(change.to_json(), Change) for change in self._library.history(name)]

    def undo(self, change: int, *, force: bool = False) -> list[Change]:
        """Revert the change with this id, and keep later work. `force` overwrites that instead."""
        done = self._library.undo(str(self._library.change(change).id), force=force)
        if done.missing:
            raise SkillwardError(" ".join(["It was undone in part.", *done.missing]))
        return [_copy(made.to_json(), Change) for made in done.changes]


def _copy(data: object, kind: type[T]) -> T:
    return msgspec.convert(data, kind, dec_hook=lambda to, value: to(value))
