"""Walks folders for skills as Hermes does, and on later walks reads only what changed.

A walk in which nothing changed lists no folder and opens no file. It asks for the status of each
path that it knows, and a new file shows in the status of the folder that holds it.
"""

import os
import time
from collections.abc import Container, Iterator, Mapping, Sequence
from operator import attrgetter, eq
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from skillward.skills.files import (
    IGNORED_FOLDERS,
    LINKED_TEXT,
    SKILL_FILE,
    SUPPORT_FOLDERS,
    list_files,
)

if TYPE_CHECKING:
    from skillward.skills.skill import Skill

# File times advance in ticks, so a second write within one tick could leave them as they were.
_TICK_NS = 20_000_000
_mark = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")


class Node(NamedTuple):
    """What one folder held when it was last read."""

    stamp: int
    watched: Sequence[str]
    """The paths inside it whose status goes into `stamp`."""
    children: Sequence[str]
    """The folders to walk next."""
    summary: tuple[str, str, Mapping[str, Any]] | None
    """The name, description and frontmatter, if the folder is a skill."""


class Scanner:
    def __init__(self, nodes: dict[str, Node]) -> None:
        self.nodes = nodes
        self.fresh: dict[str, Skill] | None = None
        """Set to a dictionary to be handed the skills that a walk had to parse."""
        self.changed = False
        self._statuses: dict[str, os.stat_result] = {}
        self._marks: dict[str, object] = {}
        self._absent: list[str] = []
        self._unsure = False  # the walk passed over a folder, or read one that had just changed
        self._marked_roots: Sequence[str] | None = None
        """The roots of the last walk, if its marks vouch for all that it found."""

    def is_current(self, roots: Sequence[str]) -> bool:
        """Whether a walk would surely find nothing new. It costs only the system calls."""
        if roots != self._marked_roots or any(map(os.path.exists, self._absent)):
            return False
        try:
            return all(map(eq, map(_mark, map(os.stat, self._marks)), self._marks.values()))
        except OSError:
            return False

    def walk(
        self, roots: Sequence[str], only: Container[str] | None = None
    ) -> Iterator[tuple[int, str, Node]]:
        """Each skill once, with the number of its root. Links are followed, and loops end.

        With `only`, any other skill that an earlier walk saw is taken to be as it was.
        """
        known, nodes, seen = self.nodes, {}, set()
        self.changed, self._marked_roots = False, None
        self._marks, self._absent, self._unsure = {}, [], only is not None
        for number, root in enumerate(roots):
            waiting = [root]
            while waiting:
                folder = waiting.pop()
                node = known.get(folder)
                trusted = only is not None and folder not in only and node and node.summary
                status = self._statuses.get(folder) if trusted else None
                if not (status := status or self._status(folder)):
                    continue
                self._statuses[folder] = status
                if (identity := (status.st_dev, status.st_ino)) in seen:
                    continue
                seen.add(identity)
                if not node or not (
                    trusted or node.stamp == self._stamp(folder, status, node.watched)[0]
                ):
                    node, self.changed = self._read(folder, status), True
                nodes[folder] = node
                if node.summary is not None:
                    yield number, folder, node
                if node.children:
                    waiting += [f"{folder}/{child}" for child in reversed(node.children)]
        self.changed |= len(nodes) != len(known)
        self.nodes, self._marked_roots = nodes, None if self._unsure else list(roots)

    def _read(self, folder: str, status: os.stat_result) -> Node:
        began = time.time_ns()
        files = list_files(folder) if os.path.lexists(f"{folder}/{SKILL_FILE}") else {}
        watched = [path for path in files if path not in (".", LINKED_TEXT)]
        stamp, newest = self._stamp(folder, status, watched)
        if began - _TICK_NS < newest <= time.time_ns():
            stamp, self._unsure = began, True  # matches nothing, so the next walk looks again
        if SKILL_FILE not in files or files[SKILL_FILE].is_folder:
            return Node(stamp, watched, _subfolders(folder, ""), None)

        from skillward.skills.skill import Skill

        skill = Skill(Path(folder), files)
        if self.fresh is not None:
            self.fresh[folder] = skill
        children = [
            child
            for path, file in files.items()
            if file.is_folder and SUPPORT_FOLDERS.isdisjoint(path.split("/"))
            for child in _subfolders(folder, "" if path == "." else f"{path}/")
            if child not in files or (files[child].is_link and child not in SUPPORT_FOLDERS)
        ]
        summary = (skill.name, skill.description, skill.frontmatter.data)
        return Node(stamp, watched, children, summary)

    def _stamp(self, folder: str, own: os.stat_result, watched: Sequence[str]) -> tuple[int, int]:
        """A number that changes when any of these paths does, and the time of the last change."""
        newest = own.st_ctime_ns
        stamp = hash((newest, own.st_ino))
        for path in watched:
            if not (status := self._status(f"{folder}/{path}")):
                stamp = hash((stamp, 0))
                continue
            changed = status.st_ctime_ns
            stamp = hash((stamp, changed, status.st_mtime_ns, status.st_size))
            if changed > newest:
                newest = changed
        return stamp, newest

    def _status(self, path: str) -> os.stat_result | None:
        try:
            status = os.stat(path)
        except OSError:
            self._absent.append(path)
            return None
        self._marks[path] = _mark(status)
        return status


def _subfolders(folder: str, prefix: str) -> list[str]:
    """By name, links last: a skill that is reached both ways is listed under its real path."""
    try:
        with os.scandir(f"{folder}/{prefix}") as entries:
            found = [
                (entry.is_symlink(), prefix + entry.name)
                for entry in entries
                if entry.name not in IGNORED_FOLDERS and (entry.is_symlink() or entry.is_dir())
            ]
    except OSError:
        return []
    return [name for _, name in sorted(found)]
