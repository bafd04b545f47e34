"""The trees that history keeps. They list every path, and hold more than a skill's own files.

- A path whose content is not kept (too large, unreadable, or a generated folder) is marked so.
- What a link leads to is under the link's path: `LINK/target` for a file, else `LINK/NAME`.
- A file in a generated folder is kept from the time that someone writes it through Skillward.

Behind a link and in a folder that is not kept, a path that is not listed is unknown, not absent.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from skillward.cache import TICK_NS, stamp_of
from skillward.errors import SkillwardError
from skillward.skills.files import (
    CACHE_FOLDERS,
    CHUNK_BYTES,
    ENVIRONMENT_FILE,
    ENVIRONMENT_FOLDERS,
    GENERATED_FOLDERS,
    LINKED_TEXT,
    SUPPORT_FOLDERS,
    DamagedContentError,
    File,
    Tree,
    is_tool_output,
    list_files,
)

LINKED_FOLDER = "./link"
"""Where a tree holds the skill's folder itself, if that is a link."""
MAX_KEPT_BYTES = 500 * 1024 * 1024
"""Of one version. The smallest files come first."""
_IN_MEMORY_BYTES = 16 * CHUNK_BYTES
_MOST_BEHIND_A_LINK = 200


def read_folder(folder: Path, *, whole: bool = False, also: Iterable[str] = ()) -> Tree:
    """`whole` enters generated folders. `also` names files in them, or behind links."""
    unlisted: dict[str, File] = {}
    files = list_files(folder, whole=whole, unlisted=unlisted)
    if "." in unlisted:
        raise SkillwardError(f"{folder} cannot be read.")
    files |= {p: f for p, f in unlisted.items() if os.path.basename(p) not in CACHE_FOLDERS}
    links = [path for path, file in files.items() if file.is_link and not is_extra(path, files)]
    for path in (*(path for link in links for path in _behind(folder, link)), *also):
        path = f"{path}/target" if path in links else path
        if path not in files and is_extra(path, files):
            with suppress(OSError):
                if (file := File.at(place(folder, path, files))).is_regular:
                    files[path] = file
    if files and folder.is_symlink():
        files[LINKED_FOLDER] = File.at(folder)
    return loaded(files)


def loaded(tree: Tree) -> dict[str, File]:
    """With small files in memory, large ones hashed, and the rest marked as not kept."""
    result, total = dict(tree), 0
    for path, file in sorted(tree.items(), key=lambda item: (item[1].size, item[0])):
        total += file.size if file.is_kept else 0
        try:
            if total > MAX_KEPT_BYTES:
                result[path] = file.unkept()
            elif isinstance(file.source, bytes) or not file.is_kept:
                continue
            elif file.size <= CHUNK_BYTES and total <= _IN_MEMORY_BYTES:
                result[path] = File.of(file.read(), file.mode)
            elif isinstance(file.source, str):
                result[path] = hashed(file)
        except (OSError, DamagedContentError):
            result[path] = file.unkept()
    return result


def hashed(file: File) -> File:
    """A file on disk with its hash as of now, which is remembered while the file stays as it is."""
    status = os.lstat(path := str(file.source))
    is_settled = time.time_ns() - status.st_ctime_ns > TICK_NS
    sha256 = _sha256(path, file.size, stamp_of(status)) if is_settled else file.sha256
    return File(file.mode, file.size, path, sha256)


def place(folder: Path, path: str, tree: Tree) -> Path:
    """Where on disk the entry `path` is."""
    link = link_above(path, tree)
    if link and path == f"{link}/target" and not os.path.isdir(folder / link):
        return Path(os.path.realpath(folder / link))
    return folder / path


def own_files(tree: Tree) -> Tree:
    """The skill as hosts and rules see it, and as `list_files` gives it."""
    own = {p: f for p, f in tree.items() if p == LINKED_TEXT or not is_extra(p, tree)}
    return {p: File.of(b"", f.mode) if f.is_folder else f for p, f in own.items()}


def is_extra(path: str, tree: Tree) -> bool:
    """Whether a path is behind a link or generated, and so not one of the skill's own."""
    return path == LINKED_FOLDER or bool(link_above(path, tree) or generated_root(path, tree))


def is_unknown(path: str, tree: Tree) -> bool:
    """Whether `tree` has nothing to say of a path that it does not list."""
    root = generated_root(path, tree)
    in_unkept = any(p in tree and not tree[p].is_kept for p in (".", *_above(path)))
    return in_unkept or (is_extra(path, tree) and not (root and root in tree))


def is_whole(tree: Tree | None) -> bool:
    """Whether it holds the content of a generated folder."""
    return any(f.is_kept and generated_root(p, tree or {}) == p for p, f in (tree or {}).items())


