"""The index on disk: each skill's entry, and for each term the skills that hold it most strongly.

Keeping only the strongest skills of a term is what makes the cost of a prompt, and of a change to
one skill, independent of the size of the library.
"""

import sqlite3
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

from skillward.store.cache_file import CacheFile, CacheLostError

FIRST_PAIR = 1 << 31
"""Keys from here up stand for pairs of terms, which have no postings."""
ID_BITS = 24
ID_MASK = (1 << ID_BITS) - 1
DEPTH = 96
"""How many postings of a term a prompt may read. As many more take the place of skills that go."""


class TermUsage(NamedTuple):
    """How the library uses one term."""

    skills: int = 0
    described: int = 0
    """How many skills have it in their name, description or card."""
    postings: Sequence[int] = ()
    """The skills that hold it most strongly, each as `strength << ID_BITS | id`."""


UNUSED = TermUsage()


class IndexEntry(NamedTuple):
    """What is kept of one skill."""

    name: str
    handle: str
    """Its name, in the form that is looked up."""
    summary: str
    """What an embedding model reads."""
    spellings: str
    """The words that a typo may be corrected to, between spaces."""
    actions: str
    """The kinds of work that it says it does, between spaces."""
    exclusions: str
    """One excluded case a line: the terms that set it apart, its other terms and its text."""
    keys: bytes
    """Of its terms and pairs, sorted, in 32 bits each. The fields below have a byte for each."""
    in_text: bytes
    """How strongly its own text holds the key."""
    on_card: bytes
    marks: bytes
    """Bits that say where the key stands out: in the name, the description or the card."""

    def postings(self, number: int) -> Iterator[tuple[int, int, bool]]:
        """Each term's key, its posting for the skill with this id, and whether it stands out."""
        keys = memoryview(self.keys).cast("I")
        term_keys = keys[: bisect_left(keys, FIRST_PAIR)]
        for key, own, card, mark in zip(
            term_keys, self.in_text, self.on_card, self.marks, strict=False
        ):
            yield key, min(own + card, 255) << ID_BITS | number, bool(mark)


_ENTRY = ", ".join(IndexEntry._fields)
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS skills (id INTEGER PRIMARY KEY, stamp INTEGER, {_ENTRY});
CREATE INDEX IF NOT EXISTS skills_by_name ON skills (name, stamp);
CREATE INDEX IF NOT EXISTS skills_by_handle ON skills (handle);
CREATE TABLE IF NOT EXISTS terms (
    key INTEGER PRIMARY KEY, skills INTEGER, described INTEGER, postings BLOB);
