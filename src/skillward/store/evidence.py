"""The curator's evidence: tool calls, the lessons drawn from them, and the curator's runs."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from skillward.store.table import Table

DAY = 86400
LOAD = "skill_view"
"""The `tool` of every kind of load."""
MAX_EVENTS = 200_000
_RUNS_KEPT = 100


class Event(NamedTuple):
    """One tool call, or one load of a skill."""

    key: int
    at: float
    conversation: str
    turn: int
    skill: str | None
    target: str | None
    tool: str
    outcome: str
    command: str = ""
    blanks: str = ""
    """A number for each `…` of the command. In one conversation, equal values have equal ones."""
    error: str = ""
    imported: bool = False


def key_of(*parts: object) -> int:
    digest = hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def days_ago(days: float) -> float:
    return time.time() - days * DAY


_COLUMNS = ", ".join(Event._fields)
# A call that was read before its skill was in the library is read better the next time.
_INSERT = f"""
INSERT INTO evidence ({_COLUMNS}) VALUES ({", ".join("?" * len(Event._fields))})
ON CONFLICT DO UPDATE SET skill = excluded.skill, target = excluded.target,
    command = excluded.command, blanks = excluded.blanks, error = excluded.error
WHERE target IS NULL AND excluded.target IS NOT NULL
"""
_FAILED = "outcome = 'failed'"
_TOTALS = f"""
count(*) AS tool_events, count(*) FILTER (WHERE {_FAILED}) AS error_events,
count(*) FILTER (WHERE outcome = 'transient') AS transient_events, count(skill) AS skill_events,
count(DISTINCT turn || ' ' || conversation) AS turn_events,
count(DISTINCT conversation) AS session_events
"""
_FAILURE = """
at AS created_at, conversation AS session_id, skill AS skill_name, tool AS tool_name,
1 AS is_error, command, error AS result_preview
"""


class Evidence(Table):
    def record(self, events: Sequence[Event], oldest: float) -> int:
        """Keep those that are not known yet, and say how many they were. Older ones go."""
        store = self.store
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

    def of_skill(self, name: str) -> list[Event]:
        """Oldest first."""
        sql = f"SELECT {_COLUMNS} FROM evidence WHERE skill = ? ORDER BY at, id"
        return [Event(*row) for row in self.store.rows(sql, name)]

    def failed_commands(self, since: float = 0) -> list[tuple[str, str, str]]:
        """The skill, command and conversation of each."""
        rows = self._rows(
            "skill, command, conversation", since, None, f"{_FAILED} AND command != ''"
        )
        return [(row["skill"], row["command"], row["conversation"]) for row in rows]

    def known_in_full(self) -> set[str]:
        """The conversations that were read from a host, and not from curator-evolver's previews."""
        sql = "SELECT DISTINCT conversation FROM evidence WHERE NOT imported"
        return {name for (name,) in self.store.rows(sql)}

    def totals(self, since: float, skill: str | None) -> dict[str, Any]:
        return self._rows(_TOTALS, since, skill)[0]

    def busiest(self, column: str, since: float, skill: str | None) -> list[dict[str, Any]]:
        """The 20 values of `skill` or `tool` that have most calls."""
        counts = f"{column} AS {column}_name, count(*) AS event_count, sum({_FAILED}) AS errors"
        rest = f"{column} IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20"
        return self._rows(counts, since, skill, rest)

    def latest_failures(self, since: float, skill: str | None) -> list[dict[str, Any]]:
        rest = f"{_FAILED} AND skill IS NOT NULL ORDER BY at DESC LIMIT 20"
        return self._rows(_FAILURE, since, skill, rest)

    def _rows(
        self, columns: str, since: float, skill: str | None, rest: str = "1"
    ) -> list[dict[str, Any]]:
        sql = f"SELECT {columns} FROM evidence WHERE at >= ?1 AND (?2 IS NULL OR skill = ?2)"
        return [dict(row) for row in self.store.rows(f"{sql} AND {rest}", since, skill)]


class Taught(Table):
    """The lessons that were once written, each as its failed and its working command."""

    def of(self, target: str) -> dict[tuple[str, str], float]:
        """When each was last written or withdrawn."""
        rows = self.store.rows("SELECT failed, worked, at FROM taught WHERE target = ?", target)
        return {(failed, worked): at for failed, worked, at in rows}

    def by_change(self, change: int) -> list[tuple[str, str]]:
        rows = self.store.rows("SELECT failed, worked FROM taught WHERE change = ?", change)
        return [(failed, worked) for failed, worked in rows]

    def note(self, target: str, lessons: Iterable[tuple[str, str]], change: int | None) -> None:
        self.store.run_many(
            "INSERT INTO taught (target, failed, worked, at, change) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE "
            "SET at = excluded.at, change = coalesce(excluded.change, change)",
            [(target, *lesson, time.time(), change) for lesson in lessons],
        )


class CuratorRuns(Table):
    def begin(self, batch: str) -> None:
        number = self.store.insert("curator_runs", at=time.time(), batch=batch)
        self.store.run("DELETE FROM curator_runs WHERE id <= ?", number - _RUNS_KEPT)

    def end(self, batch: str, receipt: str) -> None:
        self.store.run("UPDATE curator_runs SET receipt = ? WHERE batch = ?", receipt, batch)

    def unfinished(self) -> list[str]:
        """Their batches."""
        rows = self.store.rows("SELECT batch FROM curator_runs WHERE receipt IS NULL")
        return [batch for (batch,) in rows]

    def last(self) -> dict[str, Any] | None:
        row = self.store.row("SELECT at, batch, receipt FROM curator_runs ORDER BY id DESC LIMIT 1")
        return dict(row) if row else None
