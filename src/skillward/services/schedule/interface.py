"""What a service manager's timer offers."""

from __future__ import annotations

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from skillward.errors import SkillwardError
from skillward.text.display import excerpt

PERIODS = ("hourly", "daily", "weekly")


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    environment: Mapping[str, str]
    every: str


class Timer(Protocol):
    @property
    def files(self) -> list[Path]:
        """It is installed if any of them exists."""

    def write(self, job: Job) -> None: ...

    def start(self) -> None:
        """Now, and at every login. Raises `SkillwardError`, as `stop` does."""

    def stop(self) -> None:
        """Now, and for later logins. Its files stay."""

    def is_running(self) -> bool: ...


def is_installed(timer: Timer) -> bool:
    return any(file.exists() for file in timer.files)


def remove(timer: Timer, *, stop: bool = True) -> list[Path]:
    """The files that were removed. One that cannot be stopped keeps its files, and raises."""
    present = [file for file in timer.files if file.exists()]
    if present and stop:
        try:
            timer.stop()
        except SkillwardError:
            if timer.is_running():
                raise
    for file in present:
        file.unlink()
    return present


def manage(*command: str) -> None:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        why = error.strerror if isinstance(error, OSError) else "it gave no answer"
        raise SkillwardError(f"`{command[0]}` cannot be used: {why}.") from error
    if done.returncode:
        said = excerpt((done.stderr or done.stdout).decode("utf-8", "replace"), 200)
        raise SkillwardError(f"`{' '.join(command)}` failed: {said or done.returncode}")


def succeeds(*command: str) -> bool:
    try:
        manage(*command)
    except SkillwardError:
        return False
    return True
