"""Finds the skill, live or archived, that another one duplicates."""

from __future__ import annotations

from skillward.checks.context import Twin
from skillward.library import Library
from skillward.skills.catalog import Catalog, Entry
from skillward.skills.roots import Root
from skillward.skills.similarity import Descriptions


class Twins:
    """Follows the catalog, one changed description at a time."""

    def __init__(self, library: Library) -> None:
        self._library = library
        own = [root for root in library.roots if (root.path / ".archive").is_dir()]
        if library.hermes_root and Root(library.hermes_root) in library.roots:
            own.append(Root(library.hermes_root))  # its archive may be made later
        self._archive = Catalog([Root(root.path / ".archive") for root in own])
        self._descriptions: Descriptions | None = None
        self._texts: dict[str, str] = {}
        self._twins: dict[str, Twin] = {}
        self._generation = -1

    def of(self, path: str, name: str, description: str) -> Twin | None:
        if not description:
            return None
        threshold = self._library.settings.duplicate_threshold
        for other, similarity in self._current().similar(description, threshold):
            twin = self._twins[other]
            if other != path and not (twin.name == name and self._is_copy(path, other)):
                return Twin(twin.name, round(similarity, 2), twin.archived)
        return None

    def _is_copy(self, path: str, other: str) -> bool:
        """The same skill as it was before an archive, or as another host has it."""
        entries = [self._library.catalog.at(folder) for folder in (path, other)]
        return self._twins[other].archived or any(e and e.root.external for e in entries)

    def _current(self) -> Descriptions:
        catalog = self._library.catalog
        live = catalog.entries
        if self._descriptions is not None and self._generation == catalog.generation:
            return self._descriptions
        self._generation = catalog.generation
        names = {entry.name for entry in live}
        archived = [item for item in self._archived() if item[1] not in names]
        texts = {entry.path: entry.description for entry in live}
        texts |= {key: description for key, _, description in archived}
        self._twins = {entry.path: self._named(entry) for entry in live}
        self._twins |= {key: Twin(name, 0, archived=True) for key, name, _ in archived}
        if self._descriptions is None:
            self._descriptions = Descriptions(texts)
        else:
            for key in {key for key, _ in texts.items() ^ self._texts.items()}:
                self._descriptions.update(key, texts.get(key))
        self._texts = texts
        return self._descriptions

    def _named(self, entry: Entry) -> Twin:
        known = self._twins.get(entry.path)
        return known if known and known.name == entry.name else Twin(entry.name, 0, archived=False)

    def _archived(self) -> list[tuple[str, str, str]]:
        """Key, name and description of what is in a host's archive, or archived in history."""
        self._archive.refresh()
        rows = self._library.records.rows("SELECT name, description FROM heads WHERE archived")
        found = {entry.name: entry.description for entry in self._archive.entries}
        found |= {row["name"]: row["description"] for row in rows}
        return [(f"archived:{name}", name, description) for name, description in found.items()]
