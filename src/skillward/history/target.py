"""What a change is made to, and how it is read and written: a skill, a memory or a cron job."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Literal, NamedTuple

from skillward.atomic import locked
from skillward.history.cron import read_job, write_job
from skillward.history.disk import make_folder_match
from skillward.history.trees import loaded, own_files, read_folder
from skillward.profile import Profile
from skillward.skills.files import CHUNK_BYTES, SKILL_FILE, File, Tree
from skillward.skills.roots import Root, memory_places
from skillward.skills.skill import Skill

Kind = Literal["skill", "memory", "cron", "file"]
"""A `file` is in a folder of skills, and in none of them."""

MEMORY_FILES = ("MEMORY.md", "USER.md")
_HOST_LOCK_SECONDS = 3


class Target(NamedTuple):
    """A skill's folder, or the file of a memory or a cron job."""

    kind: Kind
    path: Path

    def read(self, *, whole: bool = False, also: Iterable[str] = ()) -> Tree | None:
        """What it holds, as `history.trees` describes; None if there is nothing."""
        if self.kind == "cron":
            return read_job(self.path) or None
        if self.kind != "skill":
            exists = self.path.is_file()
            return loaded({self.path.name: File.at(self.path.resolve())}) if exists else None
        tree = read_folder(self.path, whole=whole, also=also)
        return None if tree.keys() <= {"."} else tree

    def write(self, current: Tree | None, wanted: Tree | None) -> None:
        """Go from `current`, which is what `read` gave, to `wanted`."""
        if self.kind == "skill":
            make_folder_match(self.path, current or {}, wanted or {})
        elif self.kind == "cron":
            write_job(self.path, wanted)
        else:
            real = self.path.resolve()
            old, new = ({real.name: [*t.values()][-1]} if t else {} for t in (current, wanted))
            make_folder_match(real.parent, old, new)

    @property
    def is_hermes_memory(self) -> bool:
        return self.kind == "memory" and self.path.parent.name == "memories"

    def kept_from_host(self) -> AbstractContextManager[None]:
        """Keep Hermes's memory tool out, in processes that run without this plugin too."""
        if not (self.is_hermes_memory and self.path.parent.is_dir()):
            return nullcontext()
        return locked(self.path.with_name(f"{self.path.name}.lock"), _HOST_LOCK_SECONDS)

    def file(self, path: str) -> Path:
        """Where a path of its tree is."""
        return self.path / path if self.kind == "skill" else self.path

    def is_live(self, tree: Tree | None) -> bool:
        return tree is not None and (self.kind != "skill" or SKILL_FILE in tree)

    def skill(self, tree: Tree | None) -> Skill | None:
        live = self.kind == "skill" and self.is_live(tree)
        return Skill(self.path, own_files(tree)) if live and tree else None


def memory_targets(profile: Profile) -> list[Target]:
    """Hermes's memory files, whether they exist or not."""
    home = profile.hermes_home
    return [Target("memory", home / "memories" / name) for name in MEMORY_FILES] if home else []


def claude_memories(roots: Sequence[Root]) -> list[Target]:
    paths = {path for folder, pattern in memory_places(roots) for path in folder.glob(pattern)}
    return [Target("memory", path) for path in sorted(paths)]


def memory_target(roots: Sequence[Root], path: Path) -> Target | None:
    """The memory file of Claude Code's that is, or would be, at `path`."""
    real = path.parent.resolve() / path.name
    for folder, pattern in memory_places(roots):
        if real.match(pattern) and real.parents[pattern.count("/")] == folder:
            return Target("memory", real)
    return None


def contents(tree: Tree | None) -> dict[str, bytes]:
    """What two trees are compared by where modes do not matter: a host sets its own.

    A file that is large, or not kept, is represented by its size and hash.
    """
    return {
        path: file.read()
        if file.is_kept and file.size <= CHUNK_BYTES
        else b"\0%d %s" % (file.size, file.sha256)
        for path, file in own_files(tree or {}).items()
        if not file.is_folder
    }
