"""What a service manager's timer offers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from skillward.errors import SkillwardError
from skillward.services.process import run
from skillward.text.display import excerpt

PERIODS = ("hourly", "daily", "weekly")


@dataclass(frozen=True)
class TimedCommand:
    command: Sequence[str]
    environment: Mapping[str, str]
    every: str


class Timer(Protocol):
    @property
    def files(self) -> list[Path]:
        """It is installed if any of them exists."""

    def write(self, job: TimedCommand) -> None: ...

    def start(self) -> None:
        """Now, and at every login. Raises `SkillwardError`, as `stop` does."""

    def stop(self) -> None:
        """Now, and for later logins. Its files stay."""

    def is_running(self) -> bool: ...

    def obstacle(self) -> str | None:
        """What keeps it idle on a machine without a desktop login, with the remedy."""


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


def manage(*command: str) -> str:
    try:
        done = run(command, 30)
    except OSError as error:
        raise SkillwardError(f"`{command[0]}` cannot be used: {error.strerror}.") from error
    if done.status is None:
        raise SkillwardError(f"`{command[0]}` cannot be used: it gave no answer.")
    if done.status:
        said = excerpt(done.output, 200) or done.status
        raise SkillwardError(f"`{' '.join(command)}` failed: {said}")
    return done.output


def succeeds(*command: str) -> bool:
    try:
        manage(*command)
    except SkillwardError:
        return False
    return True
