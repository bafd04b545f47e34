"""Finds the statements that something does not work, whether or not they are justified."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from skillward.rules.old_claim.subjects import last_tool_in, subject_after, subject_before
from skillward.rules.old_claim.wordings import (
    CHINESE,
    CHINESE_CUE,
    COMPLAINT,
    ENGLISH,
    EVERY_ATTEMPT,
    FAULTY_LIST,
    LISTED,
    Kind,
    Wording,
)
from skillward.rules.prose import NEAR, is_quoted, plain, prose_of
from skillward.skills.document import Block, Document, Sentence
from skillward.skills.skill import Skill
from skillward.text.display import excerpt

_CUES = frozenset().union(*(wording.cues for wording in ENGLISH), COMPLAINT.cues)
_BY_CUE = {cue: [wording for wording in ENGLISH if cue in wording.cues] for cue in _CUES}
_BEFORE_CUE, _AFTER_CUE = 28, 80  # how far a wording reaches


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
            line = self.before + self.predicate + self.after
            return is_quoted(line.replace('"""', "   "), len(self.before))
        return is_quoted(self.block.text, self.start)

    @cached_property
    def stated_subject(self) -> str:
        """The subject as the clause has it; nothing for a pronoun."""
        if self.wording is LISTED:
            return self.predicate
        if self.wording is EVERY_ATTEMPT:
            return last_tool_in(self.predicate)
        if self.kind is Kind.SIGNS and (tool := last_tool_in(self.sentence.text)):
            return tool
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
        if block.kind == "code" and not is_said(block, at):
            continue
        if block is not current:
            current, text, taken = block, plain(block.text), 0
            yield from _listed_claims(block, skill.document)
        if at < taken:
            continue
        for wording in _BY_CUE[cue]:
            start = max(taken, at - _BEFORE_CUE)
            match = _soon(wording).match(text, start, at + _AFTER_CUE)
            if match and match.start(1) <= at:  # a later one has a cue of its own
                taken = match.end()
                yield Claim(block, wording, *match.span(1))
                break
        if cue in COMPLAINT.cues:
            match = _soon(COMPLAINT).match(text, at + len(cue), at + _AFTER_CUE)
            if match and match.end() < at + _AFTER_CUE:
                yield Claim(block, COMPLAINT, *match.span(1))
    for block in prose.in_chinese(CHINESE_CUE):
        yield from _listed_claims(block, skill.document)
        yield from _chinese_claims(block)


@cache
def _soon(wording: Wording) -> re.Pattern[str]:
    """Finds the wording if it starts within reach; a search would go on to the end."""
    return re.compile(rf".{{0,{_BEFORE_CUE}}}?({wording.phrases.source})", re.ASCII)


def _listed_claims(lead: Block, document: Document) -> Iterator[Claim]:
    """The entries under "Broken tools" or "What does not work:", where nothing else is said."""
    if len(lead.text) > 60 or lead.kind not in ("heading", "paragraph") or lead.index < 0:
        return
    item = document.after(lead) if FAULTY_LIST.fills(plain(lead.text).strip(" :：")) else None
    while item and item.kind == "item":
        if not item.parent and (entry := LISTED.phrases.opens(plain(item.text))):
            yield Claim(item, LISTED, *entry.span())
        item = document.after(item)


def _chinese_claims(block: Block) -> Iterator[Claim]:
    text, starts = plain(block.text), set()
    for wording in CHINESE:
        for match in wording.phrases.pattern.finditer(text):
            if match.start() not in starts and is_said(block, match.start()):
                starts.add(match.start())
                yield Claim(block, wording, *match.span())


def is_said(block: Block, at: int) -> bool:
    """In code, only a comment or a docstring says anything."""
    if block.kind != "code":
        return True
    line = block.text[max(0, at - NEAR) : at].rpartition("\n")[2]
    return "# " in line or "// " in line or line.lstrip().startswith('"""')
