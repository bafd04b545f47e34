"""Makes a folder hold a given tree. Every write to a skill goes through here."""

from __future__ import annotations

import os
import re
import stat
from pathlib import Path

from skillward.atomic import TEMPORARY_PREFIX, flush_folder, replacing, write_in_place, write_new
from skillward.errors import RefusedError, SkillwardError
from skillward.history.trees import LINKED_FOLDER, destination, hashed, link_above, place, unkept
from skillward.skills.files import SKILL_FILE, File, Tree
from skillward.text.display import excerpt

_TEMPORARY = re.compile(rf"{re.escape(TEMPORARY_PREFIX)}|\.hermes-tmp|\..+\.tmp\.")  # or Hermes's


def make_folder_match(folder: Path, current: Tree, wanted: Tree) -> None:
    """Touch only what differs, and overwrite or remove only bytes that `current` holds.

    Each file is replaced atomically. SKILL.md goes first and comes last, so a host never finds a
    skill without its files. The caller's journal covers the steps in between.
    """
    refuse_loss(folder, current, wanted)
    if not wanted and LINKED_FOLDER in current:
        folder.unlink()  # what it points to is not the library's
        return
    link = None if os.path.lexists(folder) else wanted.get(LINKED_FOLDER)
    if link and os.path.exists(f"{destination(folder, LINKED_FOLDER, link)}/{SKILL_FILE}"):
        folder.parent.mkdir(parents=True, exist_ok=True)
        folder.symlink_to(os.fsdecode(link.read()))
        return
    gone, differing = _steps(current, wanted)
    for path in sorted(gone, key=lambda p: (p == SKILL_FILE, p != ".", p), reverse=True):
        _remove(folder / path, current[path])
    if wanted:
        folder.mkdir(parents=True, exist_ok=True)
    for path in sorted(differing, key=lambda p: (p.startswith(SKILL_FILE), p)):
        above = (folder / parent for parent in Path(path).parents[:-1])
        if not link_above(path, wanted) and any(map(os.path.islink, above)):
            raise SkillwardError(f"{folder / path} is behind a link, which is not written through.")
        _put(place(folder, path, wanted), wanted[path], None if path in gone else current.get(path))
    for path in sorted(differing, reverse=True):  # last, since a folder may be read-only
        if wanted[path].is_folder:
            (folder / path).chmod(stat.S_IMODE(wanted[path].mode))
    for changed in {place(folder, path, wanted).parent for path in (*gone, *differing)}:
        flush_folder(changed)


def refuse_loss(folder: Path, current: Tree, wanted: Tree) -> None:
    """Raise if going from `current` to `wanted` would destroy what `current` does not hold."""
    if leaving := next((path for path in wanted if not is_inside(path)), None):
        raise SkillwardError(f"The path {leaving!r} leaves the skill's folder.")
    gone, differing = _steps(current, wanted)
    touched = set() if not wanted and LINKED_FOLDER in current else {*gone, *differing}
    lost = unkept(current, touched.__contains__)
    for path in differing:
        is_cleared = any(parent.as_posix() in gone for parent in Path(path).parents)
        if path not in current and not is_cleared:
            there = place(folder, path, wanted)
            if os.path.lexists(there) and not (wanted[path].is_folder and there.is_dir()):
                lost[path] = "it is not part of this skill as history knows it"
    for path, why in lost.items():
        raise RefusedError(f"No version holds {folder / excerpt(path, 300)}: {why}. Move it first.")


def is_inside(path: str) -> bool:
    return (
        bool(path) and not path.startswith("/") and ".." not in path.split("/") and "\0" not in path
    )


def rolled_back(found: Tree, before: Tree, wanted: Tree, *, wholly: bool = False) -> Tree | None:
    """`before`, with whatever in `found` did not come from the write of `wanted` left as it is.

    With `wholly`, a file that the write was about counts as its work, whatever it holds.
    """
    meant = {path for path in {*before, *wanted} if before.get(path) != wanted.get(path)}

    def is_ours(path: str, file: File) -> bool:
        if not file.is_kept:
            return False
        if file.is_folder or (_TEMPORARY.match(os.path.basename(path)) and path not in before):
            return True
        if wholly and (not meant or not meant.isdisjoint({path, link_above(path, found)})):
            return True
        as_before = path in before and before[path].has_content_of(file)
        return as_before or (path in wanted and _starts_with(wanted[path], file))

    others = {path: file for path, file in found.items() if not is_ours(path, file)}
    theirs = {path: file for path, file in others.items() if not link_above(path, found)}
    folders = {p: f for p, f in found.items() if any(t.startswith(f"{p}/") for t in theirs)}
    result = folders | {path: file for path, file in before.items() if file.is_kept} | theirs
    # What is behind a link does not make the link stay.
    return result | {p: f for p, f in others.items() if link_above(p, result)} or None


def _starts_with(whole: File, part: File) -> bool:
    if not whole.is_kept or part.size > whole.size:
        return False
    return all(map(bytes.startswith, whole.chunks(), part.chunks()))


def _steps(current: Tree, wanted: Tree) -> tuple[set[str], list[str]]:
    """The paths to remove, and those to write. Nothing behind a link is removed."""
    gone = {
        path
        for path, file in current.items()
        # A rename can put a file or a link in place of either, but not in place of a folder.
        if (path not in wanted or wanted[path].is_folder != file.is_folder)
        and path != LINKED_FOLDER
        and not link_above(path, current)
    }
    differing = [
        path
        for path, file in wanted.items()
        if current.get(path) != file and file.is_kept and path != LINKED_FOLDER
        if not (link := link_above(path, wanted)) or current.get(link) == wanted[link]
    ]
    return gone, differing


def _confirm(path: Path, *held: File | None) -> None:
    """Someone may have saved the file since it was read. Two links may lead to it, too."""
    if os.path.lexists(path):
        file = File.at(path)
        file = hashed(file) if file.is_regular else file
        if not any(known and known.has_content_of(file) for known in held):
            raise RefusedError(f"{path} has just been changed by someone else.")


def _remove(path: Path, file: File) -> None:
    if not file.is_folder:
        _confirm(path, file)
        path.unlink(missing_ok=True)
    elif path.is_dir() and not any(path.iterdir()):  # it may hold a skill of its own
        path.rmdir()


def _put(path: Path, file: File, replaced: File | None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if file.is_folder:
        path.mkdir(exist_ok=True)
        return
    if replaced and replaced.is_regular and file.is_regular and path.lstat().st_nlink > 1:
        _confirm(path, replaced, file)
        write_in_place(path, file.chunks(), file.mode)
        return
    with replacing(path) as temporary:
        if file.is_link:
            os.symlink(os.fsdecode(file.read()), temporary)
        else:
            write_new(temporary, file.chunks(), file.mode)
        _confirm(path, replaced, file)
