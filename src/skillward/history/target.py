"""What a change is made to, and how it is read and written: a skill, a memory or a cron job."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skillward.atomic import locked, replace_file
from skillward.errors import SkillwardError
from skillward.history.cron import read_job, write_job
from skillward.history.disk import make_folder_match
from skillward.profile import Profile
from skillward.skills.files import MAX_DIGESTED_BYTES as MAX_KEPT_BYTES
from skillward.skills.files import (
    SKILL_FILE,
    File,
    Tree,
    is_tool_output,
    list_files,
)
from skillward.skills.skill import Skill

Kind = Literal["skill", "memory", "cron"]

MEMORY_FILES = ("MEMORY.md", "USER.md")
_MAX_FOLDER_BYTES = 10 * MAX_KEPT_BYTES


@dataclass(frozen=True)
class Target:
    kind: Kind
    path: Path

    def read(self, *, whole: bool = False) -> Tree | None:
        """Its content, in memory; None if there is none.

        `whole` is for what is about to be destroyed: it leaves nothing out, or raises.
        """
        if self.kind == "cron":
            return read_job(self.path) or None
        files = list_files(self.path, whole=whole) if self.kind == "skill" else self._memory()
        if self.kind == "skill" and "." in files and not os.access(self.path, os.R_OK | os.X_OK):
            raise SkillwardError(f"{self.path} cannot be read.")
        kept = {path: file for path, file in files.items() if file.size <= MAX_KEPT_BYTES}
        if whole and (large := files.keys() - kept.keys()):
            raise SkillwardError(f"{self.path / min(large)} is over the limit of 50 MB a file.")
        if sum(file.size for file in kept.values()) > _MAX_FOLDER_BYTES:
            raise SkillwardError(f"{self.path} is over the limit of 500 MB a skill.")
        if kept.keys() <= {"."}:
            return None
        return {path: File.of(file.read(), file.mode) for path, file in kept.items()}

    def write(self, current: Tree | None, wanted: Tree | None) -> None:
        """Go from `current`, which is what `read` gave, to `wanted`."""
        if self.kind == "skill":
            make_folder_match(self.path, current or {}, wanted or {})
        elif self.kind == "cron":
            write_job(self.path, wanted)
        elif wanted is None:
            self.path.resolve().unlink(missing_ok=True)
        else:
            (file,) = wanted.values()
            self.path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(self.path.resolve(), file.read(), file.mode)

    @contextmanager
    def kept_from_host(self) -> Iterator[None]:
        """Keep Hermes's memory tool out, in processes that run without this plugin too."""
        if self.kind == "memory" and self.path.parent.is_dir():
            with locked(self.path.with_name(f"{self.path.name}.lock"), timeout=10):
                yield
        else:
            yield

    def is_live(self, tree: Tree | None) -> bool:
        return tree is not None and (self.kind != "skill" or SKILL_FILE in tree)

    def skill(self, tree: Tree | None) -> Skill | None:
        live = self.kind == "skill" and self.is_live(tree)
        return Skill(self.path, tree) if live and tree else None

    def _memory(self) -> dict[str, File]:
        return {self.path.name: File.at(self.path.resolve())} if self.path.is_file() else {}


def memory_targets(profile: Profile) -> list[Target]:
    home = profile.hermes_home
    return [Target("memory", home / "memories" / name) for name in MEMORY_FILES] if home else []


def contents(tree: Tree | None) -> dict[str, bytes]:
    """What two trees are compared by where modes do not matter: a host sets its own."""
    return {
        path: file.read()
        for path, file in (tree or {}).items()
        if not file.is_folder and not is_tool_output(path)
    }