def tracked(tree: Tree | None) -> list[str]:
    """The files that the next snapshot has to be told of, to list them again."""
    files = tree or {}
    return [
        p for p, f in files.items() if f.is_regular and is_extra(p, files) and is_unknown(p, files)
    ]


def link_above(path: str, tree: Tree) -> str | None:
    return next((p for p in _above(path) if p in tree and tree[p].is_link), None)


def generated_root(path: str, tree: Tree) -> str | None:
    """The generated folder that `path` is, or is in."""
    for folder in (*_above(path), path) if is_tool_output(path) else ():
        name, entry = os.path.basename(folder), tree.get(folder)
        if entry and not entry.is_folder:
            break
        is_environment = (entry and not entry.is_kept) or f"{folder}/{ENVIRONMENT_FILE}" in tree
        if name in GENERATED_FOLDERS or (name in ENVIRONMENT_FOLDERS and is_environment):
            return folder
    return None


def unkept(tree: Tree | None, concerns: Callable[[str], bool] = bool) -> dict[str, str]:
    """Why the content of each such path is not kept."""
    files = tree or {}
    total = sum(file.size for file in files.values() if file.is_kept)

    def why(path: str, file: File) -> str:
        if generated_root(path, files) == path:
            return "it is a generated folder"
        is_large = total + file.size > MAX_KEPT_BYTES
        return "it is over the limit of 500 MB a skill" if is_large else "it cannot be read"

    return {p: why(p, f) for p, f in sorted(files.items()) if not f.is_kept and concerns(p)}


def fitted(folder: Path, wanted: Tree, now: Tree, *, reverting: bool) -> Tree:
    """`wanted` as it can be written where `now` is. What it does not know stays as it is."""
    result = _writable(folder, wanted, now, reverting=reverting)
    for path, file in now.items():
        link, root = link_above(path, now), generated_root(path, now)
        is_left = path in wanted or is_unknown(path, wanted) or (root and not file.is_kept)
        if link:
            is_left = result.get(link) == now[link]
        if is_left and path not in result:
            result = {p: now[p] for p in (".", *_above(path)) if p in now} | result | {path: file}
    return result


def in_place_of_link(link: str, path: str, file: File) -> Tree:
    """The entries that hold a file from behind a link as one of the skill's own."""
    return {link: file} if path == f"{link}/target" else {link: File.of(b"", 0o040755), path: file}


def destination(folder: Path, link: str, file: File) -> str:
    """Where a link leads, or would lead if it were there."""
    at = folder if link == LINKED_FOLDER else folder / link
    return os.path.realpath(at.parent / os.fsdecode(file.read()))


def _writable(folder: Path, wanted: Tree, now: Tree, *, reverting: bool) -> dict[str, File]:
    """`wanted` without what has no content, or would overwrite what `now` has no copy of."""
    result = dict(wanted)
    for path, file in wanted.items():
        link, root = link_above(path, wanted), generated_root(path, now)
        if result.get(path) is not file:  # a link, replaced by what was behind it
            continue
        if not file.is_kept:
            del result[path]
        elif root and root in now and not now[root].is_kept:
            # A live `.git` is never set back. Single files in such a folder are.
            if not file.is_regular or (reverting and wanted.get(root, file).is_kept):
                del result[path]
        elif link and now.get(link) != wanted[link]:  # no snapshot holds what is behind it
            del result[path]
            is_known = wanted[link].is_kept
            if not (is_known and os.path.exists(destination(folder, link, wanted[link]))):
                result |= in_place_of_link(link, path, file)
    return result


def _above(path: str) -> Iterator[str]:
    """The folders that lead to a path, from the top."""
    end = 0
    while (end := path.find("/", end + 1)) > 0:
        yield path[:end]


def _behind(folder: Path, link: str) -> list[str]:
    """What is kept behind a link unasked: a small file, or a small folder of supporting files."""
    real = Path(os.path.realpath(folder / link))
    if real.is_relative_to(os.path.realpath(folder)):
        return []
    found = {f"{link}/target": str(real)} if os.path.isfile(real) else {}
    if not SUPPORT_FOLDERS.isdisjoint(link.split("/")):
        walk = (f"{at}/{name}" for at, _, names in os.walk(real) for name in names)
        files = islice(walk, _MOST_BEHIND_A_LINK + 1)
        found |= {link + file.removeprefix(str(real)): file for file in files}
    with suppress(OSError):
        if len(found) <= _MOST_BEHIND_A_LINK:
            return [path for path, file in found.items() if os.lstat(file).st_size <= CHUNK_BYTES]
    return []


@lru_cache(maxsize=4096)
def _sha256(path: str, size: int, stamp: int) -> bytes:
    return File(0, size, path).sha256
