"""The skills under some roots, kept on disk so that a new process parses only what changed."""

import gc
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from skillward import __version__
from skillward.cache import Cache
from skillward.errors import UsageError
from skillward.skills.files import SKILL_FILE
from skillward.skills.roots import Root
from skillward.skills.scanner import Node, Scanner, command_files
from skillward.text.display import did_you_mean, excerpt
from skillward.text.names import normal

if TYPE_CHECKING:
    from skillward.skills.skill import Skill

_SAVED_CATALOGS = 16
_FORMAT = (__version__, Node._fields)


class Entry(NamedTuple):
    """What is known of a skill without opening it."""

    name: str
    description: str
    fields: Mapping[str, Any]
    """Its frontmatter."""
    path: str
    """Its folder, or the file of a command."""
    root: Root
    stamp: int
    """Changes whenever one of its files does, and sometimes when none did."""
    flaws: frozenset[str] = frozenset()

    @property
    def folder(self) -> Path:
        return Path(self.path)

    @property
    def file(self) -> str:
        """Where its text is."""
        return self.path if self.root.kind == "commands" else os.path.join(self.path, SKILL_FILE)

    @property
    def folder_name(self) -> str:
        return os.path.basename(self.path)

    @property
    def category(self) -> str:
        return os.path.dirname(self.path[len(str(self.root.path)) + 1 :]).replace(os.sep, "/")

    def load(self) -> "Skill":
        from skillward.skills.skill import Skill

        if self.root.kind == "commands":
            return Skill(self.folder, command_files(self.path))
        return Skill.load(self.folder)


