"""What a turn really did, for the user, whatever the model says about it."""

from __future__ import annotations

from collections.abc import Iterable

from skillward.history.change import Change
from skillward.store.database import Store
from skillward.store.guard import Heading, ReceiptItem, Receipts
from skillward.text.display import counted, excerpt

_NAMED = 5
_SHOWN_RULES = ("lossy-edit", "lost-safeguard", "off-topic-file")
_UNDOABLE = {"changed", "removed", "set aside"}
_OF_ACTION: dict[str, Heading] = {
    "create": "created",
    "set-aside": "set aside",
    "rollback": "put back",
}


class Receipt:
    def __init__(self) -> None:
        self._items: list[ReceiptItem] = []

    def add(self, heading: Heading, name: str) -> None:
        self._items.append(ReceiptItem(heading, name, heading in ("refused", "failed")))

    def add_changes(self, changes: Iterable[Change]) -> None:
        for change in changes:
            entry = change.action == "remove"
            heading = _OF_ACTION.get(
                change.action, "removed" if change.removes or entry else "changed"
            )
            self._items.append(ReceiptItem(heading, change.name, entry))
            for finding in change.findings:
                if finding["rule"] in _SHOWN_RULES:
                    self.add("note", f"{excerpt(change.name, 64)}: {finding['message']}")

    def save(self, store: Store, conversation: str | None) -> None:
        """Leave it for the process that ends the turn."""
        Receipts(store).add(conversation, self._items)
        self._items = []

    def load(self, store: Store, conversation: str | None) -> None:
        self._items[:0] = Receipts(store).take(conversation)

    def take(self, subject: str = "Skillward") -> str:
        """One line, or nothing if nothing happened. What was taken is not told again."""
        groups: dict[Heading, list[str]] = {}
        for heading, name, each_counts in _net(self._items):
            if each_counts or name not in groups.get(heading, ()):
                groups.setdefault(heading, []).append(name)
        self._items = []
        notes = "".join(f" {note.replace('`', chr(39))}" for note in groups.pop("note", [])[:3])
        if not groups:
            return ""
        parts = "; ".join(_part(heading, names) for heading, names in groups.items())
        return f"{subject}: {parts}.{notes}" + (
            " See `skillward history`." if groups.keys() & _UNDOABLE else ""
        )


def _net(items: Iterable[ReceiptItem]) -> list[ReceiptItem]:
    """A change that was rolled back did not happen, and a new skill is not also changed."""
    kept: list[ReceiptItem] = []
    for item in items:
        undone = [n for n, i in enumerate(kept) if i.name == item.name and i.heading in _UNDOABLE]
        if item.heading == "put back" and undone:
            del kept[undone[-1]]
        if item.heading != "changed" or ("created", item.name, False) not in kept:
            kept.append(item)
    return kept


def _part(heading: Heading, names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(excerpt(name, 64).replace("`", "'") for name in distinct[:_NAMED])
    more = f" and {len(distinct) - _NAMED} more" if len(distinct) > _NAMED else ""
    if heading in ("refused", "failed", "held"):
        return f"{counted(len(names), 'write')} {heading} ({shown}{more})"
    return f"{len(names)} {heading} ({shown}{more})"
