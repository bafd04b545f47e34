"""Credits a conversation's tool calls to skills, and judges each use. The one rule for all hosts.

A call belongs to the loaded skill that names its program, or else to the skill last loaded within
three turns. A use is judged by the turn that loaded it, and by later turns that ran its programs.
It failed if the user corrected that work, or if its calls ended in failure. It worked if the user
confirmed it. Anything else is unknown: an exit status of 0 does not show that the job was done.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from skillward.conversations.loads import invoked_skills, requested_skills
from skillward.conversations.messages import Message, ToolCall
from skillward.conversations.results import Outcome, Result, judge_result
from skillward.conversations.speech import Reaction, reaction, starts_review, users_words
from skillward.skills.shell import working_commands
from skillward.store import uses
from skillward.text.safe_commands import is_mentioned

_TURNS_IN_FORCE = 3
_SUBSTITUTION = re.compile(r"\$\([^()]*\)|`[^`]*`")


class Loaded(NamedTuple):
    """A skill that a conversation loaded."""

    name: str
    path: str | None = None
    """Its folder; None if it is not in the library."""
    text: str = ""


class Credit(NamedTuple):
    """A tool call, or a load by the user, with the skill that it served."""

    at: float
    turn: int
    skill: Loaded | None
    call: ToolCall | None
    result: Result
    is_load: bool = False


@dataclass
class SeenUse:
    skill: Loaded
    id: str
    """Tells it from the conversation's other uses of the skill, each time that it is read."""
    at: float
    turn: int
    """That of the load."""
    active: int
    """The last turn that worked with it."""
    calls: list[bool] = field(default_factory=list)
    """Whether each worked. Passing faults, and turns that were cut short, are left out."""
    reaction: Reaction | None = None

    @property
    def outcome(self) -> uses.Outcome:
        calls = self.calls
        failed = calls and uses.outcome_of(len(calls), calls.count(False), calls[-1]) == "failed"
        if failed or self.reaction == "corrected":
            return "failed"
        return "worked" if self.reaction else "unknown"


class Attribution:
    """`find` gives the library's skill of a name or folder, or None."""

    def __init__(self, messages: Iterable[Message], find: Callable[[str], Loaded | None]) -> None:
        self.credits: list[Credit] = []
        self.uses: list[SeenUse] = []
        self._find, self._turn, self._typed = find, 0, Counter[str]()
        self._in_force: dict[Loaded, SeenUse] = {}
        """The last use of each skill, the latest last."""
        self._unfinished: list[tuple[SeenUse, bool]] = []
        self._read(messages)

    def _read(self, messages: Iterable[Message]) -> None:
        previous = None
        for message in messages:
            if starts_review(message):  # it reads skills to edit them
                return
            if message.role == "user":
                self._prompt(message, is_new=previous != "user")
            elif message.answers:
                self._result(message, message.answers)
            elif message.role == "assistant" and not message.calls:
                for use, worked in self._unfinished:
                    use.calls.append(worked)
                self._unfinished.clear()
            previous = message.role

    def _prompt(self, message: Message, *, is_new: bool) -> None:
        self._turn += is_new
        self._unfinished.clear()
        self._react(message, self._turn - 1)
        for skill in filter(None, map(self._find, invoked_skills(message.text))):
            self._typed[skill.name] += 1
            self._load(skill, f"typed {self._typed[skill.name]}", message.at)
            loaded = Credit(message.at, self._turn, skill, None, Result(Outcome.WORKED), True)
            self.credits.append(loaded)

    def _result(self, message: Message, call: ToolCall) -> None:
        command = call.command
        result, asked = judge_result(message.text, command), requested_skills(call)
        for name in asked:
            # A name that no skill has may be the user's own words.
            skill = self._find(name) or (Loaded(name.rpartition("/")[2]) if result.worked else None)
            if skill and result.worked:
                self._load(skill, call.id or f"turn {self._turn}", message.at)
            self.credits.append(Credit(message.at, self._turn, skill, call, result, True))
        if not asked:
            use = self._served(command)
            served = use.skill if use else None
            self.credits.append(Credit(message.at, self._turn, served, call, result))
            counts = result.outcome is not Outcome.TRANSIENT
            if use and use.active == self._turn and counts and not call.is_bookkeeping:
                self._unfinished.append((use, result.worked))
        self._react(message, self._turn)

    def _react(self, message: Message, turn: int) -> None:
        """A correction stands, whatever is said once it has been acted on."""
        words = users_words(message) if self._in_force else ""
        judged = [use for use in self._in_force.values() if use.active == turn] if words else []
        if judged and (said := reaction(words)):
            for use in judged:
                use.reaction = said if use.reaction != "corrected" else use.reaction

    def _load(self, skill: Loaded, identity: str, at: float) -> None:
        use = self._in_force.pop(skill, None)
        if not use or use.turn != self._turn:
            self.uses.append(use := SeenUse(skill, identity, at, self._turn, self._turn))
        self._in_force[skill] = use

    def _served(self, command: str) -> SeenUse | None:
        latest = list(reversed(self._in_force.values()))
        if latest and (ran := working_commands(_SUBSTITUTION.sub("_", command[:1000]))):
            for use in latest:
                if is_mentioned(ran[0].name, use.skill.text):
                    if self._turn - use.active < _TURNS_IN_FORCE and not use.reaction:
                        use.active = self._turn
                    return use
        return next((use for use in latest if self._turn - use.turn < _TURNS_IN_FORCE), None)
