"""Chooses changes by id, name, batch or time, and says what they did."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from skillward.errors import SkillwardError, UsageError
from skillward.history.change import Change
from skillward.history.history import History
from skillward.skills.files import Tree
from skillward.text.display import excerpt

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


@dataclass(frozen=True)
class ChangeSpan:
    """Consecutive changes of one skill or memory file, with their net effect."""

    changes: Sequence[Change]
    """Newest first."""
    before: Tree | None
    after: Tree | None

    @classmethod
    def of(cls, history: History, changes: Sequence[Change]) -> ChangeSpan:
        oldest = changes[-1]
        moved = history.find(id=oldest.follows) if oldest.follows else []
        after = history.tree(changes[0].after)
        return cls(changes, history.completed((moved or [oldest])[0].before, after), after)

    @property
    def summary(self) -> str:
        from skillward.history.diffs import summary

        return summary(self.before, self.after)

    @property
    def diff(self) -> str:
        from skillward.history.diffs import diff_trees

        return diff_trees(self.before, self.after)


def moment(text: str, *, end_of_day: bool = False) -> float:
    """`30m`, `12h` or `7d` ago, or an ISO date or time, which is local unless it says otherwise."""
    if ago := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([smhdw])", text.strip().lower()):
        return time.time() - float(ago[1]) * _SECONDS[ago[2]]
    try:
        if end_of_day and len(text.strip()) <= len("2000-01-01"):
            return datetime.combine(
                date.fromisoformat(text.strip()), datetime.max.time()
            ).timestamp()
        given = datetime.fromisoformat(text.strip())
        # History shows whole seconds, and a time copied from it means that change.
        return given.timestamp() + 0.999999 * (end_of_day and not given.microsecond)
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"'{excerpt(text)}' is no time. Give 30m, 12h, 7d, 2026-03-01 or 2026-03-01T14:00."
        ) from None


def since(history: History, name: str | None, when: str) -> list[Change]:
    """What happened here since then, newest first."""
    return history.find(history.scope(name), since=moment(when), baselines=False, imported=False)


def spans(history: History, changes: Sequence[Change]) -> Iterator[ChangeSpan]:
    """One for each skill or memory file that is not as it was."""
    grouped: dict[str, list[Change]] = {}
    for change in changes:
        grouped.setdefault(change.identity, []).append(change)
    for group in grouped.values():
        span = ChangeSpan.of(history, group)
        if span.before != span.after or group[0].target != group[-1].target:
            yield span


def by_id(history: History, word: str | None) -> Change | None:
    """A number is a change's id, unless there is no such change and a skill has that name."""
    if not (word and word.isascii() and word.isdigit() and len(word) < 19):
        return None
    if not history.find(id=int(word)) and any(name == word for _, name in history.targets()):
        return None
    return history.get(int(word))


def chosen(history: History, word: str | None) -> Change:
    """The change with this id, or the latest of this name, or of all."""
    if change := by_id(history, word) or history.latest(history.scope(word)):
        return change
    raise SkillwardError("No change is on record.")


def in_force(history: History, name: str | None) -> list[Change]:
    """What a bare `undo` goes back through: neither undos and rollbacks, nor what is undone."""
    found = history.find(history.scope(name), baselines=False, imported=False, undone_by=None)
    return [change for change in found if change.action not in ("undo", "rollback", "interrupted")]
