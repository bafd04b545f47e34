"""The index on disk: each skill's entry, and for each term the skills that hold it most strongly.

Keeping only the strongest skills of a term is what makes the cost of a prompt, and of a change to
one skill, independent of the size of the library.
"""

import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice, repeat
from operator import add
from pathlib import Path
from typing import Any, NamedTuple

from skillward.store.cache_file import CacheFile, CacheLostError

ID_BITS = 24
ID_MASK = (1 << ID_BITS) - 1
DEPTH = 96
"""How many postings of a term a prompt reads."""
_KEPT = 2 * DEPTH  # the spare ones take the place of skills that go
_REMEMBERED_TERMS, _REMEMBERED_ENTRIES = 20_000, 2000


class TermUsage(NamedTuple):
    """How the library uses one term."""

    skills: int = 0
    described: int = 0
    """How many skills have it in their name, description or card."""
    postings: Sequence[int] = ()
    """The skills that hold it most strongly, each as `impact << ID_BITS | id`."""


class IndexEntry(NamedTuple):
    """What is kept of one skill. Strengths are bytes, in the order of the keys."""

    name: str
    terms: bytes
    """Sorted 32-bit keys."""
    term_strengths: bytes
    """In its own text."""
    card_strengths: bytes
    described: bytes
    """For each term, bits that say where it stands out: in the name, description or card."""
    pairs: bytes
    pair_strengths: bytes
    card_pairs: bytes
    card_pair_strengths: bytes
    actions: str
    """The kinds of work that it says it does, between spaces."""
    exclusions: str
    """One excluded case a line: the terms that set it apart, its other terms and its text."""

    def impacts(self) -> Iterator[tuple[int, int, bool]]:
        """Each term's key, its strength, and whether it stands out."""
        keys = memoryview(self.terms).cast("I")
        strengths = map(min, map(add, self.term_strengths, self.card_strengths), repeat(255))
        return zip(keys, strengths, map(bool, self.described), strict=True)


class IndexRecord(NamedTuple):
    """An entry, with what is stored beside it and not needed for every prompt."""

    entry: IndexEntry
    handle: str
    """Its name, in the form that is looked up."""
    spellings: frozenset[str]
    """The words that a typo may be corrected to."""
    summary: str
    """What an embedding model reads."""


_ENTRY = ", ".join(IndexEntry._fields)
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS skills (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, handle TEXT, stamp INTEGER, summary TEXT);
CREATE INDEX IF NOT EXISTS skills_by_handle ON skills (handle);
CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, {_ENTRY});
CREATE TABLE IF NOT EXISTS terms (
    key INTEGER PRIMARY KEY, skills INTEGER, described INTEGER, postings BLOB);
