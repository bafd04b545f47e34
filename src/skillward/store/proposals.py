"""The writes and waivers that wait for a person."""

from __future__ import annotations

import json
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
        rows = self.store.rows(
            "SELECT id, at, target, name, action, before, after, author, findings, notes, waivers"
            " FROM proposals WHERE NOT superseded ORDER BY id"
        )
        return [Proposal(*row[:-3], *map(json.loads, row[-3:])) for row in rows]

    def was_superseded(self, number: str) -> bool:
        sql = "SELECT 1 FROM proposals WHERE superseded AND CAST(id AS TEXT) = ?"
        return bool(self.store.row(sql, number))

    def add(self, notes: Sequence[str], waivers: Sequence[str], **columns: object) -> int:
        lists = {"notes": json.dumps(notes), "waivers": json.dumps(waivers)}
        return self.store.insert("proposals", at=time.time(), **lists, **columns)

    def set_notes(self, number: int, notes: Sequence[str]) -> None:
        self.store.run("UPDATE proposals SET notes = ? WHERE id = ?", json.dumps(notes), number)

    def supersede(self, number: int) -> None:
        sql = "UPDATE proposals SET superseded = 1, before = NULL, after = NULL WHERE id = ?"
        self.store.run(sql, number)
        old = number - _SUPERSEDED_KEPT
        self.store.run("DELETE FROM proposals WHERE superseded AND id < ?", old)

    def remove(self, number: int) -> None:
        self.store.run("DELETE FROM proposals WHERE id = ?", number)

    def doubt_waivers(self, target: str, waivers: Iterable[str]) -> set[str]:
        """Returns all the skill's waivers that wait. Its older request for them is dropped."""
        for waiver in waivers:
            self.store.insert("unapproved_waivers", target=target, waiver=waiver)
        self._drop_request(target)
        rows = self.store.rows("SELECT waiver FROM unapproved_waivers WHERE target = ?", target)
        return {waiver for (waiver,) in rows}

    def approve_waivers(self, target: str, waivers: Iterable[str]) -> None:
        sql = "DELETE FROM unapproved_waivers WHERE target = ? AND waiver = ?"
        self.store.run_many(sql, ((target, waiver) for waiver in waivers))
        self._drop_request(target)

    def _drop_request(self, target: str) -> None:
        self.store.run("DELETE FROM proposals WHERE target = ? AND action = 'waive'", target)
