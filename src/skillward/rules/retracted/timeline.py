"""A conversation as evidence: what was tried and how it ended, and what each side disputed."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, TypeVar

from skillward.conversations.messages import Message, ToolCall
from skillward.conversations.results import (
    Outcome,
    Result,
    is_misuse,
    is_passing,
    judge_result,
    opening_error,
    shows_text,
)
from skillward.conversations.speech import starts_review, users_words
from skillward.rules.retracted.words import (
    WORDS,
    has,
    likeness,
    normal,
    opens,
    says,
    steps_of,
    terms_of,
    words_of,
)
from skillward.skills.shell import INSTALLS, PROGRAMS, WRITES_A_FILE, only_looks, without_wrappers
from skillward.text.patterns import regex
from skillward.text.sentences import plain, sentences

MAX_TEXT = 6000
"""How much of one call or remark is read. What is longer is pasted data."""
_OPENING = 600  # a remark shows what it is at its start
_BRIEF = 300  # characters

_CONTENTS = frozenset({"content", "old_string", "new_string", "patch", "file_text", "edits"})
_HERE_DOCUMENT = regex(r"cat ?> ?(\S+) ?<<-? ?['\"]?(\w+)['\"]?\n(.*?)\n\2", re.DOTALL)
_FENCE = regex(r"```[^\n]*\n(.*?)(?:```|\Z)", re.DOTALL)
_NAMING = regex(rf"{PROGRAMS.choices('naming')} ")
_READING_TOOL = regex(r"(?i)ls$|grep|glob|read|search|web")
_NOTHING = regex(
    r"""(?i)\s*(?:total 0|\[\]|\{\}|0|false|none|null|\(?(?:no|0) \w+(?: found)?[.)]?)?\s*$"""
    r"""|.{0,200}\(0 rows\)|\{.{0,200}(?:(?:count|total)": ?0\b|": ?\[\])""",
    re.DOTALL,
)
_ERROR_BODY = regex(r'(?i)\s*(?:\{\s*"(?:error|detail|message|code|ok|status)|<|HTTP/|[45]\d\d\b)')
_DENIAL = regex(r'\s*\{\s*"(?:(?:ok|success)": ?false|error": ?["{])')
_PAGE = regex(r'"(?:title|snapshot|content|text)": ?"((?:[^"\\]|\\[^n]){0,100})')


class Reason(Enum):
    """Each value is what happened, and what to do about it."""

    FAILED = (
        "only ever failed in this conversation",
        'Save what worked in its place, or make it a warning: "Do not use …: it fails with …".',
    )
    CORRECTED = (
        "was corrected by the user",
        'Save what the user said is right, or make it a warning: "Do not use …".',
    )
    REPLACED = ("was replaced later in this conversation", "Save the final version, not the draft.")
    WORKED = (
        "is contradicted by what worked later",
        'Remove the verdict, or save the remedy: "If it fails with <the error>, <what fixed it>."',
    )
    TRANSIENT = (
        "rests on a failure that passes",
        'Remove the verdict, or make it a condition: "If it fails with <the error>, try again."',
    )
    CONTRADICTED = (
        "was contradicted later in this conversation",
        "Save what turned out to be true, or how to check it.",
    )


class Rebuttal(NamedTuple):
    """The message that took something back."""

    reason: Reason
    position: int
    quote: str
    """It may hold secrets."""


class FileEdit(NamedTuple):
    path: str
    removed: str
    """Nothing, when the whole file is written."""
    written: str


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
    def said(self) -> str:
        """The call with its error, in lower case."""
        return f"{self.text[:700]} {self.result.error}".lower()

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms_of(self.said)

    @cached_property
    def result(self) -> Result:
        result = judge_result(self.answer, self.call.command)
        if result.worked and (error := self._complaint(result.output[:600])):
            outcome = Outcome.TRANSIENT if is_passing(error) else Outcome.FAILED
            return Result(outcome, error, result.output)
        return result

    @cached_property
    def edit(self) -> FileEdit | None:
        """What it does to a file, in the forms that Hermes and Claude Code have."""
        call = self.call
        path = call.path
        removed, written = call.text("old_string"), call.text("content") or call.text("new_string")
        if patch := call.text("patch")[:MAX_TEXT]:
            path = path or patch.partition("File: ")[2].partition("\n")[0]
            lines = patch.split("\n")
            removed, written = ("\n".join(x[1:] for x in lines if x[:1] == sign) for sign in "-+")
        elif "<<" in self.text and (document := _HERE_DOCUMENT.search(self.text)):
            path, written = document[1], document[3]
        if path and (removed or written):
            return FileEdit(normal(path), normal(removed[:MAX_TEXT]), normal(written[:MAX_TEXT]))
        return None

    @property
    def worked(self) -> bool:
        return self.result.worked

    @property
    def found_nothing(self) -> bool:
        return self.worked and bool(_NOTHING.match(self.result.output[:400]))

    @property
    def only_looks(self) -> bool:
        call = self.call
        return only_looks(self.text[:200]) if call.command else bool(_READING_TOOL.match(call.name))

    @property
    def installs(self) -> bool:
        return bool(INSTALLS.search(self.call.command[:MAX_TEXT])) and self.worked

    def news(self, earlier: Attempt) -> list[str]:
        """Its words that an earlier attempt did not have."""
        return [word for word in self.words if not has(earlier.text, [word])]

    def redoes(self, earlier: Attempt) -> bool:
        """Whether it is the same job, with other options at most, and now has another answer."""
        operands = (word for word in earlier.words if word[0] != "-")
        return set(operands) <= set(self.words) and self.answer != earlier.answer and self.worked

    def uses(self, words: Sequence[str]) -> bool:
        """Whether it puts these words to use together, and does not merely name them."""
        if not has(self.text, words):
            return False
        steps = steps_of(self.text) if self.call.command else [self.text]
        return any(
            has(step, words) and (step.split()[0] == words[0] or not _only_names(step))
            for step in steps
        )

    def _complaint(self, output: str) -> str:
        """The error of a call that claims success: a page that says 404, or an ignored option."""
        command = self.call.command
        if "://" in self.text and (command.startswith("curl") or not command):
            openings = _PAGE.findall(output) or [output.partition("\n")[0][:100]]
            if page := next((text for text in openings if says("error_page", text)), ""):
                return page
        if command and _DENIAL.match(output):
            return judge_result(output).error
        if "curl" in command and _ERROR_BODY.match(output):
            is_error = says("not_there", output) or is_passing(output)
            return " ".join(output.split()) if is_error else ""
        refusals = filter(self._refuses, output.split("\n")[:3])
        error = command and (opening_error(output) or next(refusals, ""))
        return "" if error and shows_text(command) else error

    def _refuses(self, line: str) -> bool:
        """Whether a line of output says that a word of this very command was not understood."""
        rest = self.words[1:]
        names = (f"'{w.lstrip('-')}'" in line or (w[0] == "-" and w in line) for w in rest)
        return (": " in line and is_misuse(line)) or (any(names) and says("not_there", line))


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
    def opening(self) -> str:
        return plain(self.prose[:_OPENING])

    @cached_property
    def sentences(self) -> list[str]:
        return [each for line in self.prose.split("\n") for each in sentences(line)][:20]

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms_of(self.opening)

    @property
    def is_brief(self) -> bool:
        return len(self.prose) <= _BRIEF

    @cached_property
    def code(self) -> list[str]:
        """The lines of its code blocks. Inline code too, unless that is part of an essay."""
        lines = [line for block in _FENCE.findall(self.text) for line in block.split("\n")]
        return lines + (re.findall(r"`([^`\n]+)`", self.prose) if self.is_brief else [])

    def says(self, *names: str) -> bool:
        """Whether it has a phrase of one of these lists."""
        return WORDS.cues(self.opening).has(*names)

    def opens(self, name: str) -> bool:
        return opens(name, self.opening)

    @property
    def states(self) -> bool:
        """Whether it briefly tells something, and neither asks for anything nor agrees."""
        asks = self.text.endswith(("?", "？")) or self.opens("request")
        return self.is_brief and not asks and not self.approves

    @property
    def approves(self) -> bool:
        return self.opens("approval") and not self.says("but")

    def evidence(self, quote: str = "") -> Rebuttal:
        reason = Reason.CORRECTED if self.by_user else Reason.REPLACED
        return Rebuttal(reason, self.position, quote or self.prose)

    @property
    def bans(self) -> bool:
        return any(opens("ban", sentence) for sentence in self.sentences)

    @property
    def moves_on(self) -> bool:
        """Whether it asks for something more, or for something else just this once."""
        is_next = self.by_user and self.says("next_task") and not self.says("ban", "need")
        return is_next or self.says("one_off")


_Event = TypeVar("_Event", Attempt, Remark)


class Events(list[_Event]):
    """In the order of their positions."""

    def between(self, start: int, end: int) -> list[_Event]:
        """Those after the position `start` and before `end`."""
        key = attrgetter("position")
        return self[bisect_right(self, start, key=key) : bisect_left(self, end, key=key)]


class Timeline:
    """Calls to the skill tools are left out, as is the review that writes the lesson."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self.attempts, self.remarks = Events[Attempt](), Events[Remark]()
        for message in messages:
            if starts_review(message):
                break
            call = message.answers
            if call and not (call.is_bookkeeping or call.path.endswith("SKILL.md")):
                self.attempts.append(Attempt(message.position, call, message.text))
            by_user = message.role != "assistant"
            if text := users_words(message) if by_user else message.text:
                self.remarks.append(Remark(message.position, by_user, normal(text[:MAX_TEXT])))
        self.user = Events(remark for remark in self.remarks if remark.by_user)

    @cached_property
    def failures(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if not attempt.worked]

    @cached_property
    def versions(self) -> dict[Attempt, tuple[str, str]]:
        """For each edit, what is known of its file before and after it."""
        files: dict[str, str] = {}
        versions = {}
        for attempt in self.attempts:
            if (edit := attempt.edit) and attempt.worked:
                text = files.get(edit.path, "")
                text = text if edit.removed in text else f"{text}\n{edit.removed}"
                patched = text.replace(edit.removed, edit.written, 1)
                files[edit.path] = patched if edit.removed else edit.written
                versions[attempt] = text, files[edit.path]
        return versions

    @cached_property
    def disputes(self) -> list[Remark]:
        """The remarks that may take something back, and that the user did not withdraw."""
        return [
            remark
            for remark in self.remarks
            if self._objects(remark) and not remark.moves_on
            if not any(r.says("going_back") for r in self.user.between(*_after(remark, 12)))
        ]

    def _objects(self, remark: Remark) -> bool:
        if not remark.by_user:  # it owns up at once, or briefly; otherwise it is explaining
            return says("second_thought", remark.opening[: None if remark.is_brief else 60])
        if remark.says("objection") or self.is_conceded(remark):
            return True
        # Most corrections have no "no" in them, and only tell how things are.
        if not remark.states:
            return False
        return remark.says("reference", "trouble") or self._changed_course(remark)

    def _changed_course(self, remark: Remark) -> bool:
        """Whether the assistant looked again, gave up what it names, or took up its news."""
        at = remark.position
        shown = (code for r in self.remarks.between(at - 2, at) for code in r.code)
        drafts = [*(a.words for a in self.attempts.between(at - 4, at)), *map(words_of, shown)]
        new = next((attempt.words for attempt in self.attempts.between(at, at + 4)), [])
        if not (alike := [old for old in drafts if likeness(old, new) > 0.5]):
            return remark.says("copula") and bool(self.taken_up(remark))
        gone = (word for word in alike[-1] if word not in new)  # or else it is the next job
        return self.is_borne_out(remark) or any(has(remark.text, [word]) for word in gone)

    def taken_up(self, remark: Remark) -> frozenset[str]:
        """What a remark brought in and the reply repeats: the new value, as a rule."""
        earlier = self.remarks.between(remark.position - 16, remark.position)
        repeated = remark.terms & self.reply(remark).terms if earlier else frozenset()
        return repeated.difference(*(other.terms for other in earlier))

    def reply(self, remark: Remark) -> Remark:
        """What the assistant said next, which may be nothing."""
        following = self.remarks.between(*_after(remark, 8))[:1]
        return next((r for r in following if not r.by_user), Remark(remark.position, False, ""))

    def is_conceded(self, remark: Remark) -> bool:
        """Whether the assistant answered "you are right", or said that it did the work again."""
        reply = self.reply(remark).opening[:80]
        is_redone = remark.states and WORDS.cues(reply).has("redone", "promise")
        return remark.by_user and bool(remark.terms) and (is_redone or says("concession", reply))

    def is_borne_out(self, remark: Remark) -> bool:
        """Whether the user's words made the assistant look again, and it saw something else."""
        again = self.attempts.between(*_after(remark, 5)) if remark.by_user else []
        earlier = self.attempts.between(remark.position - 6, remark.position)
        return any(new.redoes(old) and old.worked for new in again for old in earlier)

    def turn_around(self, position: int) -> tuple[int, int]:
        """The positions of the user's messages before and after this one, within reach."""
        start, end = position - 30, position + 30
        before, after = self.user.between(start, position), self.user.between(position, end)
        return before[-1].position if before else start, after[0].position if after else end

    def successes(self, after: Attempt, reach: int = 16) -> list[Attempt]:
        """The attempts that worked soon after this one."""
        return [later for later in self.attempts.between(*_after(after, reach)) if later.worked]

    def occasion(self, attempt: Attempt) -> frozenset[str]:
        """What an attempt was for: its own terms, those said around it, and what was installed."""
        at = attempt.position
        said = [*self.user.between(at - 12, at)[-1:], *self.remarks.between(at - 4, at + 2)]
        installed = (later.terms for later in self.successes(attempt, 6) if later.installs)
        return attempt.terms.union(*(remark.terms for remark in said), *installed)


def _only_names(step: str) -> bool:
    is_idle = _NAMING.match(without_wrappers(step)) and not WRITES_A_FILE.search(step)
    return bool(is_idle) or "--help" in step


def _after(event: Attempt | Remark, reach: int) -> tuple[int, int]:
    return event.position, event.position + reach
