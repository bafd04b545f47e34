"""The skills under some roots, kept on disk so that a new process parses only what changed."""

import marshal
import os
import sys
import threading
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from skillward import __version__
from skillward.atomic import replace_file
from skillward.errors import UsageError
from skillward.skills.roots import Root
from skillward.skills.scanner import Node, Scanner
from skillward.text.display import did_you_mean, excerpt
from skillward.text.names import normal

if TYPE_CHECKING:
    from skillward.skills.skill import Skill

_SAVED_CATALOGS = 16


class Entry(NamedTuple):
    """What is known of a skill without opening it."""

    name: str
    description: str
    fields: Mapping[str, Any]
    """Its frontmatter."""
    path: str
    root: Root
    stamp: int
    """Changes whenever one of its files does, and sometimes when none did."""

    @property
    def folder(self) -> Path:
        return Path(self.path)

    @property
    def folder_name(self) -> str:
        return os.path.basename(self.path)

    @property
    def category(self) -> str:
        return os.path.dirname(self.path[len(str(self.root.path)) + 1 :])

    def load(self) -> "Skill":
        from skillward.skills.skill import Skill

        return Skill.load(self.folder)


class Catalog:
    def __init__(self, roots: Sequence[Root], cache: Path | None = None) -> None:
        self.roots = list(roots)
        self.generation = 0
        """Goes up each time that `refresh` finds a difference."""
        self._paths = [str(root.path) for root in roots]
        present = filter(os.path.isdir, self._paths)  # hooks add folders that may never be made
        key = zlib.crc32(os.fsencode("\0".join([__version__, sys.version, *present])))
        self._file = cache / f"catalog-{key:08x}" if cache else None
        self._scanner = Scanner(self._saved())
        self._entries: dict[str, Entry] = {}
        self._lock = threading.RLock()
        self._unsaved = False

    @property
    def entries(self) -> list[Entry]:
        """As of the last `refresh`, in the host's order: where names clash, the first wins."""
        if not self.generation:
            self.refresh()
        return list(self._entries.values())

    def refresh(self, *, save: bool = True) -> bool:
        """Look at the disk, and say whether anything differs. Saving can wait for a later call."""
        with self._lock:
            quiet = self._entries and not (save and self._unsaved)
            if quiet and self._scanner.is_current(self._paths):
                return False
            return self._update(None, save=save)

    def glance(self, *folders: Path | str) -> bool:
        """A quick `refresh`: it sees skills that came or went, and edits only in these folders."""
        return self._update(set(map(str, folders)) if self.generation else None, save=False)

    def _update(self, only: set[str] | None, *, save: bool) -> bool:
        with self._lock:
            old, entries = self._entries, {}
            for number, path, node in self._scanner.walk(self._paths, only):
                entry = old.get(path)
                if (entry is None or entry.stamp != node.stamp) and (summary := node.summary):
                    entry = Entry(*summary, path, self.roots[number], node.stamp)
                if entry:
                    entries[path] = entry
            self._entries = entries
            self._unsaved |= self._scanner.changed
            if save and self._unsaved:
                self._save()
            changed = self._scanner.changed or not self.generation
            self.generation += changed
            return changed

    def move_to(self, roots: Sequence[Root]) -> None:
        with self._lock:
            self.roots, self._paths = list(roots), [str(root.path) for root in roots]
            self._entries = {}
            self.refresh()
            self.generation += 1

    def watched_paths(self) -> list[str]:
        """While the status of each of these stays as it is, `refresh` finds nothing new."""
        nodes = self._scanner.nodes
        inside = (f"{folder}/{path}" for folder, node in nodes.items() for path in node.watched)
        return list(dict.fromkeys([*self._paths, *nodes, *inside]))

    def keep_parsed(self) -> None:
        """Let `load` reuse what `refresh` parsed, for a caller that will load all of it."""
        self._scanner.fresh = {}

    def load(self, entry: Entry) -> "Skill":
        return (self._scanner.fresh or {}).pop(entry.path, None) or entry.load()

    def at(self, folder: Path | str) -> Entry | None:
        return self._entries.get(str(folder))

    def find(self, name: str) -> Entry | None:
        """By its name, its folder's name or its category and name; exact spellings first."""
        entries, ending = self.entries, f"/{name}"
        for entry in entries:
            if name in (entry.name, entry.path) or entry.path.endswith(ending):
                return entry
        key = normal(name)
        return next((e for e in entries if key in (normal(e.name), normal(e.folder_name))), None)

    def get(self, name: str) -> Entry:
        if entry := self.find(name):
            return entry
        hint = did_you_mean(name, (entry.name for entry in self.entries))
        raise UsageError(f"No skill is called '{excerpt(name)}'.{hint}")

    def _saved(self) -> dict[str, Node]:
        try:
            saved = marshal.loads(self._file.read_bytes()) if self._file else {}
            return {path: Node._make(node) for path, node in saved.items()}
        except (OSError, EOFError, ValueError, TypeError, AttributeError):
            return {}

    def _save(self) -> None:
        self._unsaved = False
        if not self._file:
            return
        with suppress(OSError, ValueError):  # only a cache, in the format that loads fastest
            nodes = {path: tuple(node) for path, node in self._scanner.nodes.items()}
            replace_file(self._file, marshal.dumps(nodes), durable=False)
            saved = sorted(self._file.parent.glob("catalog-*"), key=os.path.getmtime)
            for stale in saved[:-_SAVED_CATALOGS]:
                stale.unlink()
