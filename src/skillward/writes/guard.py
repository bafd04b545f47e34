"""After a failed write, a delete of the same target is refused for a while.

Failures are in the store, so the guard is per profile and holds across processes.
"""

from __future__ import annotations

import sqlite3
import time
from dataclasses import dataclass

from skillward.history import memory
from skillward.skills.files import SKILL_FILE
from skillward.text.display import excerpt
from skillward.text.names import folded, normal
from skillward.text.secrets import redact
from skillward.workspace import Workspace
from skillward.writes.step import Step

_KEPT = 500


@dataclass(frozen=True)
class Failure:
    what: str
    error: str
    at: float

    def __str__(self) -> str:
        return f"the {self.what} failed {time.time() - self.at:.0f} s ago ({self.error})"


def failure_of(step: Step, error: str) -> Failure:
    return Failure(str(step), excerpt(redact(error[:2000]), 200), time.time())


def scopes(workspace: Workspace, name: str) -> frozenset[str]:
    """Every key of what `name` stands for: a skill has a name, and a folder that may differ."""
    entry = workspace.catalog.find(name) if name.strip() else None
    return frozenset(map(normal, (name, entry.name, entry.folder_name) if entry else (name,)))


def note_failure(workspace: Workspace, step: Step, failure: Failure) -> None:
    store = workspace.records
    with store.transaction():
        for scope in scopes(workspace, step.name):
            newest = store.insert(
                "failures",
                at=failure.at,
                scope=scope[:300],
                part=_part(step),
                action=failure.what,
                error=failure.error,
            )
        store.run("DELETE FROM failures WHERE at < ? OR id <= ?", _since(workspace), newest - _KEPT)


def lift(workspace: Workspace, step: Step, entry: str = "") -> None:
    """A write succeeded. For memory, `entry` is the text that it replaced."""
    for row in _recent(workspace, step.name):
        if step.kind == "skill" or _same_entry(row["part"], entry, step.text):
            workspace.records.run("DELETE FROM failures WHERE id = ?", row["id"])


def failure_before(workspace: Workspace, step: Step, *, retried: bool = False) -> Failure | None:
    """The recent failure that makes this destructive step suspect, if there is one.

    `retried` says that the step is rolled back unless a later write of its batch succeeds.
    """
    rows = _recent(workspace, step.name) + (_recent(workspace, step.into) if step.into else [])
    if step.action == "remove":
        entry = memory.entry_with(step.target.read(), step.old) if step.target else ""
        # After an add that found memory full, removing entries is what the agent is told to do.
        rows = [
            row
            for row in rows
            if _same_entry(row["part"], entry or step.old)
            and not (retried and row["action"].startswith("add "))
        ]
    elif step.action == "remove_file" and step.file != SKILL_FILE:
        rows = [row for row in rows if row["part"] == _part(step)]
    return Failure(rows[-1]["action"], rows[-1]["error"], rows[-1]["at"]) if rows else None


def _recent(workspace: Workspace, name: str) -> list[sqlite3.Row]:
    rows = workspace.records.rows("SELECT * FROM failures WHERE at >= ?", _since(workspace))
    keys = scopes(workspace, name) if rows else ()
    return [row for row in rows if row["scope"] in keys]


def _since(workspace: Workspace) -> float:
    return time.time() - workspace.settings.delete_guard_seconds


def _part(step: Step) -> str:
    if step.action in ("add", "replace"):
        return redact(folded(step.old or step.text)[:300])
    return folded(step.file)[:300] if step.kind == "skill" else ""


def _same_entry(part: str, *texts: str) -> bool:
    """A selector that missed is usually a near copy of the entry that it was meant for."""
    from rapidfuzz import fuzz

    return not part or any(fuzz.partial_ratio(part, folded(text)) >= 90 for text in texts if text)
