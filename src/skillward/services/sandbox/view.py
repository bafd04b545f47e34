"""How much of this machine a command sees: its programs, and none of its data."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_MACOS = ("/System", "/Library/Developer", "/Library/Frameworks", "/opt/homebrew")
# A prefix can be a project or `~/.local`, so only what Python needs to start is taken from it.
_OF_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg")


@dataclass(frozen=True)
class View:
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


def _within(path: str, folders: Iterable[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)
