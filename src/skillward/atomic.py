"""Writes that a reader sees whole or not at all, and the locks that Hermes honours."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

TEMPORARY_PREFIX = ".skillward-tmp-"

Content = bytes | Iterable[bytes]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A free name beside `path`. What is made there takes its place, unless something raises."""
    temporary = path.with_name(TEMPORARY_PREFIX + os.urandom(6).hex())
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_new(path: Path, content: Content, mode: int, *, durable: bool = True) -> None:
    _write(path, os.O_CREAT | os.O_EXCL, content, mode, durable=durable)


def write_in_place(path: Path, content: Content, mode: int) -> None:
    """Not atomic, but the file's other hard links see the new content."""
    _write(path, os.O_TRUNC, content, mode, durable=True)


def replace_file(path: Path, content: Content, mode: int = 0o600, *, durable: bool = True) -> None:
    with replacing(path) as temporary:
        write_new(temporary, content, mode, durable=durable)


def flush(descriptor: int) -> None:
    """Wait until a file or a folder is on the disk. On macOS, `fsync` stops at the disk's cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # network volumes do not have it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def flush_folder(folder: Path) -> None:
    """Make the renames in a folder outlast a power cut, where the system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            flush(descriptor)
        finally:
            os.close(descriptor)


def make_private_folder(folder: Path) -> None:
    """Make a folder that only its owner can read, and that git passes over."""
    if not (ignore := folder / ".gitignore").exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(ignore, b"*\n!/config.yaml\n", durable=False)


@contextmanager
def locked(path: Path, timeout: float) -> Iterator[None]:
    """Hold the `flock` on `path`, which dies with its process. Raises `TimeoutError`."""
    import fcntl  # Windows has none, and must get as far as the message that says so

    path.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + timeout
    with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o644), "rb", 0) as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise TimeoutError(f"Another process holds the lock {path}.") from None
                time.sleep(0.005)
        try:
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # a forked child may still have the file open


def _write(path: Path, flags: int, content: Content, mode: int, *, durable: bool) -> None:
    with open(os.open(path, os.O_WRONLY | flags, 0o600), "wb") as stream:
        stream.writelines([content] if isinstance(content, bytes) else content)
        stream.flush()
        os.fchmod(stream.fileno(), mode & 0o7777)
        if durable:
            flush(stream.fileno())
