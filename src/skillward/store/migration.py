"""Makes a new store, and takes an old one to today's format."""

from __future__ import annotations

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

from skillward.atomic import flush, flush_folder, write_new
from skillward.profile import user_prefix
from skillward.skills.managed import own_words
from skillward.skills.skill import Skill
from skillward.store import database
from skillward.store.database import MOVE_TARGETS, SCHEMA_VERSION, TABLES_BY_TARGET
from skillward.text.diagnosis import diagnosis
from skillward.text.safe_commands import Blanks, safe_command


def create(path: Path) -> None:
    with new_store(path) as connection:
        migrate(connection)


@contextmanager
def new_store(path: Path) -> Iterator[sqlite3.Connection]:
    """An empty database to fill. It takes the place of `path` once it is complete and on disk."""
    new = Path(f"{path}.new")
    new.unlink(missing_ok=True)
    write_new(new, b"", 0o600, durable=False)  # SQLite gives its other files the same mode
    try:
        with closing(database.connect(new, 0)) as connection:
            connection.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;")
            yield connection
            if database.wal_is_safe(path.parent):
                connection.execute("PRAGMA journal_mode = WAL")
        with new.open("rb+") as file:
            flush(file.fileno())
        for ending in ("-wal", "-shm", "-journal"):
            Path(f"{path}{ending}").unlink(missing_ok=True)
        new.replace(path)
    finally:
        new.unlink(missing_ok=True)
    flush_folder(path.parent)


def migrate(connection: sqlite3.Connection, until: int = SCHEMA_VERSION) -> None:
    _add_functions(connection)
    current = connection.execute("PRAGMA user_version").fetchone()[0]
    for version in range(current + 1, until + 1):
        files = sorted((Path(__file__).parent / "schema" / str(version)).glob("*.sql"))
        script = "".join(file.read_text("utf-8") for file in files)
        with connection:
            connection.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {version};")
            if version == 2:  # format 1 spelt out the user's home folder
                for (table,) in connection.execute(TABLES_BY_TARGET).fetchall():
                    connection.execute(MOVE_TARGETS.format(table), (user_prefix(), f"~{os.sep}"))
    if 0 < current < until:  # what a migration erases must leave the file
        connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")


def _add_functions(connection: sqlite3.Connection) -> None:
    """The SQL functions that reduce the commands which format 1 kept whole to what is safe.

    A skill that cannot be found from the store's folder has no words to keep.
    """
    file = connection.execute("PRAGMA database_list").fetchone()[2]
    blanks: defaultdict[str, Blanks] = defaultdict(Blanks)

    @lru_cache(256)
    def words(target: str | None) -> str:
        folder = Path(file).parents[1] / target if file and target else None
        return own_words(Skill.load(folder)) if folder and folder.is_dir() else ""

    def command(text: str, target: str | None) -> str:
        return safe_command(text, words(target))

    def numbers(text: str, target: str | None, conversation: str) -> str:
        return blanks[conversation].reduce(text, words(target))[1]

    def error(line: str, text: str, target: str | None) -> str:
        return diagnosis(line, command(text, target), words(target))

    connection.create_function("safe_command", 2, command)
    connection.create_function("blanks_of", 3, numbers)
    connection.create_function("safe_error", 3, error)
