"""Makes a folder hold exactly a given tree."""

from __future__ import annotations

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from skillward.atomic import TEMPORARY_PREFIX, replace_file, temporary_beside, write_new
from skillward.errors import SkillwardError
from skillward.skills.files import LINKED_TEXT, SKILL_FILE, File, Tree

_TEMPORARY = re.compile(rf"{re.escape(TEMPORARY_PREFIX)}|\.hermes-tmp|\..+\.tmp\.")  # or Hermes's


def make_folder_match(folder: Path, current: Tree, wanted: Tree) -> None:
    """Touch only what differs, and nothing that is in neither tree.

    Each file is replaced atomically. SKILL.md goes first and comes last, so a host never finds a
    skill without its files. The caller's journal covers the steps in between.
    """
    for path in wanted:
        if path.startswith("/") or ".." in path.split("/"):
            raise SkillwardError(f"The path {path!r} leaves the skill's folder.")
    if not wanted and folder.is_symlink():
        folder.unlink()  # what it points to is not the library's
        return
    linked = wanted.get(LINKED_TEXT)
    current, wanted = _real(current), _real(wanted)
    # A rename can put a file or a link in place of either, but not in place of a folder.
    gone = [p for p, f in current.items() if p not in wanted or wanted[p].is_folder != f.is_folder]
    for path in sorted(gone, key=lambda p: (p == SKILL_FILE, p != ".", p), reverse=True):
        _remove(folder / path, current[path])
    differing = {path: file for path, file in wanted.items() if current.get(path) != file}
    if wanted:
        folder.mkdir(parents=True, exist_ok=True)
    for path in sorted(differing, key=lambda p: (p == SKILL_FILE, p)):
        _put(folder, path, differing[path])
    if linked:
        _put_linked_text(folder / SKILL_FILE, linked)
    for path in sorted(differing, reverse=True):  # last, since a folder may be read-only
        if differing[path].is_folder:
            (folder / path).chmod(stat.S_IMODE(differing[path].mode))
    for changed in {(folder / path).parent for path in (*gone, *differing)}:
        _flush(changed)


def rolled_back(found: Tree, before: Tree, wanted: Tree) -> Tree | None:
    """`before`, with whatever in `found` did not come from the write of `wanted` left as it is."""

    def is_ours(path: str, file: File) -> bool:
        if file.is_folder or (_TEMPORARY.match(path.rpartition("/")[2]) and path not in before):
            return True
        as_before = path in before and before[path].read() == file.read()
        return as_before or (path in wanted and wanted[path].read().startswith(file.read()))

    theirs = {path: file for path, file in found.items() if not is_ours(path, file)}
    folders = {p: f for p, f in found.items() if any(t.startswith(f"{p}/") for t in theirs)}
    return {**folders, **before, **theirs} or None


def _real(tree: Tree) -> Tree:
    return {path: file for path, file in tree.items() if path != LINKED_TEXT}


def _remove(path: Path, file: File) -> None:
    if not file.is_folder:
        path.unlink(missing_ok=True)
    elif path.is_dir() and not any(path.iterdir()):  # it may hold a skill of its own
        path.rmdir()


def _put(folder: Path, relative: str, file: File) -> None:
    path = folder / relative
    if any((folder / parent).is_symlink() for parent in Path(relative).parents[:-1]):
        raise SkillwardError(f"{path} is behind a link, which is not written through.")
    if file.is_folder:
        path.mkdir(exist_ok=True)
        return
    temporary = temporary_beside(path)
    try:
        if file.is_link:
            os.symlink(os.fsdecode(file.read()), temporary)
        else:
            write_new(temporary, file.read(), file.mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _put_linked_text(link: Path, file: File) -> None:
    real = link.resolve()
    if not real.is_file() or real.read_bytes() != file.read():
        real.parent.mkdir(parents=True, exist_ok=True)
        replace_file(real, file.read(), file.mode)


def _flush(folder: Path) -> None:
    """Make the renames in a folder outlast a power cut, where the system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
