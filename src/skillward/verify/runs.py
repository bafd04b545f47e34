"""The history of each skill's test runs."""

from __future__ import annotations

from itertools import takewhile
from pathlib import Path

from skillward.store.verdicts import TestRun, Verdicts
from skillward.workspace import Workspace


def runs_of(workspace: Workspace, folder: Path | str) -> list[TestRun]:
    """Newest first."""
    return Verdicts(workspace.records).test_runs(workspace.profile.key(folder))


def failures_in_a_row(workspace: Workspace, folder: Path | str, digest: str) -> int:
    runs = runs_of(workspace, folder)
    return len(list(takewhile(lambda r: r.digest == digest and r.outcome != "passed", runs)))
