"""Opens the store: private to its owner, migrated forwards, and salvaged when damaged."""

from __future__ import annotations

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

from skillward.atomic import locked, make_private_folder
from skillward.errors import SkillwardError
from skillward.profile import STORE_NAME
from skillward.store.table import field_names, storable, to_columns, to_record

R = TypeVar("R")

SCHEMA_VERSION = 2
"""`schema/N/` holds the statements that take a store from version N - 1 to N."""

BUSY_SECONDS = 3.0
"""How long a statement waits for another process. A host's hook has to answer within seconds."""
_IMPATIENT_SECONDS = 30
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_WAL_MENDED: dict[tuple[int, ...], tuple[int, ...]] = {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}
# Where memory that several processes map is known to be coherent, as a write-ahead log needs.
_LOCAL_SYSTEMS = {"ext3", "ext4", "xfs", "btrfs", "f2fs", "tmpfs", "overlay"}


class StoreError(SkillwardError):
    """The store cannot be used."""


class SalvagedError(StoreError):
    """A transaction met damage, and was lost. The store has been rebuilt, and works again."""


class Store(threading.local):
    """Each thread has a connection of its own. Every failure of SQLite becomes a `StoreError`.

    After one wait in vain, statements fail at once for a while, so waits do not add up.
    """

    def __init__(self, home: Path | None) -> None:
        """With no `home` the store is in memory. The file is opened on first use."""
        self.path = home / STORE_NAME if home else None
        self.patience = BUSY_SECONDS
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._waits = 0.0
        self._gave_up = -float("inf")

    @property
    def identity(self) -> int:
        """Changes when the file is replaced by another."""
        try:
            return os.stat(self.path).st_ino if self.path else 0
        except OSError:
            return -1

    @property
    def journal_mode(self) -> str:
        """`wal`, or `delete` for the rollback journal."""
        return str(self.value("PRAGMA journal_mode"))

    def open(self) -> None:
        if not self._connection:
            self._current()

    def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        return self._execute(sql, parameters)[0]

    def row(self, sql: str, *parameters: object) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *parameters)), None)

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, *parameters)
        return row[0] if row else None

    def column(self, sql: str, *parameters: object) -> list[Any]:
        """The first column of each row."""
        return [row[0] for row in self.rows(sql, *parameters)]

    def pairs(self, sql: str, *parameters: object) -> dict[Any, Any]:
        """The second column of each row, by the first."""
        return {row[0]: row[1] for row in self.rows(sql, *parameters)}

    def select(self, kind: type[R], source: str, *parameters: object) -> list[R]:
        """The rows of `source`, such as "uses WHERE target = ?", as records: see `store.table`."""
        sql = f"SELECT {', '.join(field_names(kind))} FROM {source}"
        return [to_record(kind, row) for row in self.rows(sql, *parameters)]

    def first(self, kind: type[R], source: str, *parameters: object) -> R | None:
        return next(iter(self.select(kind, f"{source} LIMIT 1", *parameters)), None)

    def run(self, sql: str, *parameters: object) -> int:
        """Execute a statement, and return the id of the row that it inserted."""
        return self._execute(sql, parameters)[1]

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        values = ([*map(storable, row)] for row in rows)
        with self.transaction():
            self._using(lambda connection: connection.executemany(sql, values))

    def insert(self, table: str, record: object = None, /, **columns: object) -> int:
        """Add or replace a row, of a record's fields and `columns`. Names come from the code."""
        columns = columns if record is None else to_columns(record) | columns
        names, marks = ", ".join(columns), ", ".join("?" * len(columns))
        return self.run(f"REPLACE INTO {table} ({names}) VALUES ({marks})", *columns.values())

    def update(self, table: str, where: Mapping[str, object], /, **columns: object) -> None:
        sql = f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in columns)} {_where(where)}"
        self.run(sql, *columns.values(), *where.values())

    def delete(self, table: str, /, **where: object) -> None:
        self.run(f"DELETE FROM {table} {_where(where)}", *where.values())

    def trim(self, table: str, kept: int, order: str = "rowid", /, **where: object) -> None:
        """Of the rows with these values, keep the last in this order. The table needs a rowid."""
        older = f"SELECT rowid FROM {table} {_where(where)} ORDER BY {order} DESC LIMIT -1 OFFSET ?"
        self.run(f"DELETE FROM {table} WHERE rowid IN ({older})", *where.values(), kept)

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
        connection = self._current()
        if connection.in_transaction:
            yield
            return
        try:
            if durable:
                connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("BEGIN IMMEDIATE")
            self._gave_up = -float("inf")
            with connection:
                yield
        except sqlite3.Error as error:
            raise self._handled(error, connection) from error
        finally:
            if durable:
                with suppress(sqlite3.Error):  # a damaged store's connection is closed by now
                    connection.execute("PRAGMA synchronous = NORMAL")

    def tables_by_target(self) -> list[str]:
        """Every table that files rows under the path of a skill."""
        return self.column(TABLES_BY_TARGET)

    def check(self) -> None:
        """Read every page, and salvage the store if one is damaged."""
        if self.value("PRAGMA integrity_check(1)") != "ok":
            self._salvage()

    def scrub(self) -> None:
        """Leave no trace of deleted rows, in the file or in its write-ahead log."""
        self.run("VACUUM")
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise StoreError("Another process is reading the store. Stop it and try again.")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _execute(self, sql: str, parameters: Sequence[object]) -> tuple[list[sqlite3.Row], int]:
        """A statement that meets damage outside a transaction is run again, on the new store."""

        def execute(connection: sqlite3.Connection) -> tuple[list[sqlite3.Row], int]:
            cursor = connection.execute(sql, [*map(storable, parameters)])
            return cursor.fetchall(), cursor.lastrowid or 0

        in_transaction = self._connection and self._connection.in_transaction
        try:
            return self._using(execute)
        except SalvagedError:
            if in_transaction:
                raise
        return self._using(execute)

    def _using(self, work: Callable[[sqlite3.Connection], R]) -> R:
        connection = self._current()
        try:
            return work(connection)
        except sqlite3.Error as error:
            raise self._handled(error, connection) from error

    def _current(self) -> sqlite3.Connection:
        """Reopens when the file was replaced: another process may have salvaged it."""
        connection = self._connection
        if not connection or not (connection.in_transaction or self._inode == self.identity):
            connection = self._open_or_salvage()
        if (waits := self._wait_seconds()) != self._waits:
            self._waits = waits
            connection.execute(f"PRAGMA busy_timeout = {waits * 1000:.0f}")
        return connection

    def _open_or_salvage(self, *, salvaged: bool = False) -> sqlite3.Connection:
        try:
            return self._open()
        except (OSError, sqlite3.Error) as error:
            self.close()
            if salvaged or not self._is_damage(error):
                raise self._failure(error) from error
        self._salvage()
        return self._open_or_salvage(salvaged=True)

    def _open(self) -> sqlite3.Connection:
        self.close()
        if self.path and not self.path.exists():
            from skillward.store.migration import create

            make_private_folder(self.path.parent)
            with self._alone():
                if not self.path.exists():
                    create(self.path)
        self._inode, self._waits = self.identity, self._wait_seconds()
        connection = self._connection = connect(self.path, self._waits)
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > SCHEMA_VERSION:
            self.close()
            raise StoreError(
                f"The store {self.path} was written by a newer Skillward (format {version}; this "
                f"one reads up to {SCHEMA_VERSION}). It was not touched. Upgrade Skillward."
            )
        if self.path and not version:  # a store gets its name only once it is complete
            raise _EmptiedError
        if version < SCHEMA_VERSION:
            from skillward.store.migration import migrate

            with self._alone():
                migrate(connection)
        is_wal = connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal"
        if self.path and is_wal and not wal_is_safe(self.path.parent):
            with suppress(sqlite3.OperationalError):  # in use: the next process tries again
                connection.execute("PRAGMA journal_mode = DELETE")
        connection.execute("SELECT count(*) FROM meta")
        return connection

    def _alone(self) -> AbstractContextManager[None]:
        """Keeps other processes from creating, migrating or salvaging the store meanwhile."""
        if not self.path:
            return nullcontext()
        return locked(self.path.with_suffix(".lock"), self._wait_seconds())

    def _wait_seconds(self) -> float:
        return self.patience if time.monotonic() - self._gave_up > _IMPATIENT_SECONDS else 0.05

    def _is_damage(self, error: Exception) -> bool:
        damaged = isinstance(error, _EmptiedError) or _code(error) in _DAMAGE
        return bool(self.path) and damaged

    def _handled(self, error: sqlite3.Error, connection: sqlite3.Connection) -> StoreError:
        """What to raise in place of `error`. If it is damage, the store is salvaged first."""
        if connection is self._connection:  # else an inner statement has salvaged it
            if not self._is_damage(error):
                return self._failure(error)
            self._salvage()
        return SalvagedError("The store was damaged, and was rebuilt. Try again.")

    def _failure(self, error: Exception) -> StoreError:
        is_busy = isinstance(error, TimeoutError) or _code(error) == sqlite3.SQLITE_BUSY
        if is_busy and self._wait_seconds() == self.patience:
            self._gave_up = time.monotonic()
        why = "another process has locked it" if is_busy else error
        return StoreError(f"The store {self.path} cannot be used: {why}.")

    def _salvage(self) -> None:
        from skillward.store.salvage import salvage

        self.close()
        try:
            with self._alone():
                if self.path and self._inode == self.identity:  # else another process was first
                    salvage(self.path)
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from error


