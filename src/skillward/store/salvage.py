"""Copies every row that can still be read out of a damaged store."""

from __future__ import annotations

import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from skillward.store.database import SCHEMA_VERSION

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
_FIRST_COLUMNS = "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk"


def salvage(
    damaged: Path,
    aside: Path,
    new: sqlite3.Connection,
    migrate: Callable[[sqlite3.Connection, int], None],
) -> None:
    """Fill the empty database `new`, with a notice that says what was lost."""
    copy = Path(f"{damaged}.copy")
    try:
        _copy_for_reading(damaged, copy)
        with closing(sqlite3.connect(copy)) as old:
            old.text_factory = lambda data: data.decode(errors="replace")
            version = SCHEMA_VERSION
            with suppress(sqlite3.Error, UnicodeError):
                old.execute("PRAGMA writable_schema = ON")  # so that it reads a file cut short
                version = 1 if old.execute("PRAGMA user_version").fetchone()[0] == 1 else version
            migrate(new, version)
            tables = new.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
            with new:
                new.execute("BEGIN")
                harmed = [name for (name,) in tables if not _copy_table(old, new, name)]
    finally:
        for leftover in damaged.parent.glob(f"{copy.name}*"):
            leftover.unlink()
    migrate(new, SCHEMA_VERSION)
    if "heads" in harmed:
        new.executescript(_HEADS_FROM_CHANGES)
    if _HISTORY.isdisjoint(harmed):
        new.execute("REPLACE INTO meta (key, value) VALUES (?, 1)", (f"salvaged {aside.name}",))
    changes = new.execute("SELECT count(*) FROM changes").fetchone()[0]
    if len(harmed) == len(tables):
        result = "Nothing in it could be read, so history starts again from your skills"
    else:
        lost = f"some rows of {', '.join(harmed)} were lost" if harmed else "no row was lost"
        result = f"It was rebuilt with {changes:,} changes, and {lost}"
    text = f"The store was damaged, and was set aside as {aside}. {result}. No skill was touched."
    new.execute("UPDATE heads SET stamp = 0")  # the next look stores again what is still on disk
    new.execute(
        "INSERT INTO notices (at, audience, text) VALUES (?, 'owner', ?)", (time.time(), text)
    )


def _copy_for_reading(damaged: Path, copy: Path) -> None:
    """A copy in whole pages, with a sound start to its header."""
    shutil.copy(damaged, copy)
    for suffix in ("-wal", "-journal"):
        with suppress(FileNotFoundError):
            shutil.copy(f"{damaged}{suffix}", f"{copy}{suffix}")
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
