"""A conversation as evidence: what was tried and how it ended, and what each side said."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import TypeVar

from skillward.checks.prose import plain
from skillward.checks.retracted import wordings
from skillward.checks.retracted.words import has, normal, places, steps_of, words_of
from skillward.skills.conversation import signs
from skillward.skills.conversation.messages import Message, ToolCall
from skillward.skills.conversation.results import Outcome, Result, judge_result
from skillward.skills.conversation.speech import starts_review, users_words

MAX_TEXT = 6000
"""How much of one call or remark is read. What is longer is pasted data."""

_BOOKKEEPING = re.compile(r"(?i)skill|^(?:memory|todo\w*|session_search)$")
_CONTENTS = frozenset({"content", "old_string", "new_string", "patch", "file_text", "edits"})
# These succeed on a name whether or not it is any good.
_MENTIONING = re.compile(
    r"\s*(?:sudo )?(?:echo|printf|which|type|command -v|man|test|\[|rm|mv|find|#)\s|.*--help"
)
_SEARCHING = re.compile(r"\s*(?:git )?(?:e?grep|rg|sed)\s")
_INSTALLING = re.compile(r"\b(?:install|add|ensurepip)\b|npm i ")
_ERROR_BODY = re.compile(
    r"""(?i)\s*(?:\{\s*"(?:errors?|detail|message|code)"|<html|HTTP/\S+ 4|4\d\d\b)"""
)
_NOTHING = re.compile(
    r"""(?i)\s*(?:total 0|\[\]|\{\}|0|no \w+( found)?\.?|\(no \w+\))?\s*$|.{0,200}\(0 rows\)"""
    r"""|\{.{0,200}(?:(?:count|total)": ?0\b|": ?\[\])""",
    re.DOTALL,
)
_FENCE = re.compile(r"```[^\n]*\n(.*?)(?:```|\Z)", re.DOTALL)
_SENTENCE = re.compile(r"(?:`[^`\n]*`|[^\n。！？.!?]|[.!?](?![\s]|$))+[。！？.!?]?")


@dataclass(frozen=True, eq=False)
class Attempt:
    """A tool call that was answered. `position` is that of the answer."""

    position: int
    call: ToolCall
    answer: str

    @cached_property
    def text(self) -> str:
        """The command, or else the tool's name and its arguments, without a file's contents."""
        if command := self.call.command:
            return normal(command[:MAX_TEXT])
        given = (
            " ".join(map(str, value)) if isinstance(value, list) else str(value)
            for key, value in self.call.arguments.items()
            if key not in _CONTENTS
        )
        return normal(" ".join((self.call.name, *given))[:MAX_TEXT])

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.text)

    @cached_property
    def result(self) -> Result:
        result = judge_result(self.answer, self.call.command)
        if result.worked and self.call.command and (error := self._unreported(result.output)):
            outcome = Outcome.TRANSIENT if signs.is_passing(error) else Outcome.FAILED
            return Result(outcome, error, result.output)
        return result

    @property
    def found_nothing(self) -> bool:
        return self.result.worked and bool(_NOTHING.match(self.result.output[:400]))

    @property
    def installs(self) -> bool:
        return bool(_INSTALLING.search(self.call.command[:MAX_TEXT])) and self.result.worked

    def uses(self, words: Sequence[str]) -> bool:
        """Whether it puts these words to use together, and does not merely name them."""
        if not has(self.text, words):
            return False
        if not self.call.command:
            return True
        return any(
            has(step, words)
            and not (_MENTIONING.match(step) and step.split()[0] != words[0])
            and not (_SEARCHING.match(step) and step.split()[0] != words[0] and "/" not in words[0])
            for step in steps_of(self.text)
        )

    def _unreported(self, output: str) -> str:
        """Many programs complain and exit with 0, as curl does on a 404."""
        start = output[:300]
        if "curl" in self.text and _ERROR_BODY.match(start):
            if wordings.NOT_THERE.search(plain(start)) or signs.is_passing(start):
                return " ".join(start.split())
            return ""
        first = start.lstrip().partition("\n")[0]
        error = signs.opening_error(start) or (first if signs.is_misuse(first) else "")
        return "" if error and signs.shows_text(self.text) else error


@dataclass(frozen=True, eq=False)
class Remark:
    """What the user or the assistant said in one message."""

    position: int
    by_user: bool
    text: str

    @cached_property
    def prose(self) -> str:
        return _FENCE.sub("\n", self.text) if "```" in self.text else self.text

    @cached_property
    def sentences(self) -> list[str]:
        return [text for found in _SENTENCE.findall(self.prose) if (text := found.strip())]

    @cached_property
    def code(self) -> list[str]:
        """The lines of its code blocks, and its inline code."""
        lines = [line for block in _FENCE.findall(self.text) for line in block.split("\n")]
        return lines + re.findall(r"`([^`\n]+)`", self.prose)

    @cached_property
    def disputes(self) -> bool:
        """Whether it may take something back, for more than this one time."""
        said = plain(self.prose[:1000])
        cues = wordings.OBJECTION if self.by_user else wordings.SECOND_THOUGHT
        return bool(cues.search(said)) and not wordings.ONE_OFF.search(said)


class History:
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

    def using(self, words: Sequence[str]) -> Iterator[Attempt]:
        rarest = max(words, key=len)
        return (a for a in self.attempts if rarest in a.text and a.uses(words))

    def user_asks_for(self, words: Sequence[str], after: int) -> bool:
        later = (r.text for r in self.remarks if r.by_user and r.position > after)
        return any(has(text, words) and is_advised(words[0], text) for text in later)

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


def is_advised(word: str, text: str) -> bool:
    for at in places(word, text):
        clause = plain(re.split(r"[,.;，。；]", text[max(0, at - 60) : at])[-1])
        if wordings.ADVICE_BEFORE.search(clause) and not wordings.NEGATION.search(clause):
            return True
    return False


_Event = TypeVar("_Event", Attempt, Remark)


def _between(events: list[_Event], start: int, end: int) -> list[_Event]:
    key = attrgetter("position")
    return events[bisect_right(events, start, key=key) : bisect_left(events, end, key=key)]


def _writes_a_skill(call: ToolCall) -> bool:
    return (call.text("path") or call.text("file_path")).endswith("SKILL.md")
