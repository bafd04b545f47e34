"""Finds the conversations that the hosts on this machine have kept. They are only read."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from skillward.cache import stamp
from skillward.conversations.loads import invoked_skills, requested_skills
from skillward.conversations.messages import Conversation, Message, parse_messages
from skillward.conversations.speech import users_words
from skillward.conversations.transcripts import read_session, read_transcript
from skillward.errors import UsageError
from skillward.profile import Profile
from skillward.skills.hosts import CLAUDE_CODE, CODEX
from skillward.store.hermes_state import HermesState
from skillward.text.display import seconds

HOSTS = ("hermes", "claude-code", "codex")
_RECENT_MESSAGES = 50_000
_RECENT_FILES = 200


class PastSession(NamedTuple):
    """A conversation that has not been read yet."""

    name: str
    at: float
    """When it was last added to."""
    read: Callable[[], Conversation]
    """Raises `OSError` or `UsageError`."""


def past_sessions(
    profile: Profile, since: float = 0, folder: Path | None = None
) -> list[PastSession]:
    """Newest first. `folder` takes the place of Hermes's folder of `session_*.json` files."""
    state = HermesState(profile.hermes_home)

    def stored(session: str) -> Conversation:
        messages = tuple(parse_messages(state.messages(session)))
        return Conversation(messages, session, "hermes", state.origin(session))

    def saved(path: Path) -> Conversation:
        read, written = read_transcript(path), path.stat().st_mtime
        if not read.messages:
            raise UsageError("it has no messages.")
        session = read.id or path.stem.removeprefix("session_")
        messages = [replace(message, at=message.at or written) for message in read.messages]
        return Conversation(messages, session, "hermes", state.origin(session))

    folder = folder or (profile.hermes_home and profile.hermes_home / "sessions")
    found = [
        *(
            PastSession(f"Session {s}", seconds(t), partial(stored, s))
            for s, t in state.sessions().items()
        ),
        *_in_files(folder.glob("session_*.json") if folder else (), saved),
        *_in_files(_session_files(HOSTS), _read_file),
    ]
    return sorted((each for each in found if each.at >= since), key=lambda each: -each.at)


def past_prompts(profile: Profile, hosts: Collection[str] = HOSTS) -> list[tuple[str, list[str]]]:
    """Recent prompts, oldest first, each with the skills that the agent chose to load for it.

    A prompt that loaded nothing is left out: that does not show that no skill fits.
    """
    files = sorted(_in_files(_session_files(hosts), _read_file), key=lambda each: each.at)
    pairs = [p for f in files[-_RECENT_FILES:] for p in _prompts_in(f.name, stamp(f.name))]
    sessions: defaultdict[str, list[Message]] = defaultdict(list)
    state = HermesState(profile.hermes_home if "hermes" in hosts else None)
    for entry in state.prompts_and_loads(_RECENT_MESSAGES):
        with suppress(UsageError):  # a model wrote the calls
            sessions[entry["session_id"]] += parse_messages([entry])
    pairs += [pair for messages in sessions.values() for pair in _prompts(messages)]
    loaded: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for prompt, name in pairs:
        loaded[prompt][name] = None
    return [(prompt, list(names)) for prompt, names in loaded.items()]


def _prompts(messages: Iterable[Message]) -> Iterator[tuple[str, str]]:
    prompt = ""
    for message in messages:
        if message.role == "user":  # a user who named the skill left the agent nothing to choose
            prompt = "" if invoked_skills(message.text) else users_words(message)
        for call in message.calls if prompt else ():
            for asked in requested_skills(call):
                yield prompt, asked if call.name == "skill_view" else os.path.basename(asked)


@lru_cache(2 * _RECENT_FILES)
def _prompts_in(path: str, _stamp: int) -> tuple[tuple[str, str], ...]:
    with suppress(OSError), open(path, "rb") as file:
        signs = (b'"user"', b'"Skill"', b"SKILL.md")
        lines = (x for x in file if b'"tool_result"' not in x and any(s in x for s in signs))
        return tuple(_prompts(read_session(lines).messages))
    return ()


def _session_files(hosts: Collection[str]) -> Iterator[Path]:
    if "claude-code" in hosts:
        yield from Path(CLAUDE_CODE.home()).glob("projects/**/*.jsonl")
    if "codex" in hosts:
        yield from Path(CODEX.home()).glob("*sessions/**/*.jsonl")


def _in_files(paths: Iterable[Path], read: Callable[[Path], Conversation]) -> Iterator[PastSession]:
    for path in filter(Path.is_file, paths):
        with suppress(OSError):  # its host may have removed it meanwhile
            yield PastSession(str(path), path.stat().st_mtime, partial(read, path))


def _read_file(path: Path) -> Conversation:
    with path.open("rb") as file:
        conversation = read_session(file)
    return replace(conversation, id=conversation.id or path.stem)