class Catalog:
    def __init__(self, roots: Sequence[Root], cache: Path | None = None) -> None:
        self.roots = list(roots)
        self.generation = 0
        """Goes up each time that `refresh` finds a difference."""
        self._cache = Cache(cache, "catalog", _SAVED_CATALOGS) if cache else None
        self._key = [str(root.path) for root in roots if os.path.isdir(root.path)]
        self._entries: dict[str, Entry] = {}
        self._paths_by_name: dict[str, list[str]] | None = None
        self._lock = threading.RLock()
        self._saved_changes, self._worth_saving = 0, 1

    @cached_property
    def _scanner(self) -> Scanner:
        with _without_collection():
            saved = self._cache.get(self._key, _FORMAT) if self._cache else None
            return Scanner({node[0][0]: Node._make(node) for node in saved or ()})

    @property
    def entries(self) -> list[Entry]:
        """The user's skills, as of the last `refresh`, in the order of their roots."""
        every = self.routable
        if every and any(root.read_only for root in self.roots):
            return [entry for entry in every if entry.root.kind == "skills"]
        return every

    @property
    def routable(self) -> list[Entry]:
        """The entries, with plugins' skills and commands, which are never checked or changed."""
        if not self.generation:
            self.refresh()
        return list(self._entries.values())

    def refresh(self, *, save: bool = True) -> bool:
        """Look at the disk, and say whether anything differs. Saving can wait for a later call."""
        with self._lock:
            changed = self._update(None)
            unsaved = self._scanner.changes - self._saved_changes
            if save and self._cache and unsaved >= self._worth_saving:
                nodes = self._scanner.nodes
                self._cache.put(self._key, list(map(tuple, nodes.values())), _FORMAT)
                self._saved_changes += unsaved
            if save:  # a long-lived process leaves a few changes for the next new one to read
                self._worth_saving = 1 + len(self._entries) // 200
            return changed

    def glance(self, *folders: Path | str) -> bool:
        """A quick `refresh`: it sees skills that came or went, and edits only in these folders."""
        with self._lock:
            return self._update(map(str, folders) if self.generation else None)

    def _update(self, only: Iterable[str] | None, *, anew: bool = False) -> bool:
        scanner, old, before = self._scanner, self._entries, self._scanner.changes
        stale = scanner.stale(only)
        must_walk = anew = anew or not self.generation
        for path in stale & old.keys():
            name, root = old[path].name, old[path].root
            if is_alike := scanner.reread(path, root):
                old[path] = _entry(root, path, scanner.nodes[path])
            must_walk |= not is_alike or old[path].name != name
        if (unread := stale - old.keys()) or must_walk:
            self._paths_by_name = None
            with _without_collection():
                self._entries = {
                    path: entry
                    if (entry := old.get(path))
                    and entry.root is root
                    and entry.stamp == hash(node.stamps)
                    else _entry(root, path, node)
                    for root, path, node in scanner.walk(self.roots, unread)
                }
        changed = anew or scanner.changes != before
        self.generation += changed
        return changed

    def move_to(self, roots: Sequence[Root]) -> None:
        with self._lock:
            self.roots = list(roots)
            self._update(None, anew=True)

    def watched(self) -> dict[str, int]:
        """Paths with their stamps. While those stay as they are, `refresh` finds nothing new."""
        nodes = self._scanner.nodes.values()
        paths = chain.from_iterable([node.watched for node in nodes])
        return dict(zip(paths, chain.from_iterable([node.stamps for node in nodes]), strict=True))

    def links(self) -> Iterator[tuple[Path, str, str]]:
        """Each link of the user's skills: the skill's folder, the link's path, and the real one."""
        entries, nodes = self.entries, self._scanner.nodes
        for entry in entries:
            for link in nodes[entry.path].links if entry.path in nodes else ():
                yield entry.folder, link, os.path.realpath(entry.folder / link)

    def loose_files(self) -> Iterator[Path]:
        """Those in a host's folder of skills that are in no skill, and not hidden."""
        roots = [root for root in self.roots if root.hosts and not root.read_only]
        waiting, nodes = [str(root.path) for root in roots], self._scanner.nodes
        walked = set()
        while waiting:
            node = nodes.get(folder := waiting.pop())
            if node and not node.summary and node.identity not in walked:
                walked.add(node.identity)
                waiting += (child for child in node.children if child[len(folder) + 1] != ".")
                with suppress(OSError), os.scandir(folder) as found:
                    files = (file for file in found if file.is_file(follow_symlinks=False))
                    yield from (Path(file) for file in files if not file.name.startswith("."))

    def misnamed(self) -> Iterator[str]:
        """The files such as `skill.md`, whose folders are no skills for want of the right name."""
        for path, node in self._scanner.nodes.items():
            with suppress(OSError):
                for name in () if node.summary else os.listdir(path):
                    if name.lower() in ("skill.md", "skill.md.txt"):
                        yield os.path.join(path, name)

    def keep_parsed(self) -> None:
        """Let `load` reuse what `refresh` parsed, for a caller that will load all of it."""
        self._scanner.fresh = {}

    def load(self, entry: Entry) -> "Skill":
        return (self._scanner.fresh or {}).pop(entry.path, None) or entry.load()

    def at(self, folder: Path | str) -> Entry | None:
        return self._entries.get(str(folder))

    def named(self, name: str) -> list[Entry]:
        """The entries that have exactly this name, or a folder of this name."""
        with self._lock:
            if self._paths_by_name is None:
                index: dict[str, list[str]] = {}
                for entry in self.entries:
                    index.setdefault(entry.name, []).append(entry.path)
                    if not entry.path.endswith(os.sep + entry.name):
                        index.setdefault(entry.folder_name, []).append(entry.path)
                self._paths_by_name = index
            return [self._entries[path] for path in self._paths_by_name.get(name, ())]

    def find(self, name: str) -> Entry | None:
        """By its name, its folder's name or its category and name; exact spellings first."""
        if found := self.named(name):
            return found[0]
        entries, ending = self.entries, os.sep + name.replace("/", os.sep)
        for entry in entries:
            if name == entry.path or entry.path.endswith(ending):
                return entry
        key = normal(name)
        return next((e for e in entries if key in (normal(e.name), normal(e.folder_name))), None)

    def get(self, name: str) -> Entry:
        if entry := self.find(name):
            return entry
        if any(entry.name == name for entry in self.routable):
            raise UsageError(
                f"'{excerpt(name)}' is a command or a plugin's skill: it is only routed."
            )
        hint = did_you_mean(name, (entry.name for entry in self.entries))
        raise UsageError(f"No skill is called '{excerpt(name)}'.{hint}")


def _entry(root: Root, path: str, node: Node) -> Entry:
    assert node.summary
    name, description, fields, flaws, lead = node.summary
    if root.kind == "commands":
        name = ":".join(Path(path).relative_to(root.path).with_suffix("").parts)
    elif root.prefix and "claude-code" in root.hosts:
        name = os.path.basename(path)
    if lead and "claude-code" in root.hosts and not root.prefix:
        description = lead
    return Entry(root.prefix + name, description, fields, path, root, hash(node.stamps), flaws)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Looking for cycles among thousands of new tuples takes longer than making them."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
