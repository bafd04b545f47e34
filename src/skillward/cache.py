"""The file stamp, and the cache: small files that may be deleted at any time.

Hooks import this on every event, so it imports next to nothing.
"""

from __future__ import annotations

import marshal
import os
import sys
import time
import zlib
from operator import attrgetter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from _typeshed import StrOrBytesPath, StrPath

TICK_NS = 20_000_000
"""File times advance in ticks, so a second write within one can leave a stamp as it was."""

_marks = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")


def stamp_of(status: os.stat_result) -> int:
    """A number that changes whenever the file does, and sometimes when it did not."""
    return hash(_marks(status))


def stamp(path: StrOrBytesPath) -> int:
    """The stamp of the file at `path`, or 0 if there is none."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return 0


def stamps(paths: Iterable[StrOrBytesPath]) -> list[int]:
    """The `stamp` of each, at little more than the cost of the system calls."""
    found: list[int] = []
    remaining = map(hash, map(_marks, map(os.stat, paths)))
    while True:
        try:
            found += remaining
        except OSError:
            found.append(0)
        else:
            return found


def machine_folder() -> str:
    """Where the caches are that every profile shares."""
    return os.path.join(
        os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "skillward"
    )


class Cache:
    """The latest `size` values of one kind, a file each. Keys and values are of built-in types.

    A cache that cannot be read or written is an empty one. Readers take no lock.
    """

    def __init__(self, folder: StrPath, name: str, size: int) -> None:
        self._folder, self._prefix, self._size = folder, f"{name}-", size

    def file(self, key: object) -> str:
        checksum = zlib.crc32(ascii((sys.version, key)).encode())
        return os.path.join(self._folder, f"{self._prefix}{checksum:08x}")

    def get(self, key: object, version: object = None, seconds: float = float("inf")) -> Any:
        """The value that was put under this key and version within `seconds`, or None."""
        try:
            with open(self.file(key), "rb") as file:
                label, written, value = marshal.loads(file.read())
            current = label == (key, version) and abs(time.time() - written) <= seconds
        except (OSError, EOFError, ValueError, TypeError):
            return None
        return value if current else None

    def put(self, key: object, value: Any, version: object = None) -> None:
        """A new version takes the place of the old one."""
        from contextlib import suppress
        from pathlib import Path

        from skillward.atomic import replace_file

        file, entry = Path(self.file(key)), ((key, version), time.time(), value)
        with suppress(OSError, ValueError):
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            is_new = not file.exists()
            replace_file(file, marshal.dumps(entry), durable=False)  # type: ignore[arg-type]
            if is_new:
                files = file.parent.glob(self._prefix + "[0-9a-f]" * 8)
                for old in sorted(files, key=os.path.getmtime)[: -self._size]:
                    old.unlink()
