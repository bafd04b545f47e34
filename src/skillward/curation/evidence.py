"""Takes uses and evidence from conversations, as they go on and from the hosts' past."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from skillward.conversations.attribution import Attribution, Credit, Loaded
from skillward.conversations.messages import Conversation, Message, ToolCall, parse_messages
from skillward.conversations.past import past_sessions
from skillward.errors import UsageError
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE, list_files, tree_digest
from skillward.skills.hosts import HOSTS
from skillward.skills.managed import own_words
from skillward.skills.roots import host_roots
from skillward.store.evidence import LOAD, Event, Evidence, days_ago, key_of
from skillward.store.hermes_state import HermesState
from skillward.store.history import Forgotten
from skillward.store.uses import Use, record_uses, tally
from skillward.text.diagnosis import diagnosis
from skillward.text.display import excerpt
from skillward.text.safe_commands import Blanks
from skillward.workspace import Workspace

Progress = Callable[[Sequence[Any], str], Iterable[Any]]

MAX_COMMAND = 240
_TOOL = re.compile(r"[\w.:-]{1,64}", re.ASCII)
_BATCH = 2000  # events in one transaction
# Agents add these or not as the mood takes them, and they change nothing that the command does.
# The look-ahead only saves time.
_TRIMMING = re.compile(r"(?=[ |])(?: 2>&1)?(?: *\| *(?:head|tail)(?: -(?:n ?)?\d+)?)?$")


class Observer:
    """Reads conversations, and then saves what they show. Reading one again adds nothing."""

    def __init__(self, workspace: Workspace) -> None:
        self.events: list[Event] = []
        self.uses: dict[str, list[Use]] = {}
        """By the skill's folder."""
        self._workspace = workspace
        self._entry = lru_cache(4096)(self._find)
        self._forgotten = lru_cache(4096)(Forgotten(workspace.store).until)
        self._version = lru_cache(4096)(_version)
        self._loaded = lru_cache(2048)(self._load)
        self._target = lru_cache(4096)(workspace.profile.key)

    def read(self, conversation: Conversation) -> None:
        def find(name: str) -> Loaded | None:
            entry = self._entry(name, conversation.host, conversation.cwd)
            return self._loaded(entry.name, entry.path) if entry else None

        found, origin = Attribution(conversation.messages, find), conversation.origin
        origin, blanks = origin or conversation.id, Blanks()
        credited = (c for c in found.credits if not self._is_forgotten(c.skill, c.at))
        self.events += [self._event(credit, origin, blanks) for credit in credited]
        for use in (use for use in found.uses if not self._is_forgotten(use.skill, use.at)):
            if path := use.skill.path:
                calls, key = (len(use.calls), use.calls.count(False)), key_of(origin, use.id)
                since, digest = self._version(path)
                digest = digest if since <= use.at else ""  # it was another version, now unknown
                judged = Use(use.at, use.outcome, digest, conversation.id, *calls, key)
                self.uses.setdefault(path, []).append(judged)

    def save(self, *, evidence: bool = True) -> int:
        """Returns how many events were new."""
        workspace = self._workspace
        store, oldest = workspace.store, days_ago(workspace.settings.evidence_days)
        with store.transaction():
            for path, uses in self.uses.items():
                record_uses(store, workspace.profile.key(path), uses)
            added = Evidence(store).record(self.events, oldest) if evidence else 0
        self.events, self.uses = [], {}
        return added

    def _is_forgotten(self, skill: Loaded | None, at: float) -> bool:
        return bool(skill and 0 < at <= (self._forgotten(skill.name) or 0))

    def _find(self, name: str, host: str, cwd: str) -> Entry | None:
        """Of several skills of one name, the one that this host would load in this folder."""
        catalog = self._workspace.catalog
        by_path = name.startswith(("/", "~", "."))
        folder = os.path.realpath(os.path.join(cwd, os.path.expanduser(name))) if by_path else ""
        first = catalog.find(folder or name) or catalog.find(name.rpartition("/")[2])
        if not first or first.path == folder or not (cwd and host in HOSTS):
            return first
        own = [root.path for root in host_roots(host, cwd, self._workspace.profile)]
        # Another host's copy may have been lent to it. Another project's it has never seen.
        seen = [
            e for e in catalog.named(first.name) if e.root.path in own or host not in e.root.hosts
        ]
        return min(seen, key=lambda e: [*own, e.root.path].index(e.root.path), default=None)

    def _load(self, name: str, path: str) -> Loaded:
        entry = self._workspace.catalog.at(path)
        return Loaded(name, path, own_words(entry.load()) if entry else "")

    def _event(self, credit: Credit, conversation: str, blanks: Blanks) -> Event:
        call, skill, outcome = credit.call, credit.skill, credit.result.outcome.value
        tool = call.name if call and not credit.is_load else LOAD
        name = excerpt(skill.name, 64) if skill else None
        # Some models give every call the same id, so the id alone does not tell calls apart.
        asked = call and ((credit.is_load and call.text("name")) or call.command[:MAX_COMMAND])
        key = key_of(conversation, (call.id, asked) if call else (credit.turn, name), tool, outcome)
        target = self._target(skill.path) if skill and skill.path else None
        event = key, credit.at, conversation, credit.turn, name, target
        tool = tool if _TOOL.fullmatch(tool) else "unknown"
        if not skill or not call or credit.is_load:
            return Event(*event, tool, outcome)
        command, numbers = blanks.reduce(_one_line(call), skill.text)
        error = credit.result.error and diagnosis(credit.result.error, command, skill.text)
        return Event(*event, tool, outcome, command, numbers, error)


