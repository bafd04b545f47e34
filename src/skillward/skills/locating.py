"""Which skill a path belongs to, however it is spelt."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from skillward.skills.catalog import Catalog
from skillward.skills.files import SKILL_FILE, SUPPORT_FOLDERS, is_tool_output
from skillward.skills.roots import is_within


def skill_holding(catalog: Catalog, path: Path) -> tuple[Path, str] | None:
    """The skill's folder as the catalog spells it, and the path from there, with links followed.

    Neither the file nor the skill need exist: writing a SKILL.md under a root makes a skill.
    """
    real = Path(os.path.realpath(path))
    for root in catalog.roots:
        if not root.read_only and is_within(real, real_root := root.path.resolve()):
            return _in_root(root.path, real.relative_to(real_root).parts)
    # Outside every root, it can only be what a link in the library leads to.
    folders = [folder for folder in real.parents if os.path.lexists(folder / SKILL_FILE)]
    if not folders and real.suffix != ".md":
        return None
    for entry in catalog.entries:
        if "linked-file" in entry.flaws and _same(entry.file, real):
            return entry.folder, SKILL_FILE
        if folders and _same(entry.path, folders[0]):
            return entry.folder, real.relative_to(folders[0]).as_posix()
    return None


def link_out(catalog: Catalog, path: Path) -> tuple[Path, str] | None:
    """The skill and the path in it, if a link in that skill leads the path out of all skills."""
    path = Path(os.path.abspath(path))
    for folder in () if skill_holding(catalog, path) else path.parents:
        if os.path.lexists(folder / SKILL_FILE):
            leaves = not is_within(os.path.realpath(path), os.path.realpath(folder))
            held = skill_holding(catalog, folder / SKILL_FILE) if leaves else None
            return (held[0], path.relative_to(folder).as_posix()) if held else None
    return None


def link_to(catalog: Catalog, path: Path) -> tuple[Path, str] | None:
    """The skill and the path in it, if a link in that skill leads to this file or to its folder."""
    real = os.path.realpath(path)
    for folder, link, destination in catalog.links():
        if is_within(real, destination) and not os.path.isdir(real):
            return folder, posixpath.normpath(link + real.removeprefix(destination))
    return None


def linked_below(catalog: Catalog, paths: set[Path]) -> Iterator[tuple[Path, str]]:
    """Each skill with each path of it that, behind a link, is in one of these real places."""
    for folder, link, destination in catalog.links():
        is_whole = not paths.isdisjoint((Path(destination), *Path(destination).parents))
        if is_whole and not os.path.isdir(destination):
            yield folder, link
        elif is_whole and link == ".":
            yield from ((folder, name) for name in os.listdir(destination))
        elif link != ".":
            for top in (
                [destination] if is_whole else (p for p in paths if is_within(p, destination))
            ):
                files = (f"{at}/{name}" for at, _, names in os.walk(top) for name in names)
                yield from ((folder, link + file.removeprefix(destination)) for file in files)


def is_loose(catalog: Catalog, path: Path) -> bool:
    """Whether it is one of the catalog's `loose_files`."""
    if not any(is_within(path.resolve(), root.path.resolve()) for root in catalog.roots):
        return False
    catalog.quick_refresh()
    return any(_same(str(file), path) for file in catalog.loose_files())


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
