"""One piece of evidence, and the bounded table that keeps it."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

from skillward.workspace import Workspace

DAY = 86400
LOAD = "skill_view"
MAX_EVENTS = 200_000


class Event(NamedTuple):
    """A row of the table `evidence`."""

    key: int
    at: float
    conversation: str
    turn: int
    skill: str | None
    target: str | None
    tool: str
    outcome: str
    command: str = ""
    error: str = ""
    imported: bool = False


_COLUMNS = ", ".join(Event._fields)
_MARKS = ", ".join("?" * len(Event._fields))
_INSERT = f"INSERT OR IGNORE INTO evidence ({_COLUMNS}) VALUES ({_MARKS})"


def record(workspace: Workspace, events: Sequence[Event]) -> int:
    """Keep those that are not known yet, and say how many they were."""
    store, oldest = workspace.store, time.time() - workspace.settings.evidence_days * DAY
    in_full = {event.conversation for event in events if not event.imported}
    with store.transaction():
        store.run_many("DELETE FROM evidence WHERE conversation = ? AND imported", zip(in_full))
        before = store.value("SELECT total_changes()")
        store.run_many(_INSERT, (event for event in events if event.at >= oldest))
        added: int = store.value("SELECT total_changes()") - before
        store.run("DELETE FROM evidence WHERE at < ?", oldest)
        if store.value("SELECT count(*) FROM evidence") > MAX_EVENTS:
            surplus = "SELECT id FROM evidence ORDER BY at DESC LIMIT -1 OFFSET ?"
            store.run(f"DELETE FROM evidence WHERE id IN ({surplus})", MAX_EVENTS)
    return added


def of_skill(workspace: Workspace, name: str, since: float = 0) -> list[Event]:
    """Oldest first."""
    sql = f"SELECT {_COLUMNS} FROM evidence WHERE skill = ? AND at >= ? ORDER BY at, id"
    return [Event(*row) for row in workspace.store.rows(sql, name, since)]


def days_ago(days: float) -> float:
    return time.time() - days * DAY
