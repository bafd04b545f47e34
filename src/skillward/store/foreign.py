"""Opens a database that belongs to another program, such as Hermes's `state.db`."""

import sqlite3
import weakref
from functools import cached_property
from operator import methodcaller
from pathlib import Path

from skillward.errors import SkillwardError


class ForeignDatabase:
    """It is never created or written, and holds no lock between queries."""

    def __init__(self, path: Path, timeout: float = 5.0) -> None:
        self._path, self._timeout = path, timeout

    def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        """A failure of SQLite becomes a message that names the file."""
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise SkillwardError(f"{self._path} cannot be read: {error}.") from error

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        uri = f"{self._path.absolute().as_uri()}?mode=ro"
        connection = sqlite3.connect(uri, timeout=self._timeout, uri=True, check_same_thread=False)
        weakref.finalize(self, connection.close).atexit = False
        connection.row_factory = sqlite3.Row
        connection.text_factory = methodcaller("decode", "utf-8", "replace")
        return connection


def evolver_events(path: Path) -> list[sqlite3.Row]:
    """The tool calls in curator-evolver's database, in order. A row with no tool ends a turn."""
    return ForeignDatabase(path).rows(_EVOLVER_EVENTS)


_EVOLVER_EVENTS = """
SELECT id, created_at, coalesce(nullif(session_id, ''), task_id) AS session,
       tool_name, is_error, args_json, result_preview FROM tool_events
UNION ALL SELECT id, created_at, session_id, NULL, 0, '', '' FROM turn_events
ORDER BY 2, 1
"""
