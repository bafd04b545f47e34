"""What a sandbox is, here or on another machine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Protocol

from skillward.errors import SkillwardError
from skillward.skills.files import Tree

MAX_SECONDS = 300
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
