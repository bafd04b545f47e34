"""Which skill a path belongs to, however it is spelt."""

from __future__ import annotations

import os
from pathlib import Path

from skillward.skills.catalog import Catalog
from skillward.skills.files import SKILL_FILE, SUPPORT_FOLDERS, is_tool_output


def skill_holding(catalog: Catalog, path: Path) -> tuple[Path, str] | None:
    """The skill's folder as the catalog spells it, and the path from there.

    Neither the file nor the skill need exist: writing a SKILL.md under a root makes a skill.
    """
    real = Path(os.path.realpath(path))
    for root in catalog.roots:
        if real.is_relative_to(real_root := root.path.resolve()):
            return _in_root(root.path, real.relative_to(real_root).parts)
    # Outside every root, it can only be what a link in the library leads to.
    folders = [folder for folder in real.parents if os.path.lexists(folder / SKILL_FILE)]
    if not folders and real.suffix != ".md":
        return None
    for entry in catalog.entries:
        if _same(f"{entry.path}/{SKILL_FILE}", real):
            return entry.folder, SKILL_FILE
        if folders and _same(entry.path, folders[0]):
            return entry.folder, real.relative_to(folders[0]).as_posix()
    return None


def _in_root(root: Path, parts: tuple[str, ...]) -> tuple[Path, str] | None:
    found = None
    for depth in range(len(parts)):
        folder, rest = root.joinpath(*parts[:depth]), parts[depth:]
        if is_tool_output("/".join(parts[:depth])):
            break
        if rest == (SKILL_FILE,) or os.path.lexists(folder / SKILL_FILE):
            found = folder, "/".join(rest)
            if rest[0] in SUPPORT_FOLDERS:
                break
    return found


def _same(one: str, other: Path) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False
