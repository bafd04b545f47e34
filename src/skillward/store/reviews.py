"""What a model found in each version of a skill, and the tokens that it has cost today."""

from __future__ import annotations

import time
from collections.abc import Iterator
from datetime import date
from typing import Literal

import msgspec

from skillward.store.table import Table

Kind = Literal["study", "lesson", "no answer", "bad answer"]

_VERSIONS_KEPT = 5
_FAILED = "kind NOT IN ('study', 'lesson')"
_SPENT = "study_tokens"


class StoredRemark(msgspec.Struct, frozen=True):
    line: int
    checksums: tuple[int, ...]
    """Of that line, and of another that it rests on. It stands for as long as they all do."""
    problem: str
    fix: str
    is_sure: bool


class Review(msgspec.Struct, frozen=True):
    kind: Kind
    digest: str
    name: str = ""
    model: str = ""
    summary: str = ""
    stems: str = ""
    remarks: tuple[StoredRemark, ...] = ()
    at: float = msgspec.field(default_factory=time.time)


class Reviews(Table):
    def put(self, target: str, review: Review) -> None:
        columns = msgspec.structs.asdict(review)
        columns["remarks"] = msgspec.json.encode(review.remarks).decode()
        own = "FROM reviews WHERE target = ?1 AND kind = ?2"
        older = f"SELECT digest {own} ORDER BY at DESC LIMIT -1 OFFSET {_VERSIONS_KEPT}"
        with self.store.transaction():
            self.store.insert("reviews", target=target, **columns)
            self.store.run(f"DELETE {own} AND digest IN ({older})", target, review.kind)
            if review.kind == "study":
                self.store.run(f"DELETE FROM reviews WHERE target = ? AND {_FAILED}", target)

    def find(self, target: str, kind: Kind, digest: str) -> Review | None:
        """The review of this text, wherever it was kept; or else the folder's latest."""
        where = "(target = ?1 OR digest = ?3) AND kind = ?2 ORDER BY digest = ?3 DESC, at DESC"
        return next(self._where(where, target, kind, digest), None)

    def of(self, target: str) -> list[Review]:
        return list(self._where(f"target = ? AND NOT {_FAILED} ORDER BY at", target))

    def last_failure(self) -> Review | None:
        return next(self._where(f"{_FAILED} ORDER BY at DESC LIMIT 1"), None)

    def with_remarks(self) -> set[str]:
        """The targets and names of the skills in some version of which a model found fault."""
        rows = self.store.rows("SELECT target, name FROM reviews WHERE remarks != '[]'")
        return {word for row in rows for word in row}

    def spent_today(self) -> int:
        day, _, tokens = str(self.store.get(_SPENT)).partition(" ")
        return int(tokens) if day == str(date.today()) else 0

    def spend(self, tokens: int) -> None:
        with self.store.transaction():
            self.store.put(_SPENT, f"{date.today()} {max(self.spent_today() + tokens, 0)}")

    def _where(self, condition: str, *parameters: object) -> Iterator[Review]:
        for row in self.store.rows(f"SELECT * FROM reviews WHERE {condition}", *parameters):
            yield msgspec.convert({**row, "remarks": msgspec.json.decode(row["remarks"])}, Review)
