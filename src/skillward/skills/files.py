"""The files of a skill, on disk or in memory: one type for checks, the gate and history."""

import errno
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from skillward.errors import SkillwardError

SKILL_FILE = "SKILL.md"
LINKED_TEXT = "SKILL.md/target"
"""Where a tree holds the text of a SKILL.md that is a link. No real file can have this path."""

CHUNK_BYTES = 1024 * 1024
"""A larger file is read, hashed and stored in pieces of this size."""
MAX_DIGESTED_BYTES = 50 * 1024 * 1024
"""Of a larger file, only the size goes into a skill's digest."""

# Both lists are Hermes's own.
IGNORED_FOLDERS = frozenset(
    {".git", ".github", ".hub", ".archive", ".venv", "venv", "node_modules", "site-packages"}
    | {"__pycache__", ".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
)
SUPPORT_FOLDERS = frozenset({"references", "templates", "assets", "scripts"})

CACHE_FOLDERS = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"})
GENERATED_FOLDERS = CACHE_FOLDERS | {".git", "node_modules", "site-packages", ".tox", ".nox"}
ENVIRONMENT_FOLDERS = frozenset({"venv", ".venv"})
"""These are generated only if they hold `ENVIRONMENT_FILE`."""
ENVIRONMENT_FILE = "pyvenv.cfg"


class DamagedContentError(SkillwardError):
    """The stored copy of one file cannot be read."""


class File:
    """A regular file, a folder or a symbolic link. The content of a link is its target.

    `source` is the content, the path to read, or a function that streams it. It is None for a
    path that a version lists without its content. Files are equal if mode and content are.
    """

    __slots__ = ("_sha256", "mode", "size", "source")

    def __init__(
        self,
        mode: int,
        size: int,
        source: bytes | str | Callable[[], Iterator[bytes]] | None,
        sha256: bytes | None = None,
    ) -> None:
        self.mode, self.size, self.source, self._sha256 = mode, size, source, sha256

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

    @property
    def is_kept(self) -> bool:
        return self.source is not None

    @property
    def sha256(self) -> bytes:
        """Of the content when this was first asked for; empty if it is not kept."""
        if self._sha256 is None:
            import hashlib

            digest = hashlib.sha256()
            for chunk in self.chunks() if self.is_kept else ():
                digest.update(chunk)
            self._sha256 = digest.digest() if self.is_kept else b""
        return self._sha256

    def unkept(self) -> "File":
        return File(self.mode, self.size, None)

    def checked(self) -> "File":
        """Not kept, if its copy in the store is damaged."""
        try:
            for _ in self.chunks() if callable(self.source) else ():
                pass
        except DamagedContentError:
            return self.unkept()
        return self

    def with_mode(self, mode: int) -> "File":
        return File(mode, self.size, self.source, self._sha256)

    def read(self) -> bytes:
        return self.source if isinstance(self.source, bytes) else b"".join(self.chunks())

    def chunks(self) -> Iterator[bytes]:
        if self.source is None:
            raise OSError(errno.EACCES, "its content could not be kept")
        if isinstance(self.source, bytes):
            yield from (self.source[n : n + CHUNK_BYTES] for n in range(0, self.size, CHUNK_BYTES))
        elif not isinstance(self.source, str):
            yield from self.source()
        elif self.size:
            with open(self.source, "rb", buffering=0) as stream:
                while chunk := stream.read(min(self.size + 1, CHUNK_BYTES)):
                    yield chunk

    def has_content_of(self, other: "File") -> bool:
        if self.size != other.size:
            return False
        if isinstance(self.source, bytes) and isinstance(other.source, bytes):
            return self.source == other.source
        return self.sha256 == other.sha256

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, File) or self.mode != other.mode:
            return False
        same_path = isinstance(self.source, str) and self.source == other.source
        if same_path and self._sha256 is None and other._sha256 is None:
            return self.size == other.size
        return self.has_content_of(other)

    def __hash__(self) -> int:
        return hash((self.mode, self.size))

    def __repr__(self) -> str:
        return f"File({self.mode:#o}, {self.size}, {self.source!r:.80})"


Tree = Mapping[str, File]
"""Files by their path from the skill's folder, with forward slashes."""


def list_files(
    folder: str | Path,
    *,
    whole: bool = False,
    unlisted: dict[str, File] | None = None,
    nested: list[str] | None = None,
) -> dict[str, File]:
    """What belongs to the skill in `folder`. Links are not followed, and nothing is opened.

    A skill nested in this one is a skill of its own, and is added to `nested`. Generated folders,
    such as `node_modules` and `.git`, are entered only with `whole`. They, and folders that cannot
    be read, are added to `unlisted`.
    """
    if not os.path.isdir(folder):
        return {}
    files, unlisted = {".": File.at(f"{folder}/.")}, {} if unlisted is None else unlisted
    waiting = [("", os.fspath(folder))]
    while waiting:
        prefix, current = waiting.pop()
        try:
            names = os.listdir(f"{current}/.")  # the dot fails on a folder that we cannot enter
        except OSError:
            unlisted[prefix[:-1] or "."] = files[prefix[:-1] or "."].unkept()
            continue
        for name in names:
            path = f"{current}/{name}"
            try:
                file = File.at(path)
            except FileNotFoundError:  # a temporary file, renamed since the listing
                continue
            if file.is_regular or file.is_link:
                files[prefix + name] = file
            elif file.is_folder and not whole and _is_generated(name, path):
                unlisted[prefix + name] = file.unkept()
            elif file.is_folder and not _is_a_skill(prefix + name, path):
                files[prefix + name] = file
                waiting.append((f"{prefix}{name}/", path))
            elif file.is_folder and nested is not None:
                nested.append(prefix + name)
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
        start, head = digest.copy(), b"%s\0%o\0" % (os.fsencode(path), file.mode)
        listed = File.of(b"%d" % file.size) if file.size > MAX_DIGESTED_BYTES else file
        try:
            digest.update(head + b"%d\0" % listed.size)
            for chunk in listed.chunks():
                digest.update(chunk)
        except (OSError, DamagedContentError):
            digest = start
            digest.update(head + b"10\0unreadable")
    return digest.hexdigest()


def is_tool_output(path: str) -> bool:
    """Whether a path leads through a folder in which hosts look for no skill."""
    return not IGNORED_FOLDERS.isdisjoint(path.split("/"))


def _is_generated(name: str, path: str) -> bool:
    is_environment = name in ENVIRONMENT_FOLDERS and os.path.exists(f"{path}/{ENVIRONMENT_FILE}")
    return is_environment or name in GENERATED_FOLDERS


def _is_a_skill(relative: str, path: str) -> bool:
    is_searched = SUPPORT_FOLDERS.isdisjoint(relative.split("/")) and not is_tool_output(relative)
    return is_searched and os.path.lexists(f"{path}/{SKILL_FILE}")
