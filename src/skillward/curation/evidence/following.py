"""Follows a conversation, and turns each tool call into evidence about the skill that it served."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from skillward.conversations.loads import invoked_skills
from skillward.conversations.messages import Message, ToolCall
from skillward.conversations.results import judge_result
from skillward.curation.evidence.diagnosis import diagnosis
from skillward.curation.evidence.events import LOAD, Event
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import MAX_BYTES
from skillward.text.display import excerpt
from skillward.text.secrets import redact
from skillward.workspace import Workspace

MAX_COMMAND = 240
_TURNS_IN_FORCE = 3

_FIRST_WORD = re.compile(r"(?:cd \S+ *(?:&&|;) *|\w+=\S* +|sudo +)*(?:\S*/)?([\w.+-]+)")

# Agents add these or not as the mood takes them, and they change nothing that the command does.
_TRIMMING = re.compile(r"(?: 2>&1)?(?: *\| *(?:head|tail)(?: -(?:n ?)?\d+)?)?$")


class Known(NamedTuple):
    name: str
    target: str | None = None
    path: str | None = None


class Skills:
    """What following needs to know of a library. One serves many conversations."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.called = lru_cache(4096)(self._called)
        self._text = lru_cache(32)(_page)

    def _called(self, name: str) -> Known:
        if entry := self._workspace.catalog.find(name):
            return Known(entry.name, self._workspace.profile.key(entry.path), entry.path)
        return Known(excerpt(redact(name[:400]), 64))

    def mentions(self, skill: Known, program: str) -> bool:
        text = self._text(skill.path) if skill.path else ""
        word = rf"{re.escape(program)}(?<![\w-].{{{len(program)}}})(?![\w-])"
        return program in text and bool(re.search(word, text))


def _page(folder: str) -> str:
    with suppress(OSError), open(f"{folder}/{SKILL_FILE}", "rb") as stream:
        return stream.read(MAX_BYTES).decode("utf-8", "replace")
    return ""


class Follower:
    def __init__(self, skills: Skills, conversation: str) -> None:
        self.events: list[Event] = []
        self._skills, self._conversation = skills, conversation
        self._turn = 0
        self._loaded: dict[Known, int] = {}
        """The turn in which each skill was last loaded, the latest last."""

    def read(self, messages: Iterable[tuple[Message, float]]) -> None:
        for message, at in messages:
            if message.role == "user":
                self.prompt(message.text, at)
            elif message.answers:
                self.result(message.answers, message.text, at)

    def prompt(self, text: str, at: float) -> None:
        self._turn += 1
        for skill in map(self._load, invoked_skills(text)):
            self._add((self._turn, skill.name), at, skill, LOAD, "worked")

    def result(self, call: ToolCall, text: str, at: float) -> None:
        result = judge_result(text, call.command)
        name = call.text("name") if call.name == LOAD else ""
        skill: Known | None
        if name:
            skill = self._load(name) if result.worked else self._skills.called(name)
        else:
            skill = self._served(call.command)
        # A command sent to the background has only been started, whatever its result says.
        command = _kept(call.command) if skill and not call.arguments.get("background") else ""
        error = diagnosis(result.error, command) if skill and result.error else ""
        identity = (call.id, name or call.command[:MAX_COMMAND])
        self._add(identity, at, skill, call.name, result.outcome.value, command, error)

    def _load(self, name: str) -> Known:
        skill = self._skills.called(name)
        self._loaded.pop(skill, None)
        self._loaded[skill] = self._turn
        return skill

    def _served(self, command: str) -> Known | None:
        """The loaded skill that names the command's program, or else one that was just loaded."""
        loaded = list(reversed(self._loaded))
        recent = next((s for s in loaded if self._turn - self._loaded[s] < _TURNS_IN_FORCE), None)
        if loaded not in ([], [recent]) and (program := _FIRST_WORD.match(command)):
            return next((s for s in loaded if self._skills.mentions(s, program[1])), recent)
        return recent

    def _add(
        self, identity: object, at: float, skill: Known | None, tool: str, outcome: str, *text: str
    ) -> None:
        # Some models give every call the same id, so the id alone does not tell calls apart.
        seed = ascii((self._conversation, identity, tool, outcome)).encode()
        key = int.from_bytes(hashlib.blake2b(seed, digest_size=8).digest(), signed=True)
        name, target = (skill.name, skill.target) if skill else (None, None)
        command, error = text or ("", "")
        place = (self._conversation, self._turn, name, target)
        self.events.append(Event(key, at, *place, excerpt(tool, 64), outcome, command, error))


def _kept(command: str) -> str:
    """A script or a long command is a piece of work, not a way to call a program."""
    line = " ".join(part.strip() for part in command.split("\\\n"))
    if len(line) > MAX_COMMAND or not line.isprintable():
        return ""
    return redact(_TRIMMING.sub("", line))
