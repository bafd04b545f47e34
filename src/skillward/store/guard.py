"""What the write path remembers between calls, so that its guards hold across processes."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from skillward.store.table import Table

_FAILURES_KEPT = 500
_READS_KEPT = 5000
_RECEIPTS_KEPT = 2000


@dataclass(frozen=True)
class FailedWrite:
    """A write that did not take effect."""

    at: float
    name: str
    action: str
    """The write, in words."""
    error: str
    batch: str | None
    scope: str = ""
    part: str = ""
    wording: str = "[]"
    lifted: bool = False
    """Its skill has been written to since, so it guards only the skills that it was to take in."""
    id: int | None = None

    def __str__(self) -> str:
        return f"the {self.action} failed {time.time() - self.at:.0f} s ago ({self.error})"


class Failures(Table):
    def add(self, failures: Iterable[FailedWrite]) -> None:
        with self.store.transaction():
            for failure in failures:
                newest = self.store.insert("failures", **asdict(failure))
                self.store.run("DELETE FROM failures WHERE id <= ?", newest - _FAILURES_KEPT)

    def since(self, moment: float) -> list[FailedWrite]:
        """Newest first."""
        rows = self.store.rows("SELECT * FROM failures WHERE at >= ? ORDER BY id DESC", moment)
        return [FailedWrite(**row) for row in rows]

    def lift(self, failure: FailedWrite) -> None:
        self.store.run("UPDATE failures SET lifted = 1 WHERE id = ?", failure.id)

    def remove(self, failure: FailedWrite) -> None:
        self.store.run("DELETE FROM failures WHERE id = ?", failure.id)

    def expire(self, moment: float) -> None:
        if self.store.row("SELECT 1 FROM failures WHERE at < ?", moment):
            self.store.run("DELETE FROM failures WHERE at < ?", moment)


class Unfinished(Table):
    """New skills that still lack files which they name."""

    def put(self, target: str, files: Sequence[str], conversation: str | None, pid: int) -> None:
        """`pid` is 0 where the turn outlives the process."""
        owner = {"conversation": conversation, "process": pid, "at": time.time()}
        self.store.insert("unfinished", target=target, files=json.dumps(files), **owner)

    def get(self, target: str) -> tuple[list[str], str | None]:
        """The files that it lacks, and the conversation that owes them."""
        row = self.store.row("SELECT files, conversation FROM unfinished WHERE target = ?", target)
        return (json.loads(row["files"]), row["conversation"]) if row else ([], None)

    def of(self, conversation: str | None) -> list[str]:
        rows = self.store.rows("SELECT target FROM unfinished WHERE conversation = ?", conversation)
        return [target for (target,) in rows]

    def remove(self, target: str) -> None:
        self.store.run("DELETE FROM unfinished WHERE target = ?", target)


class Holds(Table):
    """Changes that are rolled back unless the rest of their batch succeeds."""

    def release(self, change: int) -> None:
        self.store.run("DELETE FROM holds WHERE change = ?", change)


class Reads(Table):
    """The digest of each file as a conversation last read or wrote it."""

    def put(self, reader: str, target: str, file: str, digest: str) -> None:
        with self.store.transaction():
            new = self.store.insert(
                "sightings", reader=reader, target=target, file=file, sha256=digest
            )
            self.store.run("DELETE FROM sightings WHERE id <= ?", new - _READS_KEPT)

    def of(self, reader: str, target: str) -> dict[str, str]:
        sql = "SELECT file, sha256 FROM sightings WHERE reader = ? AND target = ?"
        return dict(map(tuple, self.store.rows(sql, reader, target)))


class Receipts(Table):
    def add(self, conversation: str | None, items: Iterable[tuple[str, str, bool]]) -> None:
        for heading, name, each_counts in items:
            item = {"heading": heading, "name": name, "each_counts": each_counts}
            newest = self.store.insert("receipts", conversation=conversation, **item)
            self.store.run("DELETE FROM receipts WHERE id <= ?", newest - _RECEIPTS_KEPT)

    def any(self, conversation: str | None) -> bool:
        return bool(self.store.row("SELECT 1 FROM receipts WHERE conversation = ?", conversation))

    def take(self, conversation: str | None) -> list[tuple[str, str, bool]]:
        mine = "FROM receipts WHERE conversation = ?"
        rows = self.store.rows(f"SELECT * {mine} ORDER BY id", conversation)
        if rows:
            self.store.run(f"DELETE {mine} AND id <= ?", conversation, rows[-1]["id"])
        return [(row["heading"], row["name"], bool(row["each_counts"])) for row in rows]
