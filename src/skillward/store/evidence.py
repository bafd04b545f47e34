"""The curator's evidence: tool calls, the lessons drawn from them, and the curator's runs."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from skillward.store.table import IN_LIST, Table
from skillward.text.display import timestamp

DAY = 86400
LOAD = "skill_view"
"""The `tool` of every kind of load."""
EDITING = ("write_file", "patch", "skill_manage", "Write", "Edit", "MultiEdit", "apply_patch")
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
_WINDOW = "FROM evidence WHERE at >= ?1 AND (?2 IS NULL OR skill = ?2)"
# The names in these three are those of curator-evolver's report.
_TOTALS = f"""
SELECT count(*) AS tool_events, count(*) FILTER (WHERE {_FAILED}) AS error_events,
    count(*) FILTER (WHERE outcome = 'transient') AS transient_events, count(skill) AS skill_events,
    count(DISTINCT turn || ' ' || conversation) AS turn_events,
    count(DISTINCT conversation) AS session_events {_WINDOW}
"""
_BUSY = f"""
SELECT {{0}} AS {{0}}_name, count(*) AS event_count, sum({_FAILED}) AS errors
{_WINDOW} AND {{0}} IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20
"""
_FAILURES = f"""
SELECT at AS created_at, conversation AS session_id, skill AS skill_name, tool AS tool_name,
    1 AS is_error, command, error AS result_preview
{_WINDOW} AND {_FAILED} AND skill IS NOT NULL ORDER BY at DESC LIMIT 20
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
                store.trim("evidence", MAX_EVENTS, "at")
        return added

    def commands_of(self, skill: str) -> list[Event]:
        """The commands that followed a skill, and the edits between them. Oldest first."""
        source = f"evidence WHERE skill = ? AND (command != '' OR tool {IN_LIST}) ORDER BY at, id"
        return self.store.select(Event, source, skill, EDITING)

    def failed_commands(self, since: float = 0, skill: str | None = None) -> Sequence[Any]:
        """The skill, command and conversation of each."""
        sql = f"SELECT skill, command, conversation {_WINDOW} AND {_FAILED} AND command != ''"
        return self.store.rows(sql, since, skill)

    def known_in_full(self) -> set[str]:
        """The conversations that were read from a host, and not from curator-evolver's previews."""
        return {*self.store.column("SELECT DISTINCT conversation FROM evidence WHERE NOT imported")}

    def totals(self, since: float, skill: str | None = None) -> dict[str, Any]:
        """The counts of `_TOTALS`, and the 20 `skills` and `tools` that have most calls."""
        totals = dict(self.store.rows(_TOTALS, since, skill)[0])
        for column in ("skill", "tool"):
            totals[f"{column}s"] = [*map(dict, self.store.rows(_BUSY.format(column), since, skill))]
        return totals

    def latest_failures(self, since: float, skill: str | None) -> list[dict[str, Any]]:
        rows = self.store.rows(_FAILURES, since, skill)
        return [{**row, "created_at": timestamp(row["created_at"])} for row in rows]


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
        self.store.insert("curator_runs", at=time.time(), batch=batch)
        self.store.trim("curator_runs", _RUNS_KEPT)

    def end(self, batch: str, receipt: str) -> None:
        self.store.update("curator_runs", {"batch": batch}, receipt=receipt)

    def unfinished(self) -> list[str]:
        """Their batches."""
        return self.store.column("SELECT batch FROM curator_runs WHERE receipt IS NULL")

    def last(self) -> dict[str, Any] | None:
        row = self.store.row("SELECT at, batch, receipt FROM curator_runs ORDER BY id DESC LIMIT 1")
        return {**row, "at": timestamp(row["at"])} if row else None