CREATE TABLE IF NOT EXISTS spellings (word TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS spellings_by_end ON spellings (substr(word, -3));
CREATE TABLE IF NOT EXISTS state (
    id INTEGER PRIMARY KEY, size INTEGER, version INTEGER, complete INTEGER, listing INTEGER);
INSERT OR IGNORE INTO state VALUES (1, 0, 0, 0, NULL)
"""


class _Read(NamedTuple):
    """The rows that were read of one version of the index."""

    version: int
    usage: dict[int, TermUsage | None]
    entries: dict[int, IndexEntry]


class IndexView:
    """The index at one moment. It is a `Corpus`."""

    def __init__(self, database: sqlite3.Connection, memory: Callable[[int], _Read]) -> None:
        self._database = database
        state = database.execute("SELECT size, version, complete, listing FROM state").fetchone()
        self.size: int = state[0]
        self.version: int = state[1]
        """Differs after every change."""
        self.complete = bool(state[2])
        """Whether the whole library has been indexed once."""
        self.listing: int | None = state[3]
        """A checksum of the names and stamps, if they were confirmed since the last change."""
        self._read = memory(self.version)

    def usage(self, keys: Collection[int]) -> dict[int, TermUsage]:
        known = self._read.usage
        new: dict[int, TermUsage | None] = {term: None for term in keys if term not in known}
        rows = _where_in(self._database, "SELECT * FROM terms WHERE key", list(new))
        for term, skills, described, postings in rows:
            new[term] = TermUsage(skills, described, memoryview(postings).cast("I")[:DEPTH])
        known.update(new)
        return {term: use for term in keys if (use := known[term])}

    def entries(self, ids: Collection[int]) -> dict[int, IndexEntry]:
        known, query = self._read.entries, f"SELECT id, {_ENTRY} FROM entries WHERE id"
        for row in _where_in(self._database, query, [at for at in ids if at not in known]):
            known[row[0]] = IndexEntry._make(row[1:])
        return {number: known[number] for number in sorted(ids) if number in known}

    def named(self, handles: Collection[str]) -> list[tuple[str, int, str]]:
        query = "SELECT handle, id, name FROM skills WHERE handle"
        return list(_where_in(self._database, query, handles))

    def spellings(self, word: str) -> list[str]:
        # One edit leaves the start or the end of a word as it was.
        rows = self._database.execute(
            "SELECT word FROM spellings WHERE (word BETWEEN ? AND ? OR substr(word, -3) = ?)"
            " AND abs(length(word) - ?) < 3",
            (word[:2], word[:2] + "\uffff", word[-3:], len(word)),
        )
        return [spelling for (spelling,) in rows]

    def first_names(self, count: int) -> list[str]:
        rows = self._database.execute("SELECT name FROM skills ORDER BY name LIMIT ?", (count,))
        return [name for (name,) in rows]

    def stamps(self) -> dict[str, int]:
        return dict(self._database.execute("SELECT name, stamp FROM skills"))

    def summaries(self) -> dict[int, str]:
        return dict(self._database.execute("SELECT id, summary FROM skills"))


class SearchIndex:
    """Every method raises `CacheLostError` if it finds the file damaged."""

    def __init__(self, path: Path) -> None:
        self._file = CacheFile(path, _SCHEMA)
        self._read = _Read(0, {}, {})

    @contextmanager
    def snapshot(self) -> Iterator[IndexView]:
        with self._file.transaction() as database:
            yield IndexView(database, self._memory)

    def write(
        self, records: Sequence[tuple[int, IndexRecord]], removed: Iterable[str] = ()
    ) -> None:
        """Store these records, each with its stamp, and drop the skills with these names."""
        with self._file.transaction(write=True) as database:
            batch = _Batch(database)
            for name in [*removed, *(record.entry.name for _, record in records)]:
                batch.remove(name)
            for stamp, record in records:
                batch.add(stamp, record)
            batch.finish()

    def mark_complete(self, size: int) -> None:
        """Unless skills are missing, as when the file was deleted between two writes."""
        with self._file.transaction(write=True) as database:
            database.execute("UPDATE state SET complete = 1 WHERE size >= ?", (size,))

    def confirm(self, version: int, listing: int) -> None:
        with self._file.transaction(write=True) as database:
            database.execute("UPDATE state SET listing = ? WHERE version = ?", (listing, version))

    def delete(self) -> None:
        self._file.delete()

    def _memory(self, version: int) -> _Read:
        read = self._read
        full = len(read.usage) > _REMEMBERED_TERMS or len(read.entries) > _REMEMBERED_ENTRIES
        if full or read.version != version:
            read = self._read = _Read(version, {}, {})
        return read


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


class _Batch:
    """DraftChanges to skills, gathered so that each term's row is written once."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.growth = 0
        self.freed: dict[str, int] = {}
        self.gone: dict[int, set[int]] = defaultdict(set)
        self.new: dict[int, list[int]] = defaultdict(list)
        self.described: dict[int, int] = defaultdict(int)

    def remove(self, name: str) -> None:
        execute = self.database.execute
        for (number,) in execute("SELECT id FROM skills WHERE name = ?", (name,)).fetchall():
            row = execute(f"SELECT {_ENTRY} FROM entries WHERE id = ?", (number,)).fetchone()
            for term, impact, described in IndexEntry._make(row).impacts():
                self.gone[term].add(impact << ID_BITS | number)
                self.described[term] -= described
            execute("DELETE FROM skills WHERE id = ?", (number,))
            execute("DELETE FROM entries WHERE id = ?", (number,))
            self.freed[name] = number
            self.growth -= 1

    def add(self, stamp: int, record: IndexRecord) -> None:
        execute, name = self.database.execute, record.entry.name
        # A skill keeps its id, since ids have few bits and skills are edited without end.
        number = self.freed.get(name) or self._unused_id()
        row = (number, name, record.handle, stamp, record.summary)
        execute("INSERT INTO skills VALUES (?, ?, ?, ?, ?)", row)
        execute(
            f"INSERT INTO entries VALUES (?{', ?' * len(record.entry)})", (number, *record.entry)
        )
        self.database.executemany(
            "INSERT OR IGNORE INTO spellings VALUES (?)", zip(record.spellings)
        )
        for term, impact, described in record.entry.impacts():
            self.new[term].append(impact << ID_BITS | number)
            self.described[term] += described
        self.growth += 1

    def finish(self) -> None:
        query = "SELECT * FROM terms WHERE key"
        old = {row[0]: row[1:] for row in _where_in(self.database, query, self.described)}
        rows: dict[int, tuple[int, int, list[int]]] = {}
        for term, more in self.described.items():
            skills, described, packed = old.get(term, (0, 0, b""))
            postings = array("I", packed).tolist()
            # Below the last posting of a list that was cut, skills that we cannot see come first.
            floor = postings[-1] if postings and len(postings) < skills else 0
            gone, new = self.gone.get(term, ()), self.new.get(term, ())
            postings = [posting for posting in postings if posting not in gone]
            postings += [posting for posting in new if posting >= floor]
            rows[term] = skills + len(new) - len(gone), described + more, postings
        self._refill({t: row[2] for t, row in rows.items() if len(row[2]) < min(row[0], DEPTH)})
        self.database.executemany(
            "INSERT OR REPLACE INTO terms VALUES (?, ?, ?, ?)",
            (
                (term, skills, described, array("I", sorted(postings, reverse=True)[:_KEPT]))
                for term, (skills, described, postings) in sorted(rows.items())
                if skills
            ),
        )
        self.database.executemany(
            "DELETE FROM terms WHERE key = ?", ((term,) for term, row in rows.items() if not row[0])
        )
        self.database.execute(
            "UPDATE state SET size = size + ?, version = random(), listing = NULL", (self.growth,)
        )

    def _refill(self, short: dict[int, list[int]]) -> None:
        """Read every entry to make these lists again, now that their spare postings are used up."""
        if not short:
            return
        for postings in short.values():
            postings.clear()
        for number, *row in self.database.execute(f"SELECT id, {_ENTRY} FROM entries"):
            for term, impact, _ in IndexEntry._make(row).impacts():
                if term in short:
                    short[term].append(impact << ID_BITS | number & ID_MASK)

    def _unused_id(self) -> int:
        highest = self.database.execute("SELECT max(id) FROM skills").fetchone()[0] or 0
        return max(int(highest), *self.freed.values(), 0) + 1


def _where_in(database: sqlite3.Connection, query: str, values: Iterable[object]) -> Iterator[Any]:
    remaining = iter(values)
    while chunk := list(islice(remaining, 512)):
        # Few distinct lengths, so that SQLite's prepared statements are reused.
        chunk += [None] * (-len(chunk) % 16)
        yield from database.execute(f"{query} IN ({'?,' * (len(chunk) - 1)}?)", chunk).fetchall()
