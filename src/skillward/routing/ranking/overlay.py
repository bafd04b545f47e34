"""A library as it would be after a change, without writing anything."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from skillward.routing.ranking.corpus import Corpus
from skillward.routing.ranking.words import handle
from skillward.store.index import ID_BITS, ID_MASK, IndexEntry, IndexRecord, TermUsage


class DraftChanges:
    """Skills that are replaced, added or removed, worked out once for many prompts."""

    def __init__(self, base: Corpus, records: Mapping[str, IndexRecord | None]) -> None:
        named = base.named([handle(name) for name in records])
        self.gone = base.entries([number for _, number, name in named if name in records])
        self.new = {ID_MASK - at: r for at, r in enumerate(filter(None, records.values()))}
        self.counts: dict[int, tuple[int, int]] = defaultdict(lambda: (0, 0))
        self.postings: dict[int, list[int]] = defaultdict(list)
        entries = [(-1, number, entry) for number, entry in self.gone.items()]
        entries += [(1, number, record.entry) for number, record in self.new.items()]
        for sign, number, entry in entries:
            for term, impact, described in entry.impacts():
                skills, descriptions = self.counts[term]
                self.counts[term] = skills + sign, descriptions + sign * described
                if sign > 0:
                    self.postings[term].append(impact << ID_BITS | number)


class Overlay:
    """A library with `changes` laid over it."""

    def __init__(self, base: Corpus, changes: DraftChanges) -> None:
        self._base, self._changes = base, changes

    @property
    def size(self) -> int:
        return self._base.size - len(self._changes.gone) + len(self._changes.new)

    def usage(self, keys: Collection[int]) -> dict[int, TermUsage]:
        changes, found = self._changes, self._base.usage(keys)
        for term in changes.counts.keys() & keys:
            old, (skills, described) = found.pop(term, TermUsage()), changes.counts[term]
            if old.skills + skills:
                kept = [
                    posting for posting in old.postings if posting & ID_MASK not in changes.gone
                ]
                postings = sorted(kept + changes.postings.get(term, []), reverse=True)
                found[term] = TermUsage(old.skills + skills, old.described + described, postings)
        return found

    def entries(self, ids: Collection[int]) -> dict[int, IndexEntry]:
        new = {number: r.entry for number, r in self._changes.new.items() if number in ids}
        return self._base.entries(ids) | new

    def named(self, handles: Collection[str]) -> list[tuple[str, int, str]]:
        old = [row for row in self._base.named(handles) if row[1] not in self._changes.gone]
        new = [(r.handle, n, r.entry.name) for n, r in self._changes.new.items()]
        return old + [row for row in new if row[0] in handles]

    def spellings(self, word: str) -> list[str]:
        new = (spelling for record in self._changes.new.values() for spelling in record.spellings)
        return [*self._base.spellings(word), *new]

    def first_names(self, count: int) -> list[str]:
        gone = {entry.name for entry in self._changes.gone.values()}
        names = set(self._base.first_names(count + len(gone))) - gone
        return sorted(names | {record.entry.name for record in self._changes.new.values()})[:count]
