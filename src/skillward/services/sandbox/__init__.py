"""Runs one shell command on a scratch copy of a skill, apart from the rest of the machine."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from skillward.errors import SkillwardError
from skillward.profile import Profile
from skillward.skills.files import Tree

MAX_SECONDS = 300
_AGENT_MEMORY_MB = 4096
SKILL_DIR = "${SKILL_DIR}"
"""In a command, this is replaced by the path of the copy, even between single quotes."""

Cap = Literal["time", "memory", "output"]


class SandboxError(SkillwardError):
    """The command did not run, so it neither passed nor failed."""


@dataclass(frozen=True)
class Limits:
    memory: int
    processes: int = 256
    """Threads count too."""
    output: int = 1024 * 1024
    disk: int = 256 * 1024 * 1024
    skill: int = 50 * 1024 * 1024


@dataclass(frozen=True)
class Execution:
    status: int
    output: str
    """Standard output and standard error, as they came."""
    stopped: Cap | None = None
    """The cap at which it was killed."""


class Sandbox(Protocol):
    def run(self, files: Tree, command: str, seconds: float) -> Execution:
        """Run `command` in a folder that holds `files`, or raise `SandboxError`."""


def local_sandbox(profile: Profile) -> Sandbox:
    """Raises `SandboxError` where there is none. Nothing ever runs without one."""
    return _sandbox(profile, Limits(memory=profile.settings.sandbox_memory_mb * 1024 * 1024))


def agent_sandbox(profile: Profile, readable: Sequence[str]) -> Sandbox:
    """For a whole agent. `readable` is where it is installed, and the socket to its model."""
    if (system := sys.platform) != "linux":  # elsewhere it would share the machine's loopback
        raise SandboxError(f"there is no sandbox for an agent on {system}; use `--agent model`")
    memory = max(_AGENT_MEMORY_MB, profile.settings.sandbox_memory_mb) * 1024 * 1024
    return _sandbox(profile, Limits(memory=memory, processes=1024), readable)


def _sandbox(profile: Profile, limits: Limits, readable: Sequence[str] = ()) -> Sandbox:
    from skillward.services.sandbox.view import View

    private = [Path.home(), profile.home, *filter(None, [profile.hermes_home])]
    view = View.of(dict.fromkeys([*profile.settings.sandbox_paths, *readable]), private)
    if (system := sys.platform) == "linux":
        from skillward.services.sandbox.bubblewrap import Bubblewrap

        return Bubblewrap(view, limits)
    if system == "darwin":
        from skillward.services.sandbox.seatbelt import Seatbelt

        return Seatbelt(view, limits)
    raise SandboxError("there is no sandbox for this system; use `verification_mode: remote`")
