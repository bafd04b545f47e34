"""Writes that a reader sees whole or not at all, and the locks that Hermes honours."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from pathlib import Path

TEMPORARY_PREFIX = ".skillward-tmp-"


def temporary_beside(path: Path) -> Path:
    return path.with_name(TEMPORARY_PREFIX + os.urandom(6).hex())


def write_new(path: Path, content: bytes, mode: int, *, durable: bool = True) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
        stream.write(content)
        stream.flush()
        if durable:
            os.fsync(stream.fileno())
    path.chmod(mode & 0o7777)


def replace_file(path: Path, content: bytes, mode: int = 0o600, *, durable: bool = True) -> None:
    temporary = temporary_beside(path)
    try:
        write_new(temporary, content, mode, durable=durable)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def locked(path: Path, timeout: float) -> AbstractContextManager[object]:
    """Hold the `flock` on `path`, which dies with its process. Raises `TimeoutError`."""
    from filelock import FileLock

    return FileLock(path, timeout=timeout).acquire(poll_interval=0.005)
