"""Knows that nothing has changed since history was last brought up to date, without opening it.

A shell command can change any skill, so each one costs a look at all of them, before and after.
The last full look leaves a list of paths, and a digest of their status. While that holds, there is
nothing to keep and nothing to record.
"""

from __future__ import annotations

import os
import time
import zlib

from skillward import __version__
from skillward.hosts.hooks.folders import own_folders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from skillward.workspace import Workspace

_PLACES = ("HOME", "HERMES_HOME", "SKILLWARD_HOME", "XDG_DATA_HOME")
_TICK_NS = 20_000_000  # file times advance in ticks
_KEPT = 32


class Stillness:
    def __init__(self, host: str, skills: Sequence[str], cwd: str) -> None:
        self._began = time.time_ns()
        folders = [*map(os.path.abspath, skills)] or own_folders(host, cwd)
        self._key = ascii([__version__, folders, *map(os.environ.get, _PLACES)]).encode()
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self._file = f"{cache}/skillward/quiet-{zlib.crc32(self._key):08x}"

    def holds(self) -> bool:
        try:
            with open(self._file, "rb") as file:
                key, digest, store, mark, *paths = file.read().split(b"\0")
            return key == self._key and digest == _digest(store, mark, _times(paths))
        except (OSError, ValueError):
            return False

    def note(self, library: Workspace) -> None:
        """History has been brought up to date since this object was made."""
        from contextlib import suppress
        from pathlib import Path

        from skillward.atomic import replace_file

        places = [*(root.path for root in library.roots), *library.profile.config_files]
        watched = dict.fromkeys([*map(str, places), *library.catalog.watched_paths()])
        paths = [*map(os.fsencode, watched)]
        times = _times(paths)
        if max(times, default=0) > self._began - _TICK_NS:
            return  # the look may have missed that change
        file = Path(self._file)
        with suppress(OSError):  # only a cache
            (mark := library.profile.cache / "quiet").open("a").close()
            own = os.fsencode(str(library.store.path)), os.fsencode(mark)
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            content = b"\0".join([self._key, _digest(*own, times), *own, *paths])
            replace_file(file, content, durable=False)
            for old in sorted(file.parent.glob("quiet-*"), key=os.path.getmtime)[:-_KEPT]:
                old.unlink()


def _times(paths: Sequence[bytes]) -> list[int]:
    times = []
    for path in paths:
        try:
            times.append(os.stat(path).st_ctime_ns)
        except OSError:
            times.append(0)
    return times


def _digest(store: bytes, mark: bytes, times: Sequence[int]) -> bytes:
    """History starts again in a new store, and after `forget`, which removes the mark."""
    return b"%d" % hash((os.stat(store).st_ino, os.stat(mark).st_ctime_ns, *times))