CREATE TABLE IF NOT EXISTS spellings (word TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS spellings_by_end ON spellings (substr(word, -3));
CREATE TABLE IF NOT EXISTS state (
    id INTEGER PRIMARY KEY, size INTEGER, version INTEGER, complete INTEGER, source INTEGER);
INSERT OR IGNORE INTO state VALUES (1, 0, 0, 0, NULL)
"""


class IndexChange:
    """Skills that go and skills that come, by their ids, and what that does to each term."""

    def __init__(self, gone: Mapping[int, IndexEntry], new: Mapping[int, IndexEntry]) -> None:
        self.gone, self.new = gone, new
        self.described: Counter[int] = Counter()
        """For each term that is touched: by how much its count of that name grows."""
        self._dropped: dict[int, set[int]] = defaultdict(set)
        self._added: dict[int, list[int]] = defaultdict(list)
        for number, entry in gone.items():
            for key, posting, stands_out in entry.postings(number):
                self._dropped[key].add(posting)
                self.described[key] -= stands_out
        for number, entry in new.items():
            for key, posting, stands_out in entry.postings(number):
                self._added[key].append(posting)
                self.described[key] += stands_out

    def applied(self, key: int, old: TermUsage) -> TermUsage:
        dropped, added = self._dropped.get(key, ()), self._added.get(key, ())
        # Below the last posting of a list that was cut, skills that we cannot see come first.
        floor = old.postings[-1] if 0 < len(old.postings) < old.skills else 0
        postings = [posting for posting in old.postings if posting not in dropped]
        postings += [posting for posting in added if posting >= floor]
        postings.sort(reverse=True)
        skills = old.skills + len(added) - len(dropped)
        return TermUsage(skills, old.described + self.described[key], postings)


class IndexView:
    """The index at one moment."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        state = database.execute("SELECT size, version, complete, source FROM state").fetchone()
        self.size: int = state[0]
        self.version: int = state[1]
        """Differs after every change."""
        self.complete = bool(state[2])
        """Whether the whole library has been indexed once."""
        self.source: int | None = state[3]
        """The version of the library that it was found to match, since its own last change."""

    def usage(self, keys: Collection[int]) -> dict[int, TermUsage]:
        """Terms that no skill has are left out."""
        rows = _where_in(self._database, "SELECT * FROM terms WHERE key", keys)
        return {
            key: TermUsage(skills, described, memoryview(postings).cast("I"))
            for key, skills, described, postings in rows
        }

    def entries(self, ids: Collection[int]) -> dict[int, IndexEntry]:
        rows = _where_in(self._database, f"SELECT id, {_ENTRY} FROM skills WHERE id", ids)
        return {row[0]: IndexEntry._make(row[1:]) for row in rows}

    def ids(self, names: Collection[str]) -> dict[str, int]:
        return dict(_where_in(self._database, "SELECT name, id FROM skills WHERE name", names))

    def named(self, handles: Collection[str]) -> list[tuple[str, str]]:
        """The handle and name of each skill that has one of these handles."""
        query = "SELECT handle, name FROM skills WHERE handle"
        return list(_where_in(self._database, query, handles))

    def spellings(self, word: str) -> list[str]:
        """Words of descriptions that start or end like `word`, as all do that are one slip off."""
        rows = self._database.execute(
            "SELECT word FROM spellings WHERE (word BETWEEN ? AND ? OR substr(word, -3) = ?)"
            " AND abs(length(word) - ?) < 3",
            (word[:2], word[:2] + "\uffff", word[-3:], len(word)),
        )
        return [spelling for (spelling,) in rows]

    def first_names(self, most: int) -> list[str]:
        rows = self._database.execute("SELECT name FROM skills ORDER BY name LIMIT ?", (most,))
        return [name for (name,) in rows]

    def stamps(self) -> dict[str, int]:
        return dict(self._database.execute("SELECT name, stamp FROM skills"))

    def summaries(self) -> dict[int, str]:
        return dict(self._database.execute("SELECT id, summary FROM skills"))

    def change(self, entries: Sequence[IndexEntry], removed: Iterable[str]) -> IndexChange:
        """What it would be to store these entries, and to drop the skills with these names."""
        ids = self.ids([*removed, *(entry.name for entry in entries)])
        highest = self._database.execute("SELECT max(id) FROM skills").fetchone()[0] or 0
        unused = count(highest + 1)
        # A skill keeps its id, since ids have few bits and skills are edited without end.
        new = {ids.get(entry.name) or next(unused): entry for entry in entries}
        return IndexChange(self.entries(ids.values()), new)


class _DraftView(IndexView):
    """The index as a change would leave it, as far as ranking by words reads it."""

    def __init__(self, database: sqlite3.Connection, change: IndexChange) -> None:
        super().__init__(database)
        self.size += len(change.new) - len(change.gone)
        self._change, self._gone = change, {entry.name for entry in change.gone.values()}

    def usage(self, keys: Collection[int]) -> dict[int, TermUsage]:
        found = super().usage(keys)
        for key in self._change.described.keys() & keys:
            found[key] = self._change.applied(key, found.get(key, UNUSED))
        return {key: usage for key, usage in found.items() if usage.skills}

    def entries(self, ids: Collection[int]) -> dict[int, IndexEntry]:
        return super().entries(ids) | {n: e for n, e in self._change.new.items() if n in ids}

    def ids(self, names: Collection[str]) -> dict[str, int]:
        new = {e.name: number for number, e in self._change.new.items() if e.name in names}
        return super().ids(set(names) - self._gone) | new

    def named(self, handles: Collection[str]) -> list[tuple[str, str]]:
        new = [(e.handle, e.name) for e in self._change.new.values() if e.handle in handles]
        return new + [row for row in super().named(handles) if row[1] not in self._gone]

    def spellings(self, word: str) -> list[str]:
        new = " ".join(entry.spellings for entry in self._change.new.values())
        return super().spellings(word) + new.split()

    def first_names(self, most: int) -> list[str]:
        old = set(super().first_names(most + len(self._gone))) - self._gone
        return sorted(old | {entry.name for entry in self._change.new.values()})[:most]


class SearchIndex:
    """Every method raises `CacheLostError` if it finds the file damaged."""

    def __init__(self, path: Path) -> None:
        self._file = CacheFile(path, _SCHEMA)

    @contextmanager
    def snapshot(self, draft: IndexChange | None = None) -> Iterator[IndexView]:
        with self._file.transaction() as database:
            yield _DraftView(database, draft) if draft else IndexView(database)

    def write(
        self, entries: Sequence[IndexEntry], stamps: Mapping[str, int], removed: Iterable[str] = ()
    ) -> None:
        """Store these entries, each with the stamp of its name, and drop the `removed` skills."""
        with self._file.transaction(write=True) as database:
            change = IndexView(database).change(entries, removed)
            database.executemany("DELETE FROM skills WHERE id = ?", zip(change.gone))
            database.executemany(
                f"INSERT INTO skills VALUES (?, ?{', ?' * len(IndexEntry._fields)})",
                ((number, stamps[entry.name], *entry) for number, entry in change.new.items()),
            )
            spellings = {word for entry in entries for word in entry.spellings.split()}
            database.executemany("INSERT OR IGNORE INTO spellings VALUES (?)", zip(spellings))
            _write_terms(database, change)
            query = "UPDATE state SET size = size + ?, version = random(), source = NULL"
            database.execute(query, (len(change.new) - len(change.gone),))

    def mark_complete(self, size: int) -> None:
        """Unless skills are missing, as when the file was deleted between two writes."""
        with self._file.transaction(write=True) as database:
            database.execute("UPDATE state SET complete = 1 WHERE size >= ?", (size,))

    def confirm(self, version: int, source: int) -> None:
        with self._file.transaction(write=True) as database:
            database.execute("UPDATE state SET source = ? WHERE version = ?", (source, version))

    def delete(self) -> None:
        self._file.delete()


class VectorCache:
    """Embeddings by a digest of text and model. One that is damaged is an empty one."""

    def __init__(self, path: Path) -> None:
        schema = "CREATE TABLE IF NOT EXISTS vectors (digest BLOB UNIQUE, vector BLOB)"
        self._file = CacheFile(path, schema)

    def get(self, digests: Iterable[bytes]) -> dict[bytes, bytes]:
        with suppress(CacheLostError), self._file.transaction() as database:
            return dict(_where_in(database, "SELECT * FROM vectors WHERE digest", digests))
        return {}

    def put(self, rows: Iterable[tuple[bytes, bytes]], keep: int) -> None:
        with suppress(CacheLostError), self._file.transaction(write=True) as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            database.execute(
                "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", (keep,)
            )

    def delete(self) -> None:
        self._file.delete()


def _write_terms(database: sqlite3.Connection, change: IndexChange) -> None:
    old = IndexView(database).usage(change.described)
    terms = {key: change.applied(key, old.get(key, UNUSED)) for key in sorted(change.described)}
    # A list whose spare postings are used up is made again from every entry.
    short = (key for key, use in terms.items() if len(use.postings) < min(use.skills, DEPTH))
    refilled: dict[int, list[int]] = {key: [] for key in short}
    for number, *row in database.execute(f"SELECT id, {_ENTRY} FROM skills") if refilled else ():
        for key, posting, _ in IndexEntry._make(row).postings(number):
            if key in refilled:
                refilled[key].append(posting)
    for key, postings in refilled.items():
        terms[key] = terms[key]._replace(postings=sorted(postings, reverse=True))
    database.executemany(
        "INSERT OR REPLACE INTO terms VALUES (?, ?, ?, ?)",
        ((k, u.skills, u.described, array("I", u.postings[: 2 * DEPTH])) for k, u in terms.items()),
    )
    unused = (key for key, use in terms.items() if not use.skills)
    database.executemany("DELETE FROM terms WHERE key = ?", zip(unused))


def _where_in(database: sqlite3.Connection, query: str, values: Iterable[object]) -> Iterator[Any]:
    remaining = iter(values)
    while chunk := list(islice(remaining, 512)):
        # Few distinct lengths, so that SQLite's prepared statements are reused.
        chunk += [None] * (-len(chunk) % 16)
        yield from database.execute(f"{query} IN ({'?,' * (len(chunk) - 1)}?)", chunk).fetchall()
