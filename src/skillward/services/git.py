"""Asks git about a folder. Nothing here changes a repository."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

_SECONDS = 5


def work_tree(folder: Path) -> Path | None:
    """The top of the work tree that holds a folder."""
    real = folder.resolve()
    return next((top for top in (real, *real.parents) if os.path.exists(top / ".git")), None)


def git(folder: Path, *words: str) -> str | None:
    """What git prints; None if it fails."""
    from skillward.services.process import run

    with suppress(OSError):
        command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *words]
        done = run(command, _SECONDS, cwd=folder, errors_apart=True)
        return done.output.strip() if done.status == 0 else None
    return None


def is_watched(folder: Path, name: str) -> bool:
    """Whether `git status` would show a change to this file."""
    return bool(work_tree(folder)) and git(folder, "check-ignore", name) is None
