"""What the write path remembers between calls, so that its guards hold across processes."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from skillward.store.table import Table

_FAILURES_KEPT = 500
_READS_KEPT = 5000
_RECEIPTS_KEPT = 2000

Heading = Literal[
    "created", "changed", "removed", "set aside", "put back", "refused", "failed", "held", "note"
]


class FailedWrite(NamedTuple):
    """A write that did not take effect."""

    at: float
    name: str
    action: str
    """The write, in words."""
    error: str
    batch: str | None
    scope: str = ""
    part: str = ""
    wording: Sequence[int] = ()
    lifted: bool = False
    """Its skill has been written to since, so it guards only the skills that it was to take in."""
    id: int | None = None

    def __str__(self) -> str:
        return f"the {self.action} failed {time.time() - self.at:.0f} s ago ({self.error})"


class Failures(Table):
    """The failed writes that make the guard refuse a deletion."""

    def add(self, failures: Iterable[FailedWrite]) -> None:
        with self.store.transaction():
            for failure in failures:
                self.store.insert("failures", failure)
            self.store.trim("failures", _FAILURES_KEPT)

    def since(self, moment: float) -> list[FailedWrite]:
        """Newest first."""
        return self.store.select(FailedWrite, "failures WHERE at >= ? ORDER BY id DESC", moment)

    def lift(self, failure: FailedWrite) -> None:
        self.store.update("failures", {"id": failure.id}, lifted=True)

    def remove(self, failure: FailedWrite) -> None:
        self.store.delete("failures", id=failure.id)

    def expire(self, moment: float) -> None:
        if self.store.row("SELECT 1 FROM failures WHERE at < ?", moment):
            self.store.run("DELETE FROM failures WHERE at < ?", moment)


class Waiting(NamedTuple):
    """The target of an unfinished skill, or the id of a held change, with the turn's process."""

    key: Any
    process: int
    at: float


class Unfinished(Table):
    """New skills that still lack files which they name."""

    def put(self, target: str, files: Sequence[str], conversation: str | None, pid: int) -> None:
        """`pid` is 0 where the turn outlives the process."""
        owner = {"conversation": conversation, "process": pid, "at": time.time()}
        self.store.insert("unfinished", target=target, files=files, **owner)

    def get(self, target: str) -> tuple[list[str], str | None]:
        """The files that it lacks, and the conversation that owes them."""
        row = self.store.row("SELECT files, conversation FROM unfinished WHERE target = ?", target)
        return (json.loads(row["files"]), row["conversation"]) if row else ([], None)

    def of(self, conversation: str | None) -> list[str]:
        return self.store.column(
            "SELECT target FROM unfinished WHERE conversation = ?", conversation
        )

    def waiting(self) -> list[Waiting]:
        return self.store.select(Waiting, "(SELECT target AS key, process, at FROM unfinished)")

    def remove(self, target: str) -> None:
        self.store.run("DELETE FROM unfinished WHERE target = ?", target)


class Holds(Table):
    """Changes that are rolled back unless the rest of their batch succeeds."""

    def add(self, change: int, process: int) -> None:
        self.store.insert("holds", change=change, process=process, at=time.time())

    def waiting(self) -> list[Waiting]:
        """Newest first."""
        every = "(SELECT change AS key, process, at FROM holds) ORDER BY key DESC"
        return self.store.select(Waiting, every)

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
        return self.store.pairs(sql, reader, target)


class ReceiptItem(NamedTuple):
    heading: Heading
    name: str
    each_counts: bool
    """True of a write or a memory entry. A skill counts once, however often it was changed."""


class Receipts(Table):
    """What a turn has done so far, where each of its hooks is a process."""

    def add(self, conversation: str | None, items: Iterable[ReceiptItem]) -> None:
        for item in items:
            self.store.insert("receipts", item, conversation=conversation)
            self.store.trim("receipts", _RECEIPTS_KEPT)

    def any(self, conversation: str | None) -> bool:
        return bool(self.store.row("SELECT 1 FROM receipts WHERE conversation = ?", conversation))

    def take(self, conversation: str | None) -> list[ReceiptItem]:
        with self.store.transaction():
            mine = "receipts WHERE conversation = ? ORDER BY id"
            items = self.store.select(ReceiptItem, mine, conversation)
            self.store.delete("receipts", conversation=conversation)
        return items
