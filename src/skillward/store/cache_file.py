"""A SQLite file that threads and processes share, and that may be deleted or damaged."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_WAIT_SECONDS = 30
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}


class CacheLostError(Exception):
    """The file was damaged or removed in mid-use. The next use finds an empty one."""


class _Connection(sqlite3.Connection):
    inode = 0

    def __del__(self) -> None:
        self.close()


class CacheFile:
    """A rollback journal, not WAL: it opens faster, and one file can be replaced safely."""

    def __init__(self, path: Path, schema: str) -> None:
        self.path, self._schema = path, schema
        self._idle: list[_Connection] = []

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        connection = self._connection()
        try:
            if not connection.execute("PRAGMA user_version").fetchone()[0]:
                connection.executescript(
                    f"BEGIN IMMEDIATE; {self._schema}; PRAGMA user_version = 1; COMMIT"
                )
            if write:
                connection.execute("PRAGMA cache_size = -32000")  # in KiB
                connection.execute("PRAGMA synchronous = OFF")  # all of it can be made again
                connection.execute("PRAGMA cache_spill = OFF")  # readers wait only for the commit
            with connection:
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
        except (sqlite3.DatabaseError, ValueError, TypeError, IndexError) as error:
            # Damage inside a value gets past SQLite, and shows when the value is unpacked.
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            connection.close()
            if self._inode() == connection.inode:
                if code not in _DAMAGE:
                    raise
                self.delete()
            raise CacheLostError(f"{self.path}: {error}") from error
        self._idle.append(connection)

    def delete(self) -> None:
        for suffix in ("-journal", ""):
            with suppress(FileNotFoundError):
                os.unlink(f"{self.path}{suffix}")

    def _connection(self) -> _Connection:
        with suppress(IndexError):
            while connection := self._idle.pop():
                if connection.inode == self._inode():
                    return connection
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        connection = sqlite3.connect(
            self.path,
            timeout=_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            factory=_Connection,
        )
        connection.inode = self._inode()
        return connection

    def _inode(self) -> int:
        try:
            return os.stat(self.path).st_ino
        except FileNotFoundError:
            return -1
