"""Finds the marks of unfinished text in a skill, deliberate or not."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from skillward.rules.placeholder import marks, notes
from skillward.rules.placeholder.marks import Mark, Sort
from skillward.rules.prose import (
    NEAR,
    SHELLS,
    Prose,
    is_quoted,
    plain,
    prose_of,
)
from skillward.skills.document import Block, Document
from skillward.skills.skill import Skill

_CUES = marks.CUES | notes.CUES
_LONGEST = {"code": NEAR, "paragraph": 120, "html": 120, "item": 14}
"""A longer block is not a gap as a whole."""
_REACH = 60  # characters on each side of a cue
_NO_WORK = re.compile(
    r"$|#|//|--|set -\w+( pipefail)?$|import \w+$|def |"
    r"pass$|raise NotImplemented|\.\.\.$|echo .(?i:not impl|todo)|TODO|TBD|FIXME"
)
_TO_REPLACE = re.compile(r"(?i)\b(?:replace|substitute|means?|stands? for|prints?|shows?)\b")
_ELLIPSES = ("...", "…", "……")


def find_marks(skill: Skill) -> Iterator[tuple[Block, Mark]]:
    prose = prose_of(skill)
    for block, mark in chain(_worded(prose), _bracketed(prose)):
        if block.kind == "code":
            if block.language in SHELLS and _is_comment_on_commands(block, mark):
                yield block, mark
        elif not is_quoted(block.text, mark.start):
            yield block, mark
    for block in skill.document.blocks:
        if len(block.text) >= _LONGEST.get(block.kind, 0):
            continue
        if block.kind == "code":
            yield from ((block, mark) for mark in _stubbed(block))
        elif sort := _as_a_whole(block, skill.document):
            yield block, Mark(sort, 0, len(block.text))


def _as_a_whole(block: Block, document: Document) -> Sort | None:
    if block.text in _ELLIPSES:
        return Sort.FILLER if _is_elided(block, document) else None
    if block.kind == "item":
        if not marks.DUMMY_ITEM.fills(plain(block.text)):
            return None
        after = document.after(block)
        return None if after and after.parent is block else Sort.PROMPT
    return marks.as_whole_section(block.text) if is_alone(block, document) else None


def is_alone(block: Block, document: Document) -> bool:
    """Whether this paragraph is all that its section has."""
    if block.kind not in ("paragraph", "html") or block.quoted:
        return False
    before, after = document.before(block), document.after(block)
    return (not before or before.kind == "heading") and (not after or after.kind == "heading")


def _worded(prose: Prose) -> Iterator[tuple[Block, Mark]]:
    places = prose.find(_CUES)
    for block, at, cue in places:
        may_be_note = cue in notes.CUES and block.kind != "heading"
        if may_be_note and (span := notes.note_around(block.text, at)):
            yield block, Mark(Sort.NOTE, *span)
    for block, start, end in _stretches(places, marks.MARKER_CUES):
        yield from ((block, mark) for mark in marks.markers(block.text, start, end))
    current, lowered = None, ""
    for block, start, end in _stretches(places, marks.PROMISE_CUES):
        if block is not current:
            current, lowered = block, plain(block.text)
        yield from ((block, mark) for mark in marks.promises(lowered, start, end))
    for block in dict.fromkeys(block for block, _, cue in places if cue in marks.CUES):
        yield from _filler(block)
    for block in prose.in_chinese(marks.CHINESE_CUE):
        found = marks.promises(plain(block.text), 0, len(block.text))
        yield from chain(((block, mark) for mark in found), _filler(block))
    for pattern in marks.UNKNOWN_VALUES:
        for match in pattern.finditer(prose.text):
            block, at = prose.locate(match.start())
            if block.kind != "code" and not _TO_REPLACE.search(block.text, 0, NEAR):
                yield block, Mark(Sort.FILLER, at, at + len(match[0]))


def _stretches(
    places: list[tuple[Block, int, bytes]], cues: frozenset[bytes]
) -> list[tuple[Block, int, int]]:
    """The text around these words, with overlaps joined so that nothing is read twice."""
    found: list[tuple[Block, int, int]] = []
    for block, at, cue in places:
        if cue not in cues:
            continue
        start = max(0, at - _REACH)
        if found and found[-1][0] is block and start <= found[-1][2]:
            start = found.pop()[1]
        found.append((block, start, at + _REACH))
    return found


def _filler(block: Block) -> Iterator[tuple[Block, Mark]]:
    if block.kind != "heading" and marks.is_filler(block.text):
        yield block, Mark(Sort.FILLER, 0, len(block.text))


def _bracketed(prose: Prose) -> Iterator[tuple[Block, Mark]]:
    for mark in marks.bracketed_marks(prose.text):
        block, at = prose.locate(mark.start)
        end = at + mark.end - mark.start
        if end <= len(block.text) and (block.kind != "code" or _is_one_line(block.text)):
            yield block, Mark(mark.sort, at, end)


def _is_one_line(code: str) -> bool:
    return len(code) < NEAR and "\n" not in code.strip()


def _is_comment_on_commands(block: Block, mark: Mark) -> bool:
    """In a shell example, a mark counts where it opens a line or a comment, outside a heredoc."""
    lead = block.text[max(0, mark.start - NEAR) : mark.start].rpartition("\n")[2]
    opens = not lead.strip(" <") or (lead.rstrip().endswith("#") and not re.search("[\"']", lead))
    return opens and "<<" not in block.text[max(0, mark.start - 10 * NEAR) : mark.start]


def _stubbed(block: Block) -> Iterator[Mark]:
    """Other code is full of deliberate gaps, unless a gap is all that it has."""
    text = block.text
    if text.count("\n") < 4 or "NotImplemented" in text or "pass\n" in text:
        lines = [line.strip() for line in text.splitlines()]
        if all(_NO_WORK.match(line) for line in lines):
            yield from marks.markers(text, 0, len(text))
            for comment in re.finditer(r"(?:#|//).*", text):
                yield from marks.promises(plain(text), *comment.span())
                # In a function, "your code here" is an exercise. In a script it is a gap.
                is_script = block.language in SHELLS and "code here" in comment[0]
                if is_script or marks.STUB_COMMENT.search(plain(comment[0])):
                    yield Mark(Sort.NOTE, *comment.span())


def _is_elided(block: Block, document: Document) -> bool:
    """Whether dots are a whole section or a middle step. At a list's end they mean "and so on"."""
    before, after = document.before(block), document.after(block)
    if block.kind == "item" and after and after.kind == "item":
        return True
    return not before or before.kind == "heading"