class _EmptiedError(sqlite3.DatabaseError):
    """The file has been cut to nothing."""


def wal_is_safe(folder: Path, version: tuple[int, ...] = sqlite3.sqlite_version_info) -> bool:
    """Whether a write-ahead log can be trusted here. Else the rollback journal is used.

    Older SQLite can corrupt one that several processes write (sqlite.org/wal.html#walresetbug),
    and network mounts and virtual machines' shared folders break it.
    """
    if version < _WAL_MENDED.get(version[:2], (3, 51, 3)):
        return False
    with suppress(OSError):
        if sys.platform == "darwin":
            return folder.stat().st_dev == os.stat("/Users").st_dev
        real = folder.resolve()
        mounts = [line.split() for line in os.fsdecode(_MOUNTS.read_bytes()).splitlines()]
        kinds = {Path(point.replace(r"\040", " ")): kind for _, point, kind, *_ in mounts}
        return next((kinds[p] for p in (real, *real.parents) if p in kinds), "") in _LOCAL_SYSTEMS
    return False


def connect(path: Path | None, seconds: float) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path or ":memory:", timeout=seconds, isolation_level=None, check_same_thread=False
    )
    connection.row_factory = sqlite3.Row
    connection.text_factory = lambda data: data.decode(errors="replace")  # after a flipped bit
    try:
        for pragma in ("secure_delete = ON", "fullfsync = ON", "synchronous = NORMAL"):
            connection.execute(f"PRAGMA {pragma}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _where(columns: Iterable[str]) -> str:
    return f"WHERE {' AND '.join(f'{name} IS ?' for name in columns) or 1}"


_MOUNTS = Path("/proc/self/mounts")
TABLES_BY_TARGET = """
SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
WHERE tables.type = 'table' AND columns.name = 'target'
"""
MOVE_TARGETS = """
UPDATE OR IGNORE {} SET target = rtrim(?2 || substr(target, length(?1) + 1), '/')
WHERE substr(target || '/', 1, length(?1)) = ?1
"""
"""In one table, gives the paths that start with one prefix another in its place."""
