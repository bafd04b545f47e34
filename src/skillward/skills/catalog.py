"""The skills under some roots, kept on disk so that a new process reads only what changed.

A look at an unchanged library lists no folder and opens no file. It asks for the status of each
path that it knows, and a new file shows in the status of the folder that holds it.
"""

import gc
import marshal
import os
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from skillward import __version__
from skillward.cache import Cache, stamps
from skillward.errors import UsageError
from skillward.skills.files import SKILL_FILE
from skillward.skills.roots import Root
from skillward.text.display import did_you_mean, excerpt
from skillward.text.names import normal

if TYPE_CHECKING:
    from skillward.skills.scanner import Scanner, Watched
    from skillward.skills.skill import Skill

_SAVED_CATALOGS = 16
_FORMAT = (__version__, 2)  # raise the number when `Entry` or the scanner's `Node` changes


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

        is_command = self.root.kind == "commands"
        return Skill.load_command(self.folder) if is_command else Skill.load(self.folder)


class Catalog:
    def __init__(self, roots: Sequence[Root], cache: Path | None = None) -> None:
        self.roots = list(roots)
        self.generation = 0
        """Goes up each time that `refresh` finds a difference."""
        self._cache = Cache(cache, "catalog", _SAVED_CATALOGS) if cache else None
        self._entries: dict[str, Entry] = {}
        self._walked: list[Root] = []
        """The roots that existed at the last look."""
        self._watched: Watched | None = None
        self._saved_nodes = marshal.dumps([])
        self._paths_by_name: dict[str, list[str]] | None = None
        self._parsed: dict[str, Skill] | None = None
        self._lock = threading.RLock()
        self._unsaved, self._worth_saving = 0, 1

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
        self._look_once()
        return list(self._entries.values())

    @property
    def digest(self) -> int:
        """The same in any process, for as long as the roots and every watched path stay so."""
        with self._lock:
            self._look_once()
            roots = zlib.crc32(ascii(_key(self._walked)).encode())
            return hash((roots, *self._paths_and_stamps()[1]))

    def refresh(self, *, save: bool = True) -> bool:
        """Look at the disk, and say whether anything differs. Saving can wait for a later call."""
        with self._lock:
            changed = self._update(None)
            if save and self._unsaved >= self._worth_saving:
                self._save()
            if save:  # a long-lived process leaves a few changes for the next new one to read
                self._worth_saving = 1 + len(self._entries) // 200
            return changed

    def quick_refresh(self, *folders: Path | str) -> bool:
        """A quick `refresh`: it sees skills that came or went, and edits only in these folders."""
        with self._lock:
            return self._update(set(map(str, folders)) if self.generation else None)

    def move_to(self, roots: Sequence[Root]) -> None:
        with self._lock:
            self.roots = list(roots)
            self._update(None)

    def watched(self) -> dict[str, int]:
        """Paths with their stamps. While those and the roots stay, `refresh` finds nothing new."""
        with self._lock:
            self._look_once()
            return dict(zip(*self._paths_and_stamps(), strict=True))

    def links(self) -> Iterator[tuple[Path, str, str]]:
        """Each link of the user's skills: the skill's folder, the link's path, and the real one."""
        entries, nodes = self.entries, self._scanner.nodes
        for entry in entries:
            for link in nodes[entry.path].links if entry.path in nodes else ():
                yield entry.folder, link, os.path.realpath(entry.folder / link)

    def loose_files(self) -> Iterator[Path]:
        """Those in a host's folder of skills that are in no skill, and not hidden."""
        self._look_once()
        roots = [root for root in self.roots if root.hosts and not root.read_only]
        waiting, nodes = [str(root.path) for root in roots], self._scanner.nodes
        walked = set()
        while waiting:
            node = nodes.get(folder := waiting.pop())
            if node and not node.is_skill and node.identity not in walked:
                walked.add(node.identity)
                waiting += (child for child in node.children if child[len(folder) + 1] != ".")
                with suppress(OSError), os.scandir(folder) as found:
                    files = (file for file in found if file.is_file(follow_symlinks=False))
                    yield from (Path(file) for file in files if not file.name.startswith("."))

    def misnamed(self) -> Iterator[str]:
        """The files such as `skill.md`, whose folders are no skills for want of the right name."""
        self._look_once()
        for path, node in self._scanner.nodes.items():
            with suppress(OSError):
                for name in () if node.is_skill else os.listdir(path):
                    if name.lower() in ("skill.md", "skill.md.txt"):
                        yield os.path.join(path, name)

    def keep_parsed(self) -> None:
        """Let `load` reuse what `refresh` parsed, for a caller that will load all of it."""
        self._parsed = {}

    def load(self, entry: Entry) -> "Skill":
        return (self._parsed or {}).pop(entry.path, None) or entry.load()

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

    def _look_once(self) -> None:
        if not self.generation:
            self.refresh()

    def _update(self, only: set[str] | None) -> bool:
        """With `only`, other skills are taken to be as they were."""
        is_first = not self.generation
        roots = [root for root in self.roots if os.path.isdir(root.path)]
        with _without_collection():
            if is_first:
                self._restore(roots)
            watched = self._paths_and_stamps() if only is None else self._scanner.watched(only)
            paths, before = watched
            now = stamps(paths)
            differs = now != before or roots != self._walked
            if differs:
                moved = {path for path, a, b in zip(paths, before, now, strict=True) if a != b}
                self._scan(roots, moved)
        self.generation += differs or is_first
        return differs or is_first

    def _scan(self, roots: list[Root], moved: set[str]) -> None:
        scanner, self._watched = self._scanner, None
        stale = scanner.holding(moved)
        self._unsaved += len(stale)
        if roots == self._walked:  # an edit inside a skill takes no walk
            stale = {path for path in stale if not scanner.reread(path, self._entries)}
        if stale or roots != self._walked:
            known = len(scanner.nodes)
            self._entries = scanner.walk(roots, stale, self._entries)
            self._walked, self._paths_by_name = roots, None
            self._unsaved += abs(len(scanner.nodes) - known)

    @cached_property
    def _scanner(self) -> "Scanner":
        from skillward.skills.scanner import Node, Scanner

        nodes = {node[0][0]: Node._make(node) for node in marshal.loads(self._saved_nodes)}
        return Scanner(nodes, self._keep)

    def _keep(self, skill: "Skill") -> None:
        if self._parsed is not None:
            self._parsed[str(skill.folder)] = skill

    def _paths_and_stamps(self) -> "Watched":
        self._watched = self._watched or self._scanner.watched()
        return self._watched

    def _restore(self, roots: list[Root]) -> None:
        """The scanner's nodes stay packed, since a look that finds no change needs none."""
        if saved := self._cache and self._cache.get(_key(roots), _FORMAT):
            paths, marks, rows, self._saved_nodes = saved
            self._watched, self._walked = (paths, marks), roots
            self._entries = {
                path: Entry(name, description, fields, path, roots[root], stamp, flaws)
                for name, description, fields, path, root, stamp, flaws in rows
            }

    def _save(self) -> None:
        if self._cache:
            numbers = {root: number for number, root in enumerate(self._walked)}
            rows = [(*e[:4], numbers[e.root], *e[5:]) for e in self._entries.values()]
            nodes = marshal.dumps(list(map(tuple, self._scanner.nodes.values())))
            self._cache.put(_key(self._walked), (*self._paths_and_stamps(), rows, nodes), _FORMAT)
        self._unsaved = 0


def _key(roots: Sequence[Root]) -> list[tuple[object, ...]]:
    return [(str(root.path), *root.naming) for root in roots]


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
