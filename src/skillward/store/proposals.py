"""The writes and waivers that wait for a person."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from skillward.store.table import Table

_SUPERSEDED_KEPT = 200


@dataclass(frozen=True)
class Proposal:
    id: int
    at: float
    target: str
    name: str
    action: str
    """`waive` where the write is already made, and only its waivers wait."""
    before: int | None
    after: int | None
    author: str
    """As `Author.dumps` gives it."""
    findings: Sequence[Mapping[str, Any]]
    notes: Sequence[str]
    waivers: Sequence[str]


class Proposals(Table):
    def pending(self) -> list[Proposal]:
        """Oldest first."""
        return self.store.select(Proposal, "proposals WHERE NOT superseded ORDER BY id")

    def was_superseded(self, number: str) -> bool:
        sql = "SELECT 1 FROM proposals WHERE superseded AND CAST(id AS TEXT) = ?"
        return bool(self.store.row(sql, number))

    def add(self, notes: Sequence[str], waivers: Sequence[str], **columns: object) -> int:
        columns |= {"at": time.time(), "notes": notes, "waivers": waivers}
        return self.store.insert("proposals", **columns)

    def set_notes(self, number: int, notes: Sequence[str]) -> None:
        self.store.update("proposals", {"id": number}, notes=notes)

    def supersede(self, number: int) -> None:
        self.store.update("proposals", {"id": number}, superseded=1, before=None, after=None)
        self.store.trim("proposals", _SUPERSEDED_KEPT, superseded=1)

    def remove(self, number: int) -> None:
        self.store.delete("proposals", id=number)

    def doubt_waivers(self, target: str, waivers: Iterable[str]) -> set[str]:
        """Returns all the skill's waivers that wait. Its older request for them is dropped."""
        for waiver in waivers:
            self.store.insert("unapproved_waivers", target=target, waiver=waiver)
        self.store.delete("proposals", target=target, action="waive")
        sql = "SELECT waiver FROM unapproved_waivers WHERE target = ?"
        return {*self.store.column(sql, target)}

    def approve_waivers(self, target: str, waivers: Iterable[str]) -> None:
        for waiver in waivers:
            self.store.delete("unapproved_waivers", target=target, waiver=waiver)
        self.store.delete("proposals", target=target, action="waive")
