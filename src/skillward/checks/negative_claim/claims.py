"""Finds the statements that something does not work, whether or not they are justified."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from skillward.checks.negative_claim.subjects import last_tool_in, subject_after, subject_before
from skillward.checks.negative_claim.wordings import (
    CHINESE,
    CHINESE_CUE,
    COMPLAINT,
    ENGLISH,
    Kind,
    Wording,
)
from skillward.checks.prose import NEAR, is_quoted, plain, prose_of
from skillward.skills.document import Block, Sentence
from skillward.skills.skill import Skill
from skillward.text import excerpt

_CUES = frozenset().union(*(wording.cues for wording in ENGLISH), COMPLAINT.cues)
_BY_CUE = {cue: [wording for wording in ENGLISH if cue in wording.cues] for cue in _CUES}
_BEFORE_CUE, _AFTER_CUE = 28, 48  # how far a wording reaches
_COMPLAINT_REACH = 64


@dataclass(frozen=True)
class Claim:
    """One such statement. Its parts are worked out on demand, since few claims need them."""

    block: Block
    wording: Wording
    start: int
    end: int
    """`block.text[start:end]` is the predicate, such as "does not work"."""

    @property
    def kind(self) -> Kind:
        return self.wording.kind

    @cached_property
    def sentence(self) -> Sentence:
        return self.block.sentence_at(self.start)

    @property
    def predicate(self) -> str:
        return self.block.text[self.start : self.end]

    @property
    def before(self) -> str:
        """The sentence up to the predicate."""
        return self.block.text[max(self.sentence.start, self.start - NEAR) : self.start]

    @property
    def after(self) -> str:
        """The rest of the sentence."""
        return self.block.text[self.end : min(self.sentence.end, self.end + NEAR)]

    @property
    def quoted(self) -> bool:
        """Whether these are somebody else's words, such as a user's or an error message."""
        if self.block.kind == "code":
            return is_quoted(self.before + self.predicate + self.after, len(self.before))
        return is_quoted(self.block.text, self.start)

    @cached_property
    def stated_subject(self) -> str:
        """The subject as the clause has it; nothing for a pronoun."""
        if self.wording.subject_follows:
            return subject_after(self.after)
        subject = subject_before(self.before)
        if not subject and self.block.kind == "row":  # a row is about its first cell
            return subject_before(self.before.lstrip("| ").partition("|")[0])
        return subject

    @cached_property
    def subject(self) -> str:
        """What is said not to work, with a pronoun resolved where possible. Backticks stay."""
        if self.stated_subject:
            return self.stated_subject
        block = self.block
        earlier = block.text[
            max(0, self.sentence.start - NEAR // 2, self.start - NEAR) : self.start
        ]
        if tool := last_tool_in(self.before) or last_tool_in(earlier):
            return tool
        if self.sentence.start == 0 and block.kind != "row":
            return last_tool_in((block.parent.text if block.parent else block.section.title)[:NEAR])
        return ""

    @property
    def name(self) -> str:
        """`subject` in a form to compare: "the `Browser` tool" and "browser" are the same."""
        bare = excerpt(self.subject).replace("`", "").casefold()
        return bare.removesuffix(" tool").removesuffix("工具").strip()


def find_claims(skill: Skill) -> Iterator[Claim]:
    """Every claim in the description, the prose and shell comments, even a conditional one."""
    prose = prose_of(skill)
    current, text = None, ""
    taken = 0
    for block, at, cue in prose.find(_CUES):
        if block.kind == "code" and not _is_said(block, at):
            continue
        if block is not current:
            current, text, taken = block, plain(block.text), 0
        if at < taken:
            continue
        for wording in _BY_CUE[cue]:
            start = max(taken, at - _BEFORE_CUE)
            match = wording.phrases.pattern.search(text, start, at + _AFTER_CUE)
            if match and match.start() <= at:  # a later one has a cue of its own
                taken = match.end()
                yield Claim(block, wording, *match.span())
                break
        if cue in COMPLAINT.cues:
            match = COMPLAINT.phrases.pattern.search(text, at, at + _COMPLAINT_REACH)
            if match and match.end() < at + _COMPLAINT_REACH:
                yield Claim(block, COMPLAINT, *match.span())
    for block in prose.chinese:
        if CHINESE_CUE.search(block.text):
            yield from _chinese_claims(block)


def _chinese_claims(block: Block) -> Iterator[Claim]:
    text, starts = plain(block.text), set()
    for wording in CHINESE:
        for match in wording.phrases.pattern.finditer(text):
            if match.start() not in starts and _is_said(block, match.start()):
                starts.add(match.start())
                yield Claim(block, wording, *match.span())


def _is_said(block: Block, at: int) -> bool:
    """In code, only a comment says anything."""
    return block.kind != "code" or "# " in block.text[max(0, at - NEAR) : at].rpartition("\n")[2]
