"""Copies every row that can still be read out of a damaged store."""

from __future__ import annotations

import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from skillward.store.database import SCHEMA_VERSION
from skillward.store.migration import migrate, new_store

_PAGE = 4096
_MOST_PROBES = 200_000
_HISTORY = {"changes", "versions", "files", "blobs", "chunks"}
# A skill whose head is lost must not look new. One with no change left gets a baseline.
_HEADS_FROM_CHANGES = """
INSERT OR IGNORE INTO heads
    (target, kind, name, identity, description, version, live, stamp, archived)
    SELECT target, kind, name, identity, '', after, after NOTNULL AND NOT removes, 0, 0
    FROM changes WHERE NOT imported ORDER BY position DESC, id DESC;
DELETE FROM roots;
"""
_NOTICE = "The store was damaged, and was set aside as {aside}. {result}. No skill was touched."
_TABLES = "SELECT name FROM sqlite_schema WHERE type = 'table'"
_FIRST_COLUMNS = "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk"


def salvage(path: Path) -> None:
    """Put a sound store in the place of a damaged one, with a notice that says what was lost."""
    aside = Path(f"{path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{path.stat().st_ino}")
    with new_store(path) as new:
        tables, harmed = _copy_rows(path, new)
        migrate(new)
        if "heads" in harmed:
            new.executescript(_HEADS_FROM_CHANGES)
        new.execute("UPDATE heads SET stamp = 0")  # the next look stores what is on disk again
        if _HISTORY.isdisjoint(harmed):  # so `forget` may delete the damaged file
            new.execute("REPLACE INTO meta (key, value) VALUES (?, 1)", (f"salvaged {aside.name}",))
        changes = new.execute("SELECT count(*) FROM changes").fetchone()[0]
        lost = f"some rows of {', '.join(harmed)} were lost" if harmed else "no row was lost"
        result = f"It was rebuilt with {changes:,} changes, and {lost}"
        if harmed == tables:
            result = "Nothing in it could be read, so history starts again from your skills"
        new.execute(
            "INSERT INTO notices (at, audience, text) VALUES (?, 'owner', ?)",
            (time.time(), _NOTICE.format(aside=aside, result=result)),
        )
        _copy_files(path, aside)  # a move would leave the place empty, if the process died here


def _copy_rows(damaged: Path, new: sqlite3.Connection) -> tuple[list[str], list[str]]:
    """Fill `new`, in the format of the damaged store. Returns all tables, and those harmed."""
    copy = Path(f"{damaged}.copy")
    try:
        _copy_files(damaged, copy)
        _mend_header(copy)
        with closing(sqlite3.connect(copy)) as old:
            old.text_factory = lambda data: data.decode(errors="replace")
            version = SCHEMA_VERSION
            with suppress(sqlite3.Error, UnicodeError):
                old.execute("PRAGMA writable_schema = ON")  # so that it reads a file cut short
                version = 1 if old.execute("PRAGMA user_version").fetchone()[0] == 1 else version
            migrate(new, version)
            tables = [name for (name,) in new.execute(_TABLES)]
            with new:
                new.execute("BEGIN")
                return tables, [name for name in tables if not _copy_table(old, new, name)]
    finally:
        for leftover in damaged.parent.glob(f"{copy.name}*"):
            leftover.unlink()


def _copy_files(store: Path, copy: Path) -> None:
    shutil.copy(store, copy)
    for ending in ("-wal", "-journal"):
        with suppress(FileNotFoundError):
            shutil.copy(f"{store}{ending}", f"{copy}{ending}")


def _mend_header(copy: Path) -> None:
    """Give the file a sound start, and a size of whole pages."""
    with copy.open("rb+") as file:
        if size := copy.stat().st_size:
            file.write(b"SQLite format 3\0" + _PAGE.to_bytes(2) + b"\1\1\0\x40\x20\x20")
            file.truncate(size + -size % _PAGE)


def _copy_table(old: sqlite3.Connection, new: sqlite3.Connection, table: str) -> bool:
    """Whether all of it could be read."""
    columns = [row[1] for row in new.execute(f"PRAGMA table_info({table})")]
    keys = [name for (name,) in new.execute(_FIRST_COLUMNS, (table,))] or ["rowid"]
    select = f"SELECT {keys[0]}, {', '.join(columns)} FROM {table} NOT INDEXED"
    insert = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(columns))})"
    if table == "sqlite_sequence":  # an id is never given twice
        insert = "UPDATE sqlite_sequence SET seq = max(seq, ?2) WHERE name = ?1"

    def copy(condition: str, *parameters: object) -> tuple[bool, Any]:
        """Whether it reached the end, and the last key that it read."""
        last = None
        try:
            for last, *values in old.execute(f"{select} {condition}", parameters):  # noqa: B007
                with suppress(sqlite3.IntegrityError):
                    new.execute(insert, values)
        except (sqlite3.DatabaseError, UnicodeError):
            return False, last
        return True, last

    whole, low = copy(f"ORDER BY {', '.join(keys)}")
    if not whole:  # read from the other end, and then try each row between the two
        high = copy(f"ORDER BY {', '.join(f'{key} DESC' for key in keys)}")[1]
        if isinstance(low or 0, int) and isinstance(high or 0, int):
            last = high or _highest(old, table, keys[0])
            for key in range(low or 1, min(last, (low or 0) + _MOST_PROBES) + 1):
                copy(f"WHERE {keys[0]} = ?", key)
    return whole


def _highest(old: sqlite3.Connection, table: str, key: str) -> int:
    """A bound on a table's keys, where its last row cannot be read."""
    for sql in (f"SELECT max({key}) FROM {table}", f"SELECT {_MOST_PROBES} FROM sqlite_schema"):
        with suppress(sqlite3.DatabaseError, UnicodeError):
            highest = old.execute(sql).fetchone()
            return highest[0] if highest and isinstance(highest[0], int) else 0
    return 0
