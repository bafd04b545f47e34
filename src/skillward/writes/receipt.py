"""What a turn really did, for the user, whatever the model says about it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from skillward.history.change import Change
from skillward.text.display import counted, excerpt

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


class _Item(NamedTuple):
    heading: Heading
    name: str
    each_counts: bool
    """True of a write or a memory entry. A skill counts once, however often it was changed."""


class Receipt:
    def __init__(self) -> None:
        self._items: list[_Item] = []

    def add(self, heading: Heading, name: str) -> None:
        self._items.append(_Item(heading, name, heading in ("refused", "failed")))

    def add_changes(self, changes: Iterable[Change]) -> None:
        for change in changes:
            entry = change.action == "remove"
            heading = _OF_ACTION.get(
                change.action, "removed" if change.removes or entry else "changed"
            )
            if heading == "put back":
                self._strike(change.name)
            if heading != "changed" or ("created", change.name, False) not in self._items:
                self._items.append(_Item(heading, change.name, entry))

    def take(self, subject: str = "Skillward") -> str:
        """One line, or nothing if nothing happened. What was taken is not told again."""
        groups: dict[Heading, list[str]] = {}
        for heading, name, each_counts in self._items:
            if each_counts or name not in groups.get(heading, ()):
                groups.setdefault(heading, []).append(name)
        self._items = []
        if not groups:
            return ""
        parts = "; ".join(_part(heading, names) for heading, names in groups.items())
        return f"{subject}: {parts}." + (
            " See `skillward history`." if groups.keys() & _UNDOABLE else ""
        )

    def _strike(self, name: str) -> None:
        """A change that was rolled back did not happen."""
        for number, item in reversed(list(enumerate(self._items))):
            if item.name == name and item.heading in _UNDOABLE:
                del self._items[number]
                return


def _part(heading: Heading, names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(excerpt(name, 64).replace("`", "'") for name in distinct[:_NAMED])
    more = f" and {len(distinct) - _NAMED} more" if len(distinct) > _NAMED else ""
    if heading in ("refused", "failed", "held"):
        return f"{counted(len(names), 'write')} {heading} ({shown}{more})"
    return f"{len(names)} {heading} ({shown}{more})"
