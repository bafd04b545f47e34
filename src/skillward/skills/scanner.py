"""Walks folders for skills, and on later walks reads only what changed.

A look at an unchanged library lists no folder and opens no file. It asks for the status of each
path that it knows, and a new file shows in the status of the folder that holds it.
"""

import os
import stat
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress
from operator import ne
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from skillward.cache import TICK_NS, stamp_of, stamps
from skillward.skills.files import (
    IGNORED_FOLDERS,
    LINKED_TEXT,
    SKILL_FILE,
    SUPPORT_FOLDERS,
    File,
    Tree,
    list_files,
)
from skillward.skills.roots import Root

if TYPE_CHECKING:
    from skillward.skills.skill import Skill

_UNSEARCHED = IGNORED_FOLDERS | {".curator_backups", ".locks"}

Summary = tuple[str, str, Mapping[str, Any], frozenset[str], str]
"""The name, description, frontmatter and flaws, and the first line if there is no description."""


class Node(NamedTuple):
    """What one folder, or one command's file, held when it was last read."""

    watched: Sequence[str]
    """Its own path, then those inside it."""
    stamps: Sequence[int]
    identity: tuple[int, int] | None
    """The same for every path that leads to it. None if it does not exist."""
    children: Sequence[str]
    """The paths to walk next, last first."""
    summary: Summary | None
    links: Sequence[str] = ()
    """Those of a skill's paths that are links to files or supporting folders; `.` is its own."""


class Scanner:
    def __init__(self, nodes: dict[str, Node]) -> None:
        self.nodes = nodes
        self.fresh: dict[str, Skill] | None = None
        """Set to a dictionary to be handed the skills that a walk had to parse."""
        self.changes = 0
        """How many nodes it has read or dropped so far."""

    def stale(self, only: Iterable[str] | None = None) -> set[str]:
        """The paths that may have changed. With `only`, other skills are taken to be the same."""
        nodes = self.nodes
        if only is not None:
            asked = set(only)
            nodes = {p: node for p, node in nodes.items() if not node.summary or p in asked}
        watched = list(chain.from_iterable([node.watched for node in nodes.values()]))
        before = chain.from_iterable([node.stamps for node in nodes.values()])
        moved = set(compress(watched, map(ne, stamps(watched), before)))
        if not moved:
            return moved
        return {path for path, node in nodes.items() if not moved.isdisjoint(node.watched)}

    def reread(self, path: str, root: Root) -> bool:
        """Read one skill again. False if it is gone or leads elsewhere, which takes a walk."""
        old, new = self.nodes[path], self._read(path, commands=root.kind == "commands")
        self.nodes[path], self.changes = new, self.changes + 1
        return bool(new.summary) and (new.identity, new.children) == (old.identity, old.children)

    def walk(self, roots: Sequence[Root], stale: set[str]) -> Iterator[tuple[Root, str, Node]]:
        """Each skill once, with its root. Links are followed, and loops end."""
        known, nodes, read = self.nodes, dict[str, Node](), 0
        seen: set[tuple[int, int] | None] = {None}
        for root in roots:
            waiting = [str(root.path)]
            while waiting:
                if (path := waiting.pop()) in nodes:
                    continue
                if (node := known.get(path)) is None or path in stale:
                    node = self._read(path, commands=root.kind == "commands")
                    read += bool(node.identity or path in known)
                nodes[path] = node
                if node.identity not in seen:
                    seen.add(node.identity)
                    waiting += node.children
                    if node.summary:
                        yield root, path, node
        dropped = sum(bool(known[path].identity) for path in known.keys() - nodes.keys())
        self.nodes, self.changes = nodes, self.changes + read + dropped

    def _read(self, path: str, *, commands: bool) -> Node:
        began = time.time_ns()
        if not (own := _status(path)):
            return Node((path,), (0,), None, (), None)
        is_skill = not commands and os.path.lexists(os.path.join(path, SKILL_FILE))
        files = list_files(path) if is_skill else {}
        inside = [_joined(path, name) for name in files if name not in (".", LINKED_TEXT)]
        statuses = [own, *map(_status, inside)]
        marks = [stamp_of(status) if status else 0 for status in statuses]
        if began - TICK_NS < max(s.st_ctime_ns for s in statuses if s) <= time.time_ns():
            marks[0] = began  # matches nothing, so the next walk looks again
        summary = None
        if commands and stat.S_ISREG(own.st_mode) and path.endswith(".md"):
            summary, children = self._summary(path, command_files(path)), []
        elif SKILL_FILE in files and not files[SKILL_FILE].is_folder:
            summary, children = self._summary(path, files), _beside_files(path, files)
        else:
            children = _subfolders(path, "", commands=commands)
        paths = [_joined(path, child) for child in reversed(children)]
        links = [name for name, file in files.items() if file.is_link and _is_part(path, name)]
        links += ["."] if is_skill and os.path.islink(path) else []
        identity = (own.st_dev, own.st_ino)
        return Node((path, *inside), tuple(marks), identity, paths, summary, tuple(links))

    def _summary(self, path: str, files: Tree) -> Summary:
        from skillward.skills.flaws import flaws_of, leniently
        from skillward.skills.skill import Skill

        skill = Skill(Path(path), files)
        if self.fresh is not None:
            self.fresh[path] = skill
        read = leniently(skill)
        lead = "" if read.description else read.body.strip().partition("\n")[0].lstrip("# ")[:100]
        return read.name, read.description, read.frontmatter.data, flaws_of(skill), lead


def command_files(path: str) -> Tree:
    """A command's one file, as the files of a skill."""
    return {SKILL_FILE: File.at(os.path.realpath(path))} if os.path.isfile(path) else {}


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def _joined(folder: str, relative: str) -> str:
    return os.path.join(folder, relative.replace("/", os.sep))


def _is_part(folder: str, link: str) -> bool:
    return not SUPPORT_FOLDERS.isdisjoint(link.split("/")) or os.path.isfile(_joined(folder, link))


def _beside_files(folder: str, files: Tree) -> list[str]:
    """The folders in a skill that are no part of it: other skills, and links to folders."""
    return [
        child
        for path, file in files.items()
        if file.is_folder and SUPPORT_FOLDERS.isdisjoint(path.split("/"))
        for child in _subfolders(folder, "" if path == "." else f"{path}/")
        if child not in files or (files[child].is_link and child not in SUPPORT_FOLDERS)
    ]


def _subfolders(folder: str, prefix: str, *, commands: bool = False) -> list[str]:
    """By name, links last: a skill that is reached both ways is listed under its real path."""
    try:
        with os.scandir(_joined(folder, prefix)) as entries:
            found = [
                (entry.is_symlink(), prefix + entry.name)
                for entry in entries
                if entry.name not in _UNSEARCHED
                and (commands or entry.is_symlink() or entry.is_dir())
            ]
    except OSError:
        return []
    return [name for _, name in sorted(found)]
