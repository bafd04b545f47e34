"""What a sandboxed command sees: some of the machine's folders, and a copy of the skill."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from skillward.services.sandbox import SandboxError
from skillward.skills.files import LINKED_TEXT, SKILL_FILE, File, Tree
from skillward.skills.roots import is_within
from skillward.text.display import excerpt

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
    return any(is_within(path, folder) for folder in folders)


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
