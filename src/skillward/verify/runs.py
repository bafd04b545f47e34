"""The history of each skill's test runs."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal

from skillward.workspace import Workspace

Outcome = Literal["passed", "failed", "lacking"]
"""`lacking` is a failure for want of a program, a module or the network: no fault of the skill."""

_KEPT = 200


@dataclass(frozen=True)
class Run:
    """All of a skill's declared tests, once."""

    at: float
    digest: str
    """The version that ran: `tree_digest` of the skill's files."""
    outcome: Outcome


def runs_of(workspace: Workspace, folder: Path | str) -> list[Run]:
    """Newest first."""
    rows = workspace.records.rows(
        "SELECT at, digest, outcome FROM test_runs WHERE target = ? ORDER BY id DESC",
        workspace.profile.key(folder),
    )
    return [Run(*row) for row in rows]


def failures_in_a_row(workspace: Workspace, folder: Path | str, digest: str) -> int:
    runs = runs_of(workspace, folder)
    return len(list(takewhile(lambda r: r.digest == digest and r.outcome != "passed", runs)))


def note_runs(
    workspace: Workspace, folder: Path | str, digest: str, outcomes: Iterable[Outcome]
) -> None:
    store, target = workspace.records, workspace.profile.key(folder)
    for outcome in outcomes:
        store.insert("test_runs", target=target, at=time.time(), digest=digest, outcome=outcome)
    store.run(
        "DELETE FROM test_runs WHERE id IN "
        "(SELECT id FROM test_runs WHERE target = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
        target,
        _KEPT,
    )