def observe(workspace: Workspace, conversation: Conversation) -> list[str]:
    """Record a conversation at the end of a turn. Returns the folders of its skills."""
    observer, keep = Observer(workspace), workspace.settings.evidence_enabled
    observer.read(conversation)
    used = list(observer.uses)
    if used or (keep and observer.events):
        observer.save(evidence=keep)
    return used


@dataclass(frozen=True)
class LiveTurn:
    """A turn of Hermes's. Nothing is judged or written until it is over."""

    session: str
    history: Sequence[Mapping[str, Any]]
    """The conversation so far, which ends with this turn's prompt."""
    began: float = field(default_factory=time.time)
    results: list[Message] = field(default_factory=list)

    def saw(self, call: ToolCall, result: str) -> None:
        self.results.append(Message(0, "tool", result, answers=call, at=time.time()))

    def keep(self, workspace: Workspace, *, interrupted: bool = False) -> None:
        spoken = (m for m in self.history if m.get("role") in ("user", "assistant", "tool"))
        # Earlier turns are on record. Without their times, they are only judged anew.
        messages = [replace(message, at=0) for message in parse_messages(spoken)]
        messages[-1:] = [replace(prompt, at=self.began) for prompt in messages[-1:]]
        messages += [*self.results, *([] if interrupted else [Message(0, "assistant", "")])]
        origin = HermesState(workspace.profile.hermes_home).origin(self.session)
        used = observe(workspace, Conversation(messages, self.session, "hermes", origin))
        store, key = workspace.store, workspace.profile.key
        workspace.update_usage({Path(path): tally(store, key(path)).to_json() for path in used})


@dataclass
class Backfill:
    sessions: int = 0
    messages: int = 0
    new_events: int = 0
    problems: list[str] = field(default_factory=list)


def backfill(
    workspace: Workspace,
    days: float,
    sessions_dir: Path | None = None,
    limit: int | None = None,
    progress: Progress = lambda sessions, label: sessions,
) -> Backfill:
    """Read the newest `limit` sessions of the last `days`, of every host."""
    if sessions_dir and not sessions_dir.is_dir():
        raise UsageError(f"{sessions_dir} is not a folder.")
    done, observer, since = Backfill(), Observer(workspace), days_ago(days)
    recent = past_sessions(workspace.profile, since, sessions_dir)[:limit][::-1]
    for session in progress(recent, "Reading conversations"):
        try:
            conversation = session.read()
        except (OSError, UsageError) as error:
            done.problems.append(f"{session.name} was skipped: {excerpt(str(error), 300)}")
            continue
        if any(message.at >= since for message in conversation.messages):  # or it is an old copy
            observer.read(conversation)
            done.sessions += 1
            done.messages += len(conversation.messages)
        if len(observer.events) >= _BATCH:
            done.new_events += observer.save()
    done.new_events += observer.save()
    return done


def _version(folder: str) -> tuple[float, str]:
    """Since when a skill has been as it is now, and its digest."""
    try:
        return os.path.getmtime(f"{folder}/{SKILL_FILE}"), tree_digest(list_files(folder))
    except OSError:
        return 0, ""


def _one_line(call: ToolCall) -> str:
    """A script or a long command is a piece of work, not a way to call a program.

    One that was sent to the background has only been started, whatever its result says.
    """
    line = " ".join(part.strip() for part in call.command.split("\\\n"))
    is_script = len(line) > MAX_COMMAND or not line.isprintable() or "`" in line or "$(" in line
    is_started = call.arguments.get("background") or call.arguments.get("run_in_background")
    return "" if is_script or is_started else _TRIMMING.sub("", line)
