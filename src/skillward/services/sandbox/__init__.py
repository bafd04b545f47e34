"""Runs one shell command on a scratch copy of a skill, apart from the rest of the machine."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from skillward.errors import SkillwardError
from skillward.profile import Profile
from skillward.skills.files import LINKED_TEXT, SKILL_FILE, File, Tree
from skillward.skills.roots import is_within
from skillward.text.display import excerpt

MAX_SECONDS = 300
_AGENT_MEMORY_MB = 4096
SKILL_DIR = "${SKILL_DIR}"
"""In a command, this is replaced by the path of the copy, even between single quotes."""
NO_NETWORK = re.compile(
    r"(?i:network is unreachable|name resolution|resolve host|name or service not known)"
    r"|EAI_AGAIN|ENOTFOUND"
)
"""How programs say that they found no network, as in every sandbox."""

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_MACOS = ("/System", "/Library/Developer", "/Library/Frameworks", "/opt/homebrew")
# A prefix can be a project or `~/.local`, so only what Python needs to start is taken from it.
_OF_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg")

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
    """How a command in the sandbox ended."""

    status: int
    output: str
    """Standard output and standard error, as they came."""
    stopped: Cap | None = None
    """The cap at which it was killed."""


class Sandbox(Protocol):
    def run(self, files: Tree, command: str, seconds: float) -> Execution:
        """Run `command` in a folder that holds `files`, or raise `SandboxError`."""


@dataclass(frozen=True)
class View:
    """The folders of this machine that a command in the sandbox sees."""

    system: tuple[str, ...]
    hidden: tuple[str, ...]
    """Private folders that lie within the system's."""
    added: tuple[str, ...]
    """This Python, and what the settings name. They may lie within a hidden folder."""

    @classmethod
    def of(cls, wanted: Iterable[str], private: Iterable[Path]) -> View:
        system = [*_SYSTEM, *(_MACOS if sys.platform == "darwin" else ())]
        homes = {path.resolve() for path in private if path.is_dir()}
        prefixes = {Path(sys.prefix), Path(sys.base_prefix)} - homes
        python = [prefix / part for prefix in sorted(prefixes) for part in _OF_PYTHON]
        added = [*python, *(Path(os.path.expanduser(path)) for path in wanted)]
        hidden = [str(home) for home in sorted(homes) if _within(str(home.parent), system)]
        return cls(
            tuple(filter(os.path.exists, system)),
            tuple(hidden),
            tuple(
                path
                for path in map(str, added)
                if os.path.isabs(path) and os.path.exists(path)
                if _within(path, hidden) or not _within(path, system)
            ),
        )

    def environment(self, skill: str, scratch: str) -> dict[str, str]:
        """All of it: nothing is inherited but the order of PATH."""
        folders = [*os.get_exec_path(), os.path.dirname(sys.executable), "/usr/bin", "/bin"]
        seen = (f for f in dict.fromkeys(folders) if _within(f, [*self.system, *self.added]))
        return {
            "PATH": os.pathsep.join(seen),
            "HOME": f"{scratch}/home",
            "TMPDIR": scratch,
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "USER": "skill",
            "EMAIL": "skill@localhost",  # without which git makes no commit
            "TERM": "dumb",
            "NO_COLOR": "1",
            **dict.fromkeys(("SKILL_DIR", "HERMES_SKILL_DIR", "CLAUDE_SKILL_DIR"), skill),
        }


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
    private = [Path.home(), profile.home, *filter(None, [profile.hermes_home])]
    view = View.of(dict.fromkeys([*profile.settings.sandbox_paths, *readable]), private)
    if (system := sys.platform) == "linux":
        from skillward.services.sandbox.bubblewrap import Bubblewrap

        return Bubblewrap(view, limits)
    if system == "darwin":
        from skillward.services.sandbox.seatbelt import Seatbelt

        return Seatbelt(view, limits)
    raise SandboxError("there is no sandbox for this system; use `verification_mode: remote`")


def plain_files(files: Tree, limit: int) -> dict[str, File]:
    """What a copy holds. A SKILL.md that is a link becomes the file that it leads to."""
    plain = {path: file for path, file in files.items() if path not in (".", LINKED_TEXT)}
    if LINKED_TEXT in files:
        plain[SKILL_FILE] = files[LINKED_TEXT]
    if sum(file.size for file in plain.values()) > limit:
        raise SandboxError(f"the skill is over the limit of {limit // 1024**2} MB")
    for path in plain:
        if "\0" in path or not {"", ".", ".."}.isdisjoint(path.split("/")):
            raise SandboxError(f"'{excerpt(path)}' is not a path within the skill")
    return plain


@contextmanager
def scratch_copy(files: Tree, limit: int) -> Iterator[Path]:
    """A private folder, with the copy in `skill/`. Whoever the sandbox lets in may read it."""
    plain = plain_files(files, limit)
    try:
        with tempfile.TemporaryDirectory(prefix="skillward-", ignore_cleanup_errors=True) as name:
            root = Path(name).resolve()
            _write(plain, root / "skill")
            yield root
    except (OSError, ValueError) as error:
        raise SandboxError(f"the sandbox cannot be set up: {excerpt(str(error))}") from error


def _write(files: Tree, root: Path) -> None:
    # Every folder comes first, so that nothing is ever written through a link.
    folders = {Path(path) for path, file in files.items() if file.is_folder}
    for folder in sorted({Path(), *folders, *(p for path in files for p in Path(path).parents)}):
        (root / folder).mkdir()
        (root / folder).chmod(0o755)
    for path, file in files.items():
        if file.is_link:
            os.symlink(file.read(), root / path)
        elif file.is_regular:
            with open(root / path, "xb") as stream:
                stream.write(file.read())
            (root / path).chmod(0o755 if file.mode & 0o100 else 0o644)


def _within(path: str, folders: Iterable[str]) -> bool:
    return any(is_within(path, folder) for folder in folders)
