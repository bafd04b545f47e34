"""What the agents that start `skillward hook` have in common: how they are wired and checked."""

from __future__ import annotations

import shlex
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from skillward.errors import SkillwardError
from skillward.health import Check
from skillward.install.config_file import ConfigFile
from skillward.install.jobs import Action, Job
from skillward.profile import Profile
from skillward.services import process
from skillward.services.process import run
from skillward.text.display import excerpt

Wiring = tuple[list[Action], list[str]]
"""What is to be done, and notes for the user."""


class HookedHost(ABC):
    name: ClassVar[str]
    program: ClassVar[str]

    @property
    @abstractmethod
    def file(self) -> Path:
        """The settings file that `init` edits."""

    @property
    def is_installed(self) -> bool:
        return self.file.parent.is_dir() or bool(shutil.which(self.program))

    @property
    def is_wired(self) -> bool:
        with suppress(OSError, SkillwardError):
            return self._is_wired(self._read())
        return False

    def init(self, profile: Profile) -> Job:
        return Job.of(self.name, lambda: self._wire(profile, self._read()))

    def uninstall(self, profile: Profile) -> Job:
        return Job.of(self.name, lambda: self._unwire(profile, self._read()))

    def checks(self) -> Iterator[Check]:
        """For `doctor`. Nothing is said of an agent that is not installed."""
        if not self.is_installed:
            return
        remedy = f"Run `skillward init --host {self.name}`."
        try:
            file = self._read()
        except (OSError, SkillwardError) as error:
            yield Check(self.name, "WARN", str(error))
            return
        if not self._is_wired(file):
            yield Check(self.name, "SKIP", f"Its skills are not guarded or routed. {remedy}")
        elif faults := list(self._faults(file)):
            yield from (Check(self.name, "BLOCKED", f"{fault} {remedy}") for fault in faults)
        else:
            yield Check(self.name, "PASS", f"Wired in {self.file}, and the hook starts.")

    def _read(self) -> ConfigFile:
        return ConfigFile(self.file)

    @abstractmethod
    def _is_wired(self, file: ConfigFile) -> bool: ...

    @abstractmethod
    def _wire(self, profile: Profile, file: ConfigFile) -> Wiring: ...

    @abstractmethod
    def _unwire(self, profile: Profile, file: ConfigFile) -> Wiring: ...

    @abstractmethod
    def _faults(self, file: ConfigFile) -> Iterator[str]:
        """What keeps a wired host's hooks from working."""


def own_command() -> list[str]:
    """By its full path, since a host that starts from the desktop has another PATH."""
    if not (command := process.own_command()):
        raise SkillwardError(
            "Only Hermes can start this copy. Install the `skillward` command, with "
            "`uv tool install`, and run its `init`."
        )
    return command


def start_faults(program: Sequence[str], host: str) -> Iterator[str]:
    """Runs the hook on an empty event, and says so if that fails."""
    try:
        done = run([*program, "hook", host], 30, stdin="{}")
    except OSError as error:
        yield f"`{shlex.join(program)}` cannot be started: {error.strerror}."
    else:
        if done.status != 0:
            yield f"`{shlex.join(program)} hook {host}` fails: {excerpt(done.output[-200:], 200)}."
