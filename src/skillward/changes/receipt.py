"""What a turn really did, for the user, whatever the model says about it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from skillward.changes.change import Change
from skillward.text import counted, excerpt

Heading = Literal[
    "created", "changed", "removed", "set aside", "put back", "refused", "failed", "held"
]

_NAMED = 5
_UNDOABLE = {"changed", "removed", "set aside"}
_OF_ACTION: dict[str, Heading] = {
    "create": "created",
    "set-aside": "set aside",
    "rollback": "put back",
}


class Receipt:
    def __init__(self) -> None:
        self._names: dict[Heading, list[str]] = {}
        self._latest: dict[str, Heading] = {}
        """The line that a skill's last change added, which a rollback takes out again."""

    def add(self, heading: Heading, name: str) -> None:
        names = self._names.setdefault(heading, [])
        if heading in ("refused", "failed") or name not in names:
            names.append(name)

    def add_changes(self, changes: Iterable[Change]) -> None:
        for change in changes:
            gone = change.removes or change.action == "remove"
            heading = _OF_ACTION.get(change.action, "removed" if gone else "changed")
            if heading == "put back" and (undone := self._latest.pop(change.name, None)):
                self._names[undone].remove(change.name)
            if heading == "removed" and not change.removes:
                self._names.setdefault(heading, []).append(change.name)  # one for each entry
            elif heading != "changed" or change.name not in self._names.get("created", ()):
                self._latest.pop(change.name, None)
                if heading in _UNDOABLE and change.name not in self._names.get(heading, ()):
                    self._latest[change.name] = heading
                self.add(heading, change.name)

    def take(self, subject: str = "Skillward") -> str:
        """One line, or nothing if nothing happened. What was taken is not told again."""
        parts = [_part(heading, names) for heading, names in self._names.items() if names]
        undoable = self._names.keys() & _UNDOABLE
        self._names, self._latest = {}, {}
        if not parts:
            return ""
        return f"{subject}: {'; '.join(parts)}." + (" See `skillward history`." if undoable else "")


def _part(heading: Heading, names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(excerpt(name, 64).replace("`", "'") for name in distinct[:_NAMED])
    more = f" and {len(distinct) - _NAMED} more" if len(distinct) > _NAMED else ""
    if heading in ("refused", "failed", "held"):
        return f"{counted(len(names), 'write')} {heading} ({shown}{more})"
    return f"{len(names)} {heading} ({shown}{more})"
