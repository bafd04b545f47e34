"""Opens a database that belongs to another program, such as Hermes's `state.db`."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from skillward.errors import SkillwardError


def read_only(path: Path, timeout: float = 5.0) -> closing[sqlite3.Connection]:
    """It is never created or written. Raises `sqlite3.Error`."""
    uri = f"{path.absolute().as_uri()}?mode=ro"
    return closing(sqlite3.connect(uri, timeout=timeout, uri=True))


def rows(
    path: Path, sql: str, parameters: Sequence[object] = (), timeout: float = 5.0
) -> list[sqlite3.Row]:
    """The answer to one query. A failure of SQLite becomes a message that names the file."""
    try:
        with read_only(path, timeout) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            return database.execute(sql, parameters).fetchall()
    except sqlite3.Error as error:
        raise SkillwardError(f"{path} cannot be read: {error}.") from error


def evolver_events(path: Path) -> list[sqlite3.Row]:
    """The tool calls in curator-evolver's database, in order. A row with no tool ends a turn."""
    return rows(path, _EVOLVER_EVENTS)


_EVOLVER_EVENTS = """
SELECT id, created_at, coalesce(nullif(session_id, ''), task_id) AS session,
       tool_name, is_error, args_json, result_preview FROM tool_events
UNION ALL SELECT id, created_at, session_id, NULL, 0, '', '' FROM turn_events
ORDER BY 2, 1
"""
