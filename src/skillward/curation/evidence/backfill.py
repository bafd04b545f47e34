"""Takes evidence from past conversations: Hermes's `state.db`, and its `session_*.json` files."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from skillward.conversations.messages import MAX_BYTES, read_messages
from skillward.curation.evidence.events import Event, days_ago, record
from skillward.curation.evidence.following import Follower, Skills
from skillward.errors import SkillwardError, UsageError
from skillward.profile import Profile
from skillward.store import foreign
from skillward.text.display import excerpt
from skillward.workspace import Workspace

Progress = Callable[[Sequence[Any], str], Iterable[Any]]

_ROLES = ("user", "assistant", "tool")
_CHUNK = 200  # messages in memory at once
_BATCH = 2000  # events in one transaction


@dataclass
class Backfill:
    sessions: int = 0
    messages: int = 0
    new_events: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Session:
    name: str
    at: float
    read: Callable[[], tuple[str, Iterable[tuple[dict[str, Any], float]]]]
    """Gives its id, and its messages with their times."""


def backfill(
    workspace: Workspace,
    days: float,
    sessions_dir: Path | None = None,
    limit: int | None = None,
    progress: Progress = lambda items, label: items,
) -> Backfill:
    """Read the newest `limit` sessions of the last `days`. Reading one again adds nothing."""
    home, done, skills = workspace.profile.hermes_home, Backfill(), Skills(workspace)
    if sessions_dir and not sessions_dir.is_dir():
        raise UsageError(f"{sessions_dir} is not a folder.")
    folder, since = sessions_dir or (home and home / "sessions"), days_ago(days)
    events: list[Event] = []
    with hermes_state(workspace.profile) as state:
        found = [*_in_state(state), *_in_files(folder, since)]
        recent = sorted((s for s in found if s.at >= since), key=lambda s: -s.at)[:limit]
        for session in progress(recent[::-1], "Reading conversations"):
            try:
                name, messages = session.read()
                follower = Follower(skills, conversation_of(state, name))
                for chunk in _chunks(messages):
                    entries, times = zip(*chunk, strict=True)
                    follower.read(zip(read_messages(entries), times, strict=True))
                    done.messages += len(chunk)
            except (OSError, ValueError, RecursionError, UsageError) as error:
                done.problems.append(f"{session.name} was skipped: {excerpt(str(error))}")
                continue
            done.sessions += bool(name)
            events += follower.events
            if len(events) >= _BATCH:
                done.new_events += record(workspace, events)
                events.clear()
    done.new_events += record(workspace, events)
    return done


@contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """Another program's database. A failure of SQLite becomes a message that names the file."""
    try:
        with foreign.read_only(path) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = partial(str, encoding="utf-8", errors="replace")
            yield database
    except sqlite3.Error as error:
        raise SkillwardError(f"{path} cannot be read: {error}.") from error


@contextmanager
def hermes_state(profile: Profile) -> Iterator[sqlite3.Connection | None]:
    if profile.hermes_home and (path := profile.hermes_home / "state.db").is_file():
        with read_only(path) as state:
            yield state
    else:
        yield None


def conversation_of(state: sqlite3.Connection | None, session: str) -> str:
    """Compression, branches and subagents make new sessions, which are not new witnesses."""
    seen = []
    while state and session not in seen:
        seen.append(session)
        row = state.execute("SELECT parent_session_id FROM sessions WHERE id = ?", [session])
        session = next((parent for (parent,) in row if parent), session)
    return session


def seconds(when: object, otherwise: float) -> float:
    """A time that another program wrote, as a number or in ISO 8601."""
    with suppress(ValueError, OverflowError):
        if isinstance(when, int | float):
            return float(when)
        return datetime.fromisoformat(str(when)).timestamp()
    return otherwise


def _in_state(state: sqlite3.Connection | None) -> Iterator[_Session]:
    def messages(session: str) -> Iterator[tuple[dict[str, Any], float]]:
        for row in state.execute(_MESSAGES, [session]) if state else ():
            message = {**row, "tool_calls": None}
            with suppress(ValueError):  # one damaged message does not cost the conversation
                message["tool_calls"] = json.loads(row["tool_calls"] or "null")
                if str(row["content"]).startswith("\0json:"):
                    message["content"] = json.loads(row["content"].removeprefix("\0json:"))
            yield message, seconds(row["timestamp"], 0)

    latest = "SELECT session_id, max(timestamp) FROM messages GROUP BY session_id"
    for name, at in state.execute(latest).fetchall() if state else ():
        yield _Session(f"Session {name}", seconds(at, 0), partial(lambda s: (s, messages(s)), name))


def _in_files(folder: Path | None, since: float) -> Iterator[_Session]:
    def read(path: Path) -> tuple[str, list[tuple[dict[str, Any], float]]]:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES >> 20} MB.")
        data = json.loads(path.read_bytes())
        if not isinstance(data, dict) or not isinstance(data.get("messages"), list):
            raise ValueError('it has no list of "messages".')
        at = seconds(data.get("last_updated") or data.get("session_start"), path.stat().st_mtime)
        if at < since:  # a copy of an old file
            return "", []
        messages = (m for m in data["messages"] if isinstance(m, dict) and m.get("role") in _ROLES)
        name = str(data.get("session_id") or path.stem.removeprefix("session_"))
        return name, [(message, at) for message in messages]

    for path in filter(Path.is_file, sorted(folder.glob("session_*.json"))) if folder else ():
        yield _Session(str(path), path.stat().st_mtime, partial(read, path))


def _chunks(
    messages: Iterable[tuple[dict[str, Any], float]],
) -> Iterator[list[tuple[dict[str, Any], float]]]:
    """Cut only where no result is parted from its call."""
    chunk: list[tuple[dict[str, Any], float]] = []
    for message, at in messages:
        if len(chunk) >= _CHUNK and message["role"] != "tool":
            yield chunk
            chunk = []
        chunk.append((message, at))
    if chunk:
        yield chunk


_MESSAGES = f"""
SELECT role, iif(role = 'assistant', NULL, content) AS content, tool_calls, tool_call_id, timestamp
FROM messages WHERE session_id = ? AND role IN {_ROLES} ORDER BY id
"""
