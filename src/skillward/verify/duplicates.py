"""Finds the skill, live or archived, that another one duplicates."""

from __future__ import annotations

import threading
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from skillward import __version__
from skillward.cache import Cache
from skillward.rules.context import Duplicate
from skillward.rules.duplicate import FEWEST_LINES
from skillward.skills.catalog import Catalog, Entry
from skillward.skills.files import SKILL_FILE
from skillward.skills.managed import without_block
from skillward.skills.roots import Root
from skillward.skills.skill import MAX_BYTES
from skillward.store.verdicts import Verdicts
from skillward.text.similarity import Descriptions, line_sketch
from skillward.text.words import words
from skillward.workspace import Workspace

_TEMPLATE = 3  # a line that so many other skills have is part of a template
_MOST = 0.66
_CONTRASTS = [
    set(words.split("/"))
    for words in """all import/export upload/download encode/decode encrypt/decrypt start/stop
    enable/disable install/uninstall read/write push/pull backup/restore create/delete add/remove
    lock/unlock send/receive request/response staging/production""".split()  # noqa: SIM905
]


class Duplicates:
    """Follows the catalog, one changed description at a time."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        own = [root for root in workspace.roots if (root.path / ".archive").is_dir()]
        if workspace.hermes_root and workspace.hermes_root in (r.path for r in workspace.roots):
            own.append(Root(workspace.hermes_root))  # its archive may be made later
        self._archive = Catalog([Root(root.path / ".archive") for root in own])
        self._descriptions = Descriptions({})
        self._live: dict[str, Entry] = {}
        self._gone: dict[str, str] = {}
        """The description of each archived skill, by a colon and its name."""
        self._known_sketches: dict[str, tuple[int, tuple[int, ...]]] = {}
        self._key = [str(root.path) for root in workspace.roots]
        self._generation = -1
        self._lock = threading.Lock()

    def of(self, path: str, name: str, description: str) -> Duplicate | None:
        if not description:
            return None
        threshold = self._workspace.settings.duplicate_threshold
        with self._lock:  # the chat and the background review may both be writing
            self._follow()
            for key, similarity in self._descriptions.similar(description, threshold):
                other = self._live.get(key)
                duplicate = Duplicate(
                    other.name if other else key[1:], round(similarity, 2), not other
                )
                if key == path or (duplicate.name == name and self._is_copy(path, other)):
                    continue
                if not (other and self._is_sibling(name, description, other)):
                    return duplicate
        return None

    def prepare(self) -> None:
        """Read the library now, so that forked workers need not each do so."""
        with self._lock:
            self._follow()
            self._sketches  # noqa: B018

    def copy_of(self, path: str, name: str, sketch: Sequence[int]) -> Duplicate | None:
        """The skill that has most of the lines with this sketch, a template's lines aside."""
        with self._lock:
            self._follow()
            holders = self._sketches
        shared = Counter(
            other
            for line in sketch
            if len(others := [held for held in holders.get(line, ()) if held != path]) < _TEMPLATE
            for other in others
        )
        for key, count in shared.most_common():
            if count >= max(FEWEST_LINES, _MOST * len(sketch)) and self._live[key].name != name:
                return Duplicate(self._live[key].name, round(count / len(sketch), 2), False)
        return None

    @cached_property
    def _sketches(self) -> dict[int, list[str]]:
        """The paths of the skills whose sketch has each line. Only changed skills are read."""
        known = self._known_sketches or self._recall("sketches")
        now = {
            path: kept
            if (kept := known.get(path)) and kept[0] == entry.stamp
            else (entry.stamp, _sketch(entry))
            for path, entry in self._live.items()
        }
        if not self._known_sketches and now != known:
            self._remember("sketches", now)
        self._known_sketches, holders = now, defaultdict(list)
        for path, (_, sketch) in now.items():
            for line in sketch:
                holders[line].append(path)
        return holders

    def _recall(self, kind: str) -> dict[str, Any]:
        """What an earlier process worked out. A hook is a new process for each write."""
        folder = self._workspace.cache
        return dict((folder and Cache(folder, kind, 16).get(self._key, __version__)) or {})

    def _remember(self, kind: str, value: Mapping[str, object]) -> None:
        if folder := self._workspace.cache:
            Cache(folder, kind, 16).put(self._key, value, __version__)

    def _is_sibling(self, name: str, description: str, other: Entry) -> bool:
        """`mail-reply` and `mail-reply-all`: what sets the names apart sets the jobs apart.

        A rewording does that too (`pdf-merge`, `pdf-combine`), so the words have to be opposites,
        or the two have to be of a family with a third member.
        """
        mine, theirs = _words(name), _words(other.name)
        said, they_say = set(_words(description)), set(_words(other.description))
        own, others = set(mine) - set(theirs), set(theirs) - set(mine)
        if not (own or others) or not (own <= said - they_say and others <= they_say - said):
            return False
        if own | others in _CONTRASTS:
            return True
        family = mine[:2]
        if len(family) < 2 or theirs[:2] != family:
            return False
        prefix, pair = name[: len("-".join(family)) + 1], (name, other.name)
        return any(e.name.startswith(prefix) and e.name not in pair for e in self._live.values())

    def _is_copy(self, path: str, other: Entry | None) -> bool:
        """The same skill as it was before an archive, or as another host has it."""
        return not other or any(e and e.root.external for e in (self._live.get(path), other))

    def _follow(self) -> None:
        catalog = self._workspace.catalog
        if self._generation == catalog.generation:
            return
        live = {entry.path: entry for entry in catalog.entries}
        if is_first := self._generation < 0:
            self._descriptions = Descriptions({}, known := self._recall("terms"))
        self._generation = catalog.generation
        gone = self.archived()
        if gone:
            names = {entry.name for entry in live.values()}
            gone = {f":{name}": text for name, text in gone.items() if name not in names}
        for key in (self._live.keys() - live.keys()) | (self._gone.keys() - gone.keys()):
            self._descriptions.update(key, None)
        for key, entry in live.items():
            if self._live.get(key) is not entry:
                self._descriptions.update(key, entry.description)
        for key, text in gone.items():
            self._descriptions.update(key, text)
        self._live, self._gone = live, gone
        texts = {*gone.values(), *(entry.description for entry in live.values())} - {""}
        if is_first and not texts <= known.keys():
            self._remember(
                "terms", {t: terms for t, terms in self._descriptions.known.items() if t in texts}
            )
        vars(self).pop("_sketches", None)

    def archived(self) -> dict[str, str]:
        """The description, by name, of what is in a host's archive, or archived in history."""
        self._archive.refresh()
        found = {entry.name: entry.description for entry in self._archive.entries}
        return found | Verdicts(self._workspace.records).archived_descriptions()


def _words(text: str) -> list[str]:
    return words(text.casefold())


def _sketch(entry: Entry) -> tuple[int, ...]:
    """Without listing its files or parsing it, which would cost ten times as much."""
    with (
        suppress(OSError),
        open(f"{entry.path}/{SKILL_FILE}", errors="replace", encoding="utf-8") as file,
    ):
        return line_sketch(without_block(file.read(MAX_BYTES)).partition("\n---")[2])
    return ()
