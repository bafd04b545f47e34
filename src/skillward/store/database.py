"""Opens the store: private to its owner, migrated forwards, and set aside when damaged."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from skillward.atomic import locked
from skillward.errors import SkillwardError

FILE_NAME = "skillward.db"
SCHEMA_VERSION = 2
"""`schema/N/` holds the statements that take a store from version N - 1 to N."""

_BUSY_SECONDS = 30
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class StoreError(SkillwardError):
    """The store cannot be used."""


class Store(threading.local):
    """Each thread has a connection of its own, so that no reader waits for a writer.

    Every failure of SQLite becomes a `StoreError`.
    """

    def __init__(self, home: Path | None) -> None:
        """With no `home` the store is in memory. The file is opened on first use."""
        self.path = home / FILE_NAME if home else None
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    @property
    def identity(self) -> int:
        """Changes when the file is replaced by another."""
        try:
            return os.stat(self.path).st_ino if self.path else 0
        except OSError:
            return -1

    def open(self) -> None:
        if not self._connection:
            self._current()

    def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        with self._connected() as connection:
            return connection.execute(sql, _storable(parameters)).fetchall()

    def row(self, sql: str, *parameters: object) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *parameters)), None)

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, *parameters)
        return row[0] if row else None

    def run(self, sql: str, *parameters: object) -> int:
        """Execute a statement, and return the id of the row that it inserted."""
        with self._connected() as connection:
            return connection.execute(sql, _storable(parameters)).lastrowid or 0

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction(), self._connected() as connection:
            connection.executemany(sql, map(_storable, rows))

    def insert(self, table: str, **columns: object) -> int:
        """Add or replace a row. Names come from the code; values are bound."""
        names, marks = ", ".join(columns), ", ".join("?" * len(columns))
        return self.run(f"REPLACE INTO {table} ({names}) VALUES ({marks})", *columns.values())

    def get(self, key: str) -> Any:
        """A single value that this profile remembers, or None."""
        return self.value("SELECT value FROM meta WHERE key = ?", key)

    def put(self, key: str, value: str | float) -> None:
        self.insert("meta", key=key, value=value)

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[None]:
        """All or nothing. An inner transaction is part of the outer one.

        Every commit survives the death of the process. A `durable` one waits for the disk, and
        survives a power cut too.
        """
        with self._connected() as connection:
            if connection.in_transaction:
                yield
                return
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            try:
                connection.execute("BEGIN IMMEDIATE")
                with connection:
                    yield
            finally:
                with suppress(sqlite3.Error):  # a damaged store's connection is gone by now
                    connection.execute("PRAGMA synchronous = NORMAL")

    def scrub(self) -> None:
        """Leave no trace of deleted rows, in the file or in its write-ahead log."""
        self.run("VACUUM")
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise StoreError("Another process is reading the store. Stop it and try again.")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        connection = self._current()
        try:
            yield connection
        except sqlite3.Error as error:
            if self._set_aside_if_damaged(error):
                raise StoreError(self._report_damage()) from error
            raise StoreError(f"The store {self.path} cannot be used: {error}.") from error

    def _current(self) -> sqlite3.Connection:
        """Reopens when the file was replaced: another process may have set it aside."""
        connection = self._connection
        if connection and (connection.in_transaction or self._inode == self.identity):
            return connection
        self.close()
        try:
            return self._open()
        except (OSError, sqlite3.Error) as error:
            if not self._set_aside_if_damaged(error):
                self.close()
                raise StoreError(f"The store {self.path} cannot be opened: {error}.") from error
        self._report_damage()
        return self._current()

    def _open(self) -> sqlite3.Connection:
        if self.path and not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)  # SQLite gives its other files the same mode
        self._inode = self.identity
        connection = self._connection = sqlite3.connect(
            self.path or ":memory:",
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.row_factory = sqlite3.Row
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > SCHEMA_VERSION:
            self.close()
            raise StoreError(
                f"The store {self.path} was written by a newer Skillward (format {version}; this "
                f"one reads up to {SCHEMA_VERSION}). It was not touched. Upgrade Skillward."
            )
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA synchronous = NORMAL")
        if version < SCHEMA_VERSION:
            with self._alone():
                _migrate(connection)
        connection.execute("SELECT count(*) FROM meta")
        return connection

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if self.path is None:
            yield
        else:
            with locked(self.path.with_suffix(".lock"), _BUSY_SECONDS):
                yield

    def _set_aside_if_damaged(self, error: Exception) -> bool:
        if not self.path or getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGE:
            return False
        try:
            with self._alone():
                if self._inode == self.identity:  # else another process was first
                    aside = f"{self.path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{self._inode}"
                    for suffix in ("-wal", "-shm", ""):
                        with suppress(FileNotFoundError):
                            os.rename(f"{self.path}{suffix}", aside + suffix)
        except OSError:
            return False
        self._connection = None
        return True

    def _report_damage(self) -> str:
        text = (
            f"The store was damaged, and was set aside as {self.path}.damaged-*. "
            "Your skills are untouched, and history starts again from them."
        )
        self.insert("notices", at=time.time(), audience="owner", text=text)
        return text


def _migrate(connection: sqlite3.Connection) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    current = connection.execute("PRAGMA user_version").fetchone()[0]
    for version in range(current + 1, SCHEMA_VERSION + 1):
        files = sorted((Path(__file__).parent / "schema" / str(version)).glob("*.sql"))
        script = "".join(file.read_text("utf-8") for file in files)
        connection.executescript(f"BEGIN; {script} PRAGMA user_version = {version}; COMMIT;")


def _storable(parameters: Sequence[object]) -> list[object]:
    """SQLite refuses the lone surrogates that JSON from a model can hold."""
    return [
        value.encode("utf-8", "backslashreplace").decode()
        if isinstance(value, str) and not value.isascii()
        else value
        for value in parameters
    ]
