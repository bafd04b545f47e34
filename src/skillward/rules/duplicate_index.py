"""Says which skills are duplicates of each other, for the rule `duplicate` and for the curator."""

from __future__ import annotations

import json
import os
import threading
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from skillward import __version__
from skillward.cache import Cache
from skillward.skills.catalog import Catalog, Entry
from skillward.skills.managed import without_block
from skillward.skills.roots import Root
from skillward.skills.skill import MAX_BYTES
from skillward.store.verdicts import Verdicts
from skillward.text.lexicon import lexicon
from skillward.text.similarity import Descriptions, line_sketch
from skillward.text.words import words
from skillward.workspace import Workspace

FEWEST_LINES = 3
"""Skills that share fewer are not copies."""

_TEMPLATE = 3  # a line that so many other skills have is part of a template
_MOST = 0.66


class Duplicate(NamedTuple):
    """Another skill with nearly the same description, or the same lines."""

    name: str
    similarity: float
    archived: bool


class Duplicates:
    """Follows the catalog, and reads only what changed. Get it by `workspace.part(Duplicates)`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._archive = Catalog([])
        self._archived: dict[str, str] = {}
        """The description, by name, of what is in a host's archive, or archived in history."""
        self._lock = threading.RLock()  # the chat and the background review may both be writing
        self._descriptions = Descriptions({})
        """Of live skills by their paths, and of archived ones by a colon and their names."""
        self._sketches: dict[str, tuple[int, tuple[int, ...]]] = {}
        """The stamp and the `line_sketch` of each skill, by its path."""
        self._holders: Mapping[int, list[str]] = {}
        """The paths of the skills whose sketch has each line."""
        self._described: tuple[int, dict[str, str]] | None = None
        """The generation of the catalog, and the archived skills, that the descriptions are of."""
        self._sketched = -1
        """The generation that the sketches are of."""

    def read_archives(self) -> None:
        """The catalog does not watch those, so each run looks once."""
        folders = (os.path.join(root.path, ".archive") for root in self._workspace.roots)
        self._archive.move_to([Root(Path(folder)) for folder in folders if os.path.isdir(folder)])
        found = {entry.name: entry.description for entry in self._archive.entries}
        self._archived = found | Verdicts(self._workspace.records).archived_descriptions()

    def of(self, path: str, name: str, description: str) -> Duplicate | None:
        """The skill, live or archived, whose description is nearest, if it is near enough."""
        catalog, threshold = self._workspace.catalog, self._workspace.settings.duplicate_threshold
        for key, similarity in self._similar(description, threshold):
            if not (other := catalog.at(key)):
                if key[1:] != name:  # or it is the same skill, as it was before an archive
                    return Duplicate(key[1:], round(similarity, 2), archived=True)
            elif not self.belong_apart(path, name, description, other):
                return Duplicate(other.name, round(similarity, 2), archived=False)
        return None

    def copy_of(self, path: str, name: str, sketch: Sequence[int]) -> Duplicate | None:
        """The skill of another name that has most of the lines with this sketch."""
        for other, share in self._copies(path, sketch):
            if other.name != name:
                return Duplicate(other.name, round(share, 2), archived=False)
        return None

    def copied_pairs(self) -> set[tuple[str, str]]:
        """The paths, in order, of each two skills of which one has most of the other's lines."""
        self._follow_sketches()
        return {
            (min(path, other.path), max(path, other.path))
            for path, (_, sketch) in self._sketches.items()
            for other, _ in self._copies(path, sketch)
        }

    def belong_apart(self, path: str, name: str, description: str, other: Entry) -> bool:
        """Whether `other` is this very skill, another host's copy of it, or its sibling."""
        if other.name != name:
            return self._are_siblings(name, description, other)
        entries = (self._workspace.catalog.at(path), other)
        return other.path == path or any(entry and entry.root.external for entry in entries)

    def series(self) -> dict[str, set[tuple[str, ...]]]:
        """By each skill's path, the series that it is in, such as one skill for each language.

        A series is three or more names, of three words or more, that differ in the same word.
        """
        forms = {entry.path: _forms(entry.name) for entry in self._workspace.catalog.entries}
        sizes = Counter(form for own in forms.values() for form in own)
        return {path: {form for form in own if sizes[form] > 2} for path, own in forms.items()}

    def versions(self) -> tuple[str, str]:
        """Of all that the answers of `of` depend on; and of every file, live or archived."""
        workspace, catalog = self._workspace, self._workspace.catalog
        live = [(e.path, e.name, e.description, e.root.external) for e in catalog.entries]
        described = json.dumps([workspace.settings.duplicate_threshold, live, self._archived])
        stamps = (*catalog.watched().values(), *self._archive.watched().values())
        files = ascii([catalog.roots, hash(stamps)])
        return f"{zlib.crc32(described.encode()):08x}", f"{zlib.crc32(files.encode()):08x}"

    def _similar(self, description: str, threshold: float) -> list[tuple[str, float]]:
        with self._lock:
            self._follow_descriptions()
            return self._descriptions.similar(description, threshold)

    def _copies(self, path: str, sketch: Sequence[int]) -> Iterator[tuple[Entry, float]]:
        """The skills that have most of these lines, a template's aside, each with its share."""
        self._follow_sketches()
        shared: list[str] = []
        for line in sketch:
            if (holders := self._holders.get(line)) and holders != [path]:
                others = [holder for holder in holders if holder != path]
                shared += others if len(others) < _TEMPLATE else ()
        fewest = max(FEWEST_LINES, _MOST * len(sketch))
        for key, count in Counter(shared).most_common() if len(shared) >= fewest else ():
            if count >= fewest and (other := self._workspace.catalog.at(key)):
                yield other, count / len(sketch)

    def _are_siblings(self, name: str, description: str, other: Entry) -> bool:
        """`mail-reply` and `mail-reply-all`: what sets the names apart sets the jobs apart.

        A rewording does that too (`pdf-merge`, `pdf-combine`), so the words have to be opposites,
        or the two have to be of a family with a third member.
        """
        mine, theirs = _words(name), _words(other.name)
        said, they_say = set(_words(description)), set(_words(other.description))
        own, others = set(mine) - set(theirs), set(theirs) - set(mine)
        if not (own or others) or not (own <= said - they_say and others <= they_say - said):
            return False
        if "/".join(sorted(own | others)) in lexicon("common").words("contrasts"):
            return True
        family = mine[:2]
        if len(family) < 2 or theirs[:2] != family:
            return False
        prefix, pair = name[: len("-".join(family)) + 1], (name, other.name)
        names = (entry.name for entry in self._workspace.catalog.entries)
        return any(third.startswith(prefix) and third not in pair for third in names)

    def _follow_descriptions(self) -> None:
        catalog, archived = self._workspace.catalog, self._archived
        if self._described == (catalog.generation, archived):
            return
        entries = catalog.entries
        names = {entry.name for entry in entries}
        texts = {f":{name}": text for name, text in archived.items() if name not in names}
        texts |= {entry.path: entry.description for entry in entries}
        if self._described:
            self._descriptions.update(texts)
        else:
            self._descriptions = Descriptions(texts, known := self._recall("terms"))
            if self._descriptions.known.keys() != known.keys():
                self._remember("terms", self._descriptions.known)
        self._described = (catalog.generation, archived)

    def _follow_sketches(self) -> None:
        catalog = self._workspace.catalog
        with self._lock:
            if self._sketched == catalog.generation:
                return
            known, now, holders = self._sketches or self._recall("sketches"), {}, defaultdict(list)
            for entry in catalog.entries:
                stamp, sketch = known.get(entry.path, (None, ()))
                sketch = sketch if stamp == entry.stamp else _sketch(entry)
                now[entry.path] = (entry.stamp, sketch)
                for line in sketch:
                    holders[line].append(entry.path)
            if self._sketched < 0 and now != known:
                self._remember("sketches", now)
            self._sketches, self._holders, self._sketched = now, holders, catalog.generation

    def _recall(self, kind: str) -> dict[str, Any]:
        """What an earlier process worked out. A hook is a new process for each write."""
        folder, roots = self._workspace.cache, [str(root.path) for root in self._workspace.roots]
        return (folder and Cache(folder, kind, 16).get(roots, __version__)) or {}

    def _remember(self, kind: str, value: Mapping[str, object]) -> None:
        folder, roots = self._workspace.cache, [str(root.path) for root in self._workspace.roots]
        if folder:
            Cache(folder, kind, 16).put(roots, value, __version__)


def _words(text: str) -> list[str]:
    return words(text.casefold())


def _forms(name: str) -> set[tuple[str, ...]]:
    """A name of three words or more, with each of them left blank in turn."""
    parts = name.split("-")
    return {(*parts[:n], "", *parts[n + 1 :]) for n in range(len(parts)) if len(parts) > 2}


def _sketch(entry: Entry) -> tuple[int, ...]:
    """Without listing its files or parsing it, which would cost ten times as much."""
    with suppress(OSError), open(entry.file, errors="replace", encoding="utf-8") as file:
        return line_sketch(without_block(file.read(MAX_BYTES)).partition("\n---")[2])
    return ()
