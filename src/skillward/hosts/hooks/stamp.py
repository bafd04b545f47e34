"""Tells, without opening the store, that no file has changed since history was brought up to date.

A shell command can change any skill, so each one needs a look at all of them, before and after,
and so does each prompt. The last full look leaves a list of paths and their stamps in the cache.
"""

from __future__ import annotations

import os
import time
from functools import cached_property
from os.path import abspath, realpath

from skillward import __version__
from skillward.cache import TICK_NS, Cache, machine_folder, stamp, stamps
from skillward.hosts.hooks import places, places_file
from skillward.skills.hosts import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from pathlib import Path

    from skillward.workspace import Workspace

_VARIABLES = ("HOME", "HERMES_HOME", "SKILLWARD_HOME", "XDG_DATA_HOME")
_KEPT = 32


class ChangeStamp:
    def __init__(self, host: str, skills: Sequence[str], project: str) -> None:
        self._began, self._project = time.time_ns(), project
        folders = [*map(abspath, skills)] or HOSTS[host].folders(project)
        self._key = [host, folders, *map(os.environ.get, _VARIABLES)]
        self._cache = Cache(machine_folder(), "changes", _KEPT)

    def holds(self, known: Mapping[str, int] | None = None) -> bool:
        """`known` has stamps that were taken a moment ago, and need not be taken again."""
        digest, store, listed = self._saved
        paths = listed.split("\0")
        found = [known.get(path) or stamp(path) for path in paths] if known else stamps(paths)
        return digest == _digest(store, found)

    def reaches(self, start: str) -> bool:
        """Whether a watched path begins like this, with or without its links resolved."""
        return any(f"\0{spell(start)}" in f"\0{self._saved[2]}" for spell in (abspath, realpath))

    def renew(self, workspace: Workspace) -> None:
        """History has been brought up to date since this object was made."""
        if not workspace.cache:
            return
        _list_places(workspace)
        watched = [*dict.fromkeys(map(str, self._watched(workspace)))]
        # `forget` empties the profile's cache, and history then needs a new look.
        (mark := workspace.cache / "looked").open("a").close()
        paths, store = [*watched, str(mark)], str(workspace.store.path)
        digest = _digest(store, stamps(paths))
        # The look may have missed a change that was made while it ran.
        if max(map(_changed_at, watched), default=0) < self._began - TICK_NS:
            self._cache.put(self._key, (digest, store, "\0".join(paths)), __version__)

    @cached_property
    def _saved(self) -> tuple[int | None, str, str]:
        """The digest, the store's path, and the watched paths as one text."""
        return self._cache.get(self._key, __version__) or (None, "", "")

    def _watched(self, workspace: Workspace) -> list[str | os.PathLike[str]]:
        from skillward.history.target import claude_memories, memory_targets
        from skillward.skills.roots import memory_places

        memories = [*memory_targets(workspace.profile), *claude_memories(workspace.roots)]
        return [
            *(root.path for root in workspace.roots),
            *(folder for host in HOSTS.values() for folder in host.folders(self._project)),
            *HOSTS["openclaw"].settings_files(self._project),
            *workspace.profile.config_files,
            *workspace.catalog.watched(),
            *workspace.catalog.loose_files(),
            *(real for _, _, real in workspace.catalog.links()),
            *(target.path for target in memories),
            *(path for place in memory_places(workspace.roots) for path in _holders(*place)),
        ]


def _holders(folder: Path, pattern: str) -> list[Path]:
    """The paths whose stamps change when a new file matches `pattern` in `folder`."""
    first, *inner = pattern.split("/")
    if not inner:
        return [folder if "*" in first else folder / first]
    return [folder, *(child.joinpath(*inner[:-1]) for child in folder.glob(first))]


def _list_places(workspace: Workspace) -> None:
    """Where a file may be kept though no SKILL.md is above it. Other projects' places stay."""
    from contextlib import suppress
    from pathlib import Path

    from skillward.atomic import replace_file

    found = {realpath(root.path) for root in workspace.roots}
    found |= {real for _, _, real in workspace.catalog.links()}
    found |= {place[:-1] for place in places()}
    listed = tuple(place + os.sep for place in sorted(found) if os.path.exists(place))
    if listed != places():
        with suppress(OSError):
            (file := Path(places_file())).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(file, os.fsencode("\0".join(listed)), durable=False)


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0


def _digest(store: str, found: Sequence[int]) -> int:
    """History starts again in a new store."""
    return hash((os.path.exists(store) and os.stat(store).st_ino, *found))
