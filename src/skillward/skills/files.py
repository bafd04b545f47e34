"""The files of a skill, on disk or in memory: one type for checks, the gate and history."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

SKILL_FILE = "SKILL.md"
LINKED_TEXT = "SKILL.md/target"
"""Where a tree holds the text of a SKILL.md that is a link. No real file can have this path."""

MAX_KEPT_BYTES = 50 * 1024 * 1024
"""A larger file is not hashed or kept in history."""

# Both lists are Hermes's own.
IGNORED_FOLDERS = frozenset(
    {".git", ".github", ".hub", ".archive", ".venv", "venv", "node_modules", "site-packages"}
    | {"__pycache__", ".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
)
SUPPORT_FOLDERS = frozenset({"references", "templates", "assets", "scripts"})


class File(NamedTuple):
    """A regular file, a folder or a symbolic link. The content of a link is its target."""

    mode: int
    size: int
    source: str | bytes
    """The path to read, or the content itself."""

    @classmethod
    def of(cls, content: bytes, mode: int = stat.S_IFREG | 0o644) -> "File":
        return cls(mode, len(content), content)

    @classmethod
    def at(cls, path: str | Path) -> "File":
        status = os.lstat(path)
        if stat.S_ISDIR(status.st_mode):
            return cls.of(b"", status.st_mode)
        if stat.S_ISLNK(status.st_mode):
            return cls.of(os.readlink(os.fsencode(path)), status.st_mode)
        return cls(status.st_mode, status.st_size, os.fspath(path))

    @property
    def is_regular(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    def read(self) -> bytes:
        if isinstance(self.source, bytes):
            return self.source
        if not self.size:
            return b""
        with open(self.source, "rb", buffering=0) as stream:
            return stream.read()


Tree = Mapping[str, File]
"""Files by their path from the skill's folder, with forward slashes."""


def list_files(folder: str | Path, *, whole: bool = False) -> dict[str, File]:
    """What belongs to the skill in `folder`. Links are not followed, and nothing is opened.

    A skill nested in this one is a skill of its own. Tool output such as `node_modules` and
    `.git` is listed only with `whole`, which also refuses to pass over an unreadable folder.
    """
    if not os.path.isdir(folder):
        return {}
    files = {".": File.at(f"{folder}/.")}
    waiting = [("", os.fspath(folder))]
    while waiting:
        prefix, current = waiting.pop()
        for name in _names(current, whole):
            path = f"{current}/{name}"
            try:
                file = File.at(path)
            except FileNotFoundError:  # a temporary file, renamed since the listing
                continue
            if file.is_folder and not _left_out(prefix + name, path, whole):
                files[prefix + name] = file
                waiting.append((f"{prefix}{name}/", path))
            elif file.is_regular or file.is_link:
                files[prefix + name] = file
    if SKILL_FILE in files and files[SKILL_FILE].is_link:  # as dotfile managers make them
        target = os.path.realpath(f"{folder}/{SKILL_FILE}")
        if os.path.isfile(target):
            files[LINKED_TEXT] = File.at(target)
    return files


def tree_digest(tree: Tree) -> str:
    """The hash of a skill's content: every path, mode and byte."""
    import hashlib

    digest = hashlib.sha256()
    for path, file in sorted(tree.items()):
        try:
            content = b"%d" % file.size if file.size > MAX_KEPT_BYTES else file.read()
        except OSError:
            content = b"unreadable"
        digest.update(b"%s\0%o\0%d\0" % (os.fsencode(path), file.mode, len(content)))
        digest.update(content)
    return digest.hexdigest()


def is_tool_output(path: str) -> bool:
    return not IGNORED_FOLDERS.isdisjoint(path.split("/"))


def _names(folder: str, strict: bool) -> list[str]:
    try:
        return os.listdir(os.path.join(folder, "."))  # the dot fails on a folder we cannot enter
    except OSError:
        if strict:
            raise
        return []


def _left_out(relative: str, path: str, whole: bool) -> bool:
    if is_tool_output(relative):
        return not whole
    return SUPPORT_FOLDERS.isdisjoint(relative.split("/")) and os.path.lexists(
        f"{path}/{SKILL_FILE}"
    )
