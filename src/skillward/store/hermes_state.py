"""Hermes's `state.db`, which is only ever read."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillward.errors import SkillwardError
from skillward.store.foreign import ForeignDatabase

_STRUCTURED = "\0json:"
_MESSAGES = "SELECT session_id, role, content, tool_calls, tool_call_id, timestamp FROM messages"
_ANCESTORS = """
WITH RECURSIVE line (id, parent) AS (
    SELECT id, parent_session_id FROM sessions WHERE id = ?1
    UNION SELECT sessions.id, parent_session_id FROM sessions, line
    WHERE sessions.id = line.parent AND (?2 OR end_reason = 'compression'))
SELECT id FROM line LIMIT -1 OFFSET 1
"""
# A terminal has neither user nor chat. A subagent's or a cron job's prompt is no person's.
_AUDIENCES = """
SELECT count(DISTINCT CASE WHEN coalesce(user_id, chat_id) IS NULL THEN ''
                           ELSE source || ' ' || coalesce(user_id, chat_id) END),
       total(coalesce(chat_type, 'dm') != 'dm' OR source IN ('api_server', 'webhook'))
FROM sessions WHERE parent_session_id IS NULL AND source != 'cron'
"""


class HermesState:
    """Empty where there is no such file. One that cannot be read raises `SkillwardError`."""

    def __init__(self, home: Path | None) -> None:
        self._path = home / "state.db" if home and (home / "state.db").is_file() else None
        self._database = self._path and ForeignDatabase(self._path)

    def sessions(self) -> dict[str, object]:
        """The time of each session's last message, by its id."""
        rows = self._rows("SELECT session_id, max(timestamp) FROM messages GROUP BY session_id")
        return {row[0]: row[1] for row in rows}

    def messages(self, session: str) -> Iterator[dict[str, Any]]:
        """In OpenAI's format, with `session_id` and `timestamp`."""
        which = "session_id = ? AND role IN ('user', 'assistant', 'tool')"
        return map(_message, self._rows(f"{_MESSAGES} WHERE {which} ORDER BY id", session))

    def prompts_and_loads(self, latest: int) -> Iterator[dict[str, Any]]:
        """Among the `latest` messages of all sessions, the user's, and the calls for a skill."""
        which = (
            "id > (SELECT max(id) FROM messages) - ? "
            "AND (role = 'user' OR tool_calls LIKE '%skill_view%')"
        )
        return map(_message, self._rows(f"{_MESSAGES} WHERE {which} ORDER BY id", latest))

    def origin(self, session: str) -> str:
        """The first session of those that compression, branches and subagents link to this one."""
        return str([session, *(row[0] for row in self._rows(_ANCESTORS, session, True))][-1])

    def compressed_from(self, session: str) -> list[str]:
        """The ids that a conversation had before compression, the latest first. It never waits."""
        with suppress(SkillwardError):
            if self._path:
                rows = ForeignDatabase(self._path, timeout=0.2).rows(_ANCESTORS, session, False)
                return [row[0] for row in rows]
        return []

    def is_one_persons(self) -> bool:
        """Whether whoever reads a reply also wrote every past prompt, as far as can be told."""
        with suppress(SkillwardError):
            return all(people <= 1 and not shared for people, shared in self._rows(_AUDIENCES))
        return False

    def _rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        return self._database.rows(sql, *parameters) if self._database else []


def _message(row: sqlite3.Row) -> dict[str, Any]:
    session, role, content, calls, call_id, at = row
    message = {"session_id": session, "role": role, "tool_call_id": call_id, "timestamp": at}
    try:
        message["tool_calls"] = calls and json.loads(calls)
        if isinstance(content, str) and content.startswith(_STRUCTURED):
            content = json.loads(content.removeprefix(_STRUCTURED))
    except ValueError:  # one damaged message does not cost the conversation
        pass
    message["content"] = content
    return message
