"""Walks folders for skills, and on later walks reads only what changed."""

import os
import stat
import time
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillward.cache import TICK_NS, stamp_of
from skillward.skills.catalog import Entry
from skillward.skills.files import (
    IGNORED_FOLDERS,
    LINKED_TEXT,
    SKILL_FILE,
    SUPPORT_FOLDERS,
    Tree,
    list_files,
)
from skillward.skills.roots import Root

if TYPE_CHECKING:
    from skillward.skills.skill import Skill

_UNSEARCHED = IGNORED_FOLDERS | {".curator_backups", ".locks"}

Watched = tuple[list[str], list[int]]
"""Paths, and the stamp of each."""


class Node(NamedTuple):
    """What one folder, or one command's file, held when it was last read."""

    watched: Sequence[str]
    """Its own path, then those inside it."""
    stamps: Sequence[int]
    identity: tuple[int, int] | None
    """The same for every path that leads to it. None if it does not exist."""
    children: Sequence[str]
    """The paths to walk next, last first."""
    is_skill: bool
    links: Sequence[str] = ()
    """Those of a skill's paths that are links to files or supporting folders; `.` is its own."""


class Scanner:
    def __init__(self, nodes: dict[str, Node], on_parsed: Callable[["Skill"], None]) -> None:
        self.nodes, self._on_parsed = nodes, on_parsed

    def watched(self, only: Collection[str] | None = None) -> Watched:
        """With `only`, without what is in other skills."""
        nodes = [n for p, n in self.nodes.items() if only is None or not n.is_skill or p in only]
        paths = chain.from_iterable([node.watched for node in nodes])
        return list(paths), list(chain.from_iterable([node.stamps for node in nodes]))

    def holding(self, paths: set[str]) -> set[str]:
        """The nodes that watch any of these."""
        return {path for path, node in self.nodes.items() if not paths.isdisjoint(node.watched)}

    def reread(self, path: str, entries: dict[str, Entry]) -> bool:
        """Renew one skill's entry. False if its name or its place differs, which takes a walk."""
        if not (old := entries.get(path)):
            return False
        before, (node, entry) = self.nodes[path], self._read(path, old.root)
        is_in_place = (node.identity, node.children) == (before.identity, before.children)
        if not (entry and entry.name == old.name and is_in_place):
            return False
        self.nodes[path], entries[path] = node, entry
        return True

    def walk(
        self, roots: Sequence[Root], stale: set[str], known: dict[str, Entry]
    ) -> dict[str, Entry]:
        """Each skill once, by its path. Links are followed, and loops end."""
        nodes, entries = dict[str, Node](), dict[str, Entry]()
        seen: set[tuple[int, int] | None] = {None}
        for root in roots:
            waiting = [str(root.path)]
            while waiting:
                if (path := waiting.pop()) in nodes:
                    continue
                node, entry = self.nodes.get(path), _under(root, known.get(path))
                lacks_entry = node and node.is_skill and not entry and node.identity not in seen
                if node is None or path in stale or lacks_entry:
                    node, entry = self._read(path, root)
                nodes[path] = node
                if node.identity not in seen:
                    seen.add(node.identity)
                    waiting += node.children
                    if entry:
                        entries[path] = entry
        self.nodes = nodes
        return entries

    def _read(self, path: str, root: Root) -> tuple[Node, Entry | None]:
        began, commands = time.time_ns(), root.kind == "commands"
        if not (own := _status(path)):
            return Node((path,), (0,), None, (), False), None
        is_skill, nested = not commands and os.path.lexists(f"{path}/{SKILL_FILE}"), list[str]()
        files = list_files(path, nested=nested) if is_skill else {}
        inside = [_joined(path, name) for name in files if name not in (".", LINKED_TEXT)]
        statuses = [own, *map(_status, inside)]
        marks = [stamp_of(status) if status else 0 for status in statuses]
        if began - TICK_NS < max(s.st_ctime_ns for s in statuses if s) <= time.time_ns():
            marks[0] = began  # matches nothing, so the next walk looks again
        if commands and stat.S_ISREG(own.st_mode) and path.endswith(".md"):
            entry, children = self._entry(path, root, None, hash(tuple(marks))), []
        elif SKILL_FILE in files and not files[SKILL_FILE].is_folder:
            entry = self._entry(path, root, files, hash(tuple(marks)))
            children = [*sorted(nested), *_links_to_follow(files)]
        else:
            entry, children = None, _subfolders(path, with_files=commands)
        paths = [_joined(path, child) for child in reversed(children)]
        links = [name for name, file in files.items() if file.is_link and _is_part(path, name)]
        links += ["."] if files and os.path.islink(path) else []
        identity = (own.st_dev, own.st_ino)
        return Node((path, *inside), marks, identity, paths, bool(entry), links), entry

    def _entry(self, path: str, root: Root, files: Tree | None, stamp: int) -> Entry:
        """A command has no `files`."""
        from skillward.skills.flaws import flaws_of, leniently
        from skillward.skills.skill import Skill

        skill = Skill(Path(path), files) if files else Skill.load_command(Path(path))
        self._on_parsed(skill)
        read, (kind, prefix, in_claude_code) = leniently(skill), root.naming
        name, description = read.name, read.description
        if kind == "commands":
            name = ":".join(Path(path).relative_to(root.path).with_suffix("").parts)
        elif prefix and in_claude_code:
            name = os.path.basename(path)
        if not description and in_claude_code and not prefix:
            description = read.body.strip().partition("\n")[0].lstrip("# ")[:100]
        fields = read.frontmatter.data
        return Entry(prefix + name, description, fields, path, root, stamp, flaws_of(skill))


def _under(root: Root, entry: Entry | None) -> Entry | None:
    """A known entry as one of this root, unless that gives it another name."""
    if entry is None or entry.root is root:
        return entry
    is_alike = (entry.root.path, entry.root.naming) == (root.path, root.naming)
    return entry._replace(root=root) if is_alike else None


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def _joined(folder: str, relative: str) -> str:
    return folder.removesuffix(os.sep) + os.sep + relative.replace("/", os.sep)


def _is_part(folder: str, link: str) -> bool:
    return not SUPPORT_FOLDERS.isdisjoint(link.split("/")) or os.path.isfile(_joined(folder, link))


def _links_to_follow(files: Tree) -> list[str]:
    """Those in a skill that may lead to other skills."""
    links = (path.split("/") for path, file in files.items() if file.is_link)
    return sorted(
        "/".join(parts)
        for parts in links
        if SUPPORT_FOLDERS.isdisjoint(parts[:-1] or parts) and parts[-1] not in _UNSEARCHED
    )


def _subfolders(folder: str, *, with_files: bool) -> list[str]:
    """By name, links last: a skill that is reached both ways is listed under its real path."""
    try:
        with os.scandir(folder) as entries:
            found = [
                (entry.is_symlink(), entry.name)
                for entry in entries
                if entry.name not in _UNSEARCHED
                and (with_files or entry.is_symlink() or entry.is_dir())
            ]
    except OSError:
        return []
    return [name for _, name in sorted(found)]
