"""A conversation as evidence: what was tried and how it ended, and what each side said."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import TypeVar

from skillward.conversations.messages import Message, ToolCall
from skillward.conversations.speech import starts_review, users_words
from skillward.rules.retracted.attempt import MAX_TEXT, Attempt
from skillward.rules.retracted.words import (
    Clause,
    advises,
    clauses_of,
    has,
    ideas_of,
    likeness,
    normal,
    opens,
    places,
    says,
)
from skillward.text.patterns import regex
from skillward.text.sentences import plain, sentences

_BOOKKEEPING = regex(r"(?i)skill|^(?:memory|todo\w*|session_search)$")
_OPENING = 600  # a remark shows what it is at its start
_BRIEF = 300  # characters
_SPAN = regex(r"`([^`\n]+)`")
_FENCE = regex(r"```[^\n]*\n(.*?)(?:```|\Z)", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Remark:
    """What the user or the assistant said in one message."""

    position: int
    by_user: bool
    text: str

    @cached_property
    def prose(self) -> str:
        return _FENCE.sub("\n", self.text) if "```" in self.text else self.text

    @property
    def is_brief(self) -> bool:
        return len(self.prose) <= _BRIEF

    @cached_property
    def sentences(self) -> list[str]:
        return [each for line in self.prose.split("\n") for each in sentences(line)]

    @cached_property
    def code(self) -> list[str]:
        """The lines of its code blocks. Inline code too, unless that is part of an essay."""
        lines = [line for block in _FENCE.findall(self.text) for line in block.split("\n")]
        return lines + (_SPAN.findall(self.prose) if self.is_brief or self.by_user else [])

    @cached_property
    def ideas(self) -> frozenset[str]:
        return ideas_of(self.prose[:_OPENING])

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses_of(self.sentences[:12])

    @cached_property
    def opening(self) -> str:
        return plain(self.prose[:_OPENING])

    @cached_property
    def denies(self) -> bool:
        return says("negation", self.opening)

    @cached_property
    def is_blunt(self) -> bool:
        """Whether it says outright that something was wrong."""
        opening = self.opening
        return opens("retort", opening) or points_back(opening) or says("concession", opening)

    @property
    def objects(self) -> bool:
        return says("objection", self.opening) or opens("objecting_start", self.opening)

    @property
    def refers(self) -> bool:
        """To what was just done, or to how things are done here."""
        starts = (self.opening, self.opening.partition(" ")[2])
        return says("reference", self.opening) or any(opens("referring_start", s) for s in starts)

    @cached_property
    def approves(self) -> bool:
        return opens("approval", self.opening) and not says("but", self.opening)

    @cached_property
    def comments(self) -> bool:
        """Whether it briefly states something, and neither asks nor agrees."""
        if not self.is_brief or self.text.endswith(("?", "？")) or self.approves:
            return False
        states = self.refers or says("copula", self.opening)
        return bool(states) and not opens("request", self.opening)

    @cached_property
    def moves_on(self) -> bool:
        """Whether it asks for something more, or for something else just this once."""
        if says("one_off", self.opening):
            return True
        is_next = self.by_user and says("next_task", self.opening)
        return bool(is_next) and not any(opens("ban", sentence) for sentence in self.sentences)


class Timeline:
    """Calls to the skill tools are left out, as is the review that writes the lesson."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self.attempts: list[Attempt] = []
        self.remarks: list[Remark] = []
        for message in messages:
            if starts_review(message):
                break
            call = message.answers
            if call and not _BOOKKEEPING.search(call.name) and not _writes_a_skill(call):
                self.attempts.append(Attempt(message.position, call, message.text))
            by_user = message.role != "assistant"
            if text := users_words(message) if by_user else message.text:
                self.remarks.append(Remark(message.position, by_user, normal(text[:MAX_TEXT])))

    @cached_property
    def failures(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if not attempt.result.worked]

    @cached_property
    def disputes(self) -> list[Remark]:
        """The remarks that may take something back."""
        found = (r for r in self.remarks if self._objects(r) and not r.moves_on)
        return [remark for remark in found if not self._is_withdrawn(remark)]

    def _objects(self, remark: Remark) -> bool:
        if not remark.by_user:  # it owns up at once, or briefly; otherwise it is explaining
            opening = remark.opening if remark.is_brief else remark.opening[:60]
            return says("second_thought", opening)
        if remark in self.conceded or remark.objects:
            return True
        if self.is_borne_out(remark):
            return True
        return remark.comments and self._changed_course(remark)

    def is_borne_out(self, remark: Remark) -> bool:
        """Whether the user's words made the assistant look again, and it saw something else."""
        at = remark.position
        again = self.attempts_in(at, at + 3)[:1] if remark.by_user else []
        earlier = [attempt for attempt in self.attempts_in(at - 6, at) if attempt.result.worked]
        return any(new.redoes(old) for new in again for old in earlier) and not (
            remark.approves or opens("request", remark.opening)
        )

    def _changed_course(self, remark: Remark) -> bool:
        """Most corrections have no "no" in them. They show in what the assistant does next."""
        (start, end), at = self.turn_around(remark), remark.position
        end = min(end, at + 6)
        last, following = self.attempts_in(start, at)[-1:], self.attempts_in(at, end)
        if any(likeness(one.words, other.words) > 0.5 for one in last for other in following):
            return remark.refers  # or else it is the next job
        before: list[Attempt | Remark] = [*last, *self.remarks_in(start, at)[-1:]]
        after: list[Attempt | Remark] = [*following[:1], *self.remarks_in(at, end)[:1]]
        taken_up = [remark.ideas & event.ideas for event in after] if before else []
        return any(ideas.difference(*(e.ideas for e in before)) for ideas in taken_up if ideas)

    @cached_property
    def conceded(self) -> set[Remark]:
        """What the user said that the assistant answered with "you are right", or the like."""
        return {
            remark
            for remark, reply in pairwise(self.remarks)
            if remark.by_user and not reply.by_user and remark.ideas
            if says("concession", reply.opening[:80])
            or (says("redone", reply.opening[:80]) and remark.comments)
        }

    def _is_withdrawn(self, remark: Remark) -> bool:
        later = self.remarks_in(remark.position, remark.position + 12)
        return any(r.by_user and says("going_back", r.opening) for r in later)

    def using(self, words: Sequence[str]) -> Iterator[Attempt]:
        rarest = max(words, key=len)
        return (a for a in self.attempts if rarest in a.text and a.uses(words))

    def user_asks_for(self, words: Sequence[str], after: int) -> bool:
        later = (r.text for r in self.remarks if r.by_user and r.position > after)
        return any(has(text, words) and is_advised(words[0], text) for text in later)

    def user_did(self, prose: str, failure: Attempt, success: Attempt) -> bool:
        """Whether the prose names what the user did between the two, such as logging in."""
        said = (r for r in self.remarks_in(failure.position, success.position) if r.by_user)
        deeds = (remark.ideas - failure.ideas for remark in said)
        return any(deed and deed <= ideas_of(prose[:_OPENING]) for deed in deeds)

    def occasion(self, attempt: Attempt) -> frozenset[str]:
        """What an attempt was for: its own ideas, those said around it, and what was installed."""
        at = attempt.position
        asked = [r for r in self.remarks_in(at - 12, at) if r.by_user][-1:]
        installed = (a.ideas for a in self.attempts_in(at, at + 6) if a.installs)
        said = (remark.ideas for remark in (*asked, *self.remarks_in(at - 4, at + 2)))
        return attempt.ideas.union(*said, *installed)

    def attempts_in(self, start: int, end: int) -> list[Attempt]:
        """Those after the position `start` and before `end`."""
        return _between(self.attempts, start, end)

    def remarks_in(self, start: int, end: int) -> list[Remark]:
        return _between(self.remarks, start, end)

    def turn_around(self, remark: Remark) -> tuple[int, int]:
        """The positions of the user's messages before and after this one, within reach."""
        at = remark.position
        users = [r.position for r in self.remarks_in(at - 30, at + 30) if r.by_user]
        return (
            max((p for p in users if p < at), default=at - 30),
            min((p for p in users if p > at), default=at + 30),
        )


def points_back(text: str) -> bool:
    return says("pointing_back", text) or opens("blunt_start", text)


def is_advised(word: str, text: str) -> bool:
    for at in places(word, text):
        clause = plain(re.split(r"[,.;，。；]", text[max(0, at - 60) : at])[-1])
        if advises(clause) and not says("negation", clause):
            return True
    return False


_Event = TypeVar("_Event", Attempt, Remark)


def _between(events: list[_Event], start: int, end: int) -> list[_Event]:
    key = attrgetter("position")
    return events[bisect_right(events, start, key=key) : bisect_left(events, end, key=key)]


def _writes_a_skill(call: ToolCall) -> bool:
    return (call.text("path") or call.text("file_path")).endswith("SKILL.md")
