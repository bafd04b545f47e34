"""A place in a skill's text with what is said around it, and a quick way to find such places."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

from skillward.rules.finding import Finding
from skillward.skills.document import Block, Document
from skillward.skills.skill import MAX_BYTES, Skill
from skillward.text.lexicon import Lexicon
from skillward.text.patterns import regex
from skillward.text.sentences import NEAR, is_quoted, lowered

MOST_PLACES = 2000
"""How many suspect places a rule judges in one skill. Real skills have a hundred at most."""

_LESSON = 2500  # characters
_MOST_READ = 20_000  # characters of one line
_COMMENT = regex(r'(?:^|\s)(?:#|//|--)\s|^\s*"""')

_Meaning = TypeVar("_Meaning")


class Place:
    """`block.text[start:end]`. In code, its line counts as its sentence."""

    def __init__(self, skill: Skill, block: Block, start: int, end: int) -> None:
        self.skill, self.block, self.start, self.end = skill, block, start, end
        self.text, self.in_code = block.text[start:end], block.kind == "code"

    @property
    def line(self) -> int:
        return self.block.line_at(self.start)

    @property
    def in_comment(self) -> bool:
        return self.in_code and bool(_COMMENT.search(self.before))

    @property
    def is_quoted(self) -> bool:
        return is_quoted(self.block.text, self.start)

    @cached_property
    def sentence_span(self) -> tuple[int, int]:
        """Where its sentence starts and ends in the block, at most `NEAR` characters away."""
        if self.in_code:
            return _line_span(self, NEAR)
        sentence = self.block.sentence_at(self.start)
        return max(sentence.start, self.start - NEAR), min(sentence.end, self.end + NEAR)

    @property
    def before(self) -> str:
        """Its sentence up to it."""
        return self.block.text[self.sentence_span[0] : self.start]

    @property
    def after(self) -> str:
        """The rest of its sentence."""
        return self.block.text[self.end : self.sentence_span[1]]

    @property
    def sentence(self) -> str:
        start, end = self.sentence_span
        return self.block.text[start : max(end, self.end)]

    @cached_property
    def remark(self) -> str:
        """The prose that it stands in; for code, the comments on and above its line."""
        if not self.in_code:
            return self.sentence
        above = self.block.text[max(0, self.start - NEAR) : self.start].split("\n")[-2:-1]
        comments = (_COMMENT.split(line, maxsplit=1)[1:] for line in [*above, self.sentence])
        return " ".join(text for found in comments for text in found)

    @cached_property
    def lead_in(self) -> str:
        return self.skill.document.lead_in(self.block)

    @property
    def titles(self) -> list[str]:
        """The headings above it, innermost first, without the title of the whole skill."""
        section, titles = self.block.section, []
        while section.parent:
            if section.level > 1:
                titles.append(section.title[:NEAR])
            section = section.parent
        return titles

    @property
    def column(self) -> str:
        """In a table, the header of its column."""
        return self.block.column_at(self.start)[:NEAR]


def is_lesson(skill: Skill) -> bool:
    """Whether the skill is short, and so says only what is to be acted on.

    A longer one is a manual, which also teaches by samples, stories and lists of true limits.
    """
    return len(skill.body) < _LESSON


def places(skill: Skill, needles: frozenset[str], part: Document | None = None) -> Iterator[Place]:
    """Where these lower-case strings stand in the description and the body, or in `part`.

    Not inside words.
    """
    for document in (_description(skill), skill.document) if part is None else (part,):
        for block, at, needle in document.find(needles):
            edge = block.text[at - 1] + needle[0] if at else ""
            if not (edge.isalnum() and edge.isascii()):
                yield Place(skill, block, at, at + len(needle))


@lru_cache(maxsize=1)  # the rules run one after another on each skill
def _description(skill: Skill) -> Document:
    return Document([skill.description_block])


def sentences(skill: Skill, words: Lexicon) -> Iterator[Place]:
    """Those with one of the lexicon's `triggers`, or in a lesson, of its `lesson_triggers`."""
    lists = ("triggers", "lesson_triggers") if is_lesson(skill) else ("triggers",)
    last = None
    for place in places(skill, words.needles(*lists)):
        if not (last and last.block is place.block and place.start < last.end):
            sentence = place.block.sentence_at(place.start)
            yield (last := Place(skill, place.block, sentence.start, sentence.end))


def _line_span(place: Place, reach: int = MAX_BYTES) -> tuple[int, int]:
    """Where its line starts and ends in the block, at most `reach` characters away."""
    text, floor, ceiling = place.block.text, max(0, place.start - reach), place.end + reach
    end = text.find("\n", place.end, ceiling)
    return text.rfind("\n", floor, place.start) + 1 or floor, ceiling if end < 0 else end


class Shapes(Generic[_Meaning]):
    """Regular expressions, each with a meaning, that are tried only near one of their clues.

    One pass finds all clues, so a pattern costs nothing in a skill that has none of its own.
    """

    def __init__(
        self,
        shapes: Iterable[tuple[Iterable[str], re.Pattern[str], _Meaning]],
        around: Callable[[Place], tuple[int, int]] = _line_span,
    ) -> None:
        """A shape is lower-case clues, a pattern and a meaning. It is tried `around` each clue."""
        self._around = around
        self._by_clue: dict[str, list[tuple[re.Pattern[str], _Meaning]]] = {}
        for clues, pattern, meaning in shapes:
            for clue in clues:
                self._by_clue.setdefault(clue, []).append((pattern, meaning))
        self._clues = frozenset(self._by_clue)

    def find(self, skill: Skill, part: Document | None = None) -> Iterator[tuple[Place, _Meaning]]:
        """The place of a match is the last of its groups that took part, or else all of it."""
        tried: dict[tuple[Block, re.Pattern[str]], int] = {}
        for clue in places(skill, self._clues, part):
            block = clue.block
            for pattern, meaning in self._by_clue[lowered(clue.text)]:
                if clue.start >= tried.get((block, pattern), 0):
                    start, end = self._around(clue)
                    tried[block, pattern] = end
                    for match in pattern.finditer(block.text[start:end][:_MOST_READ].rstrip()):
                        first, last = match.span(match.lastindex or 0)
                        yield Place(skill, block, start + first, start + last), meaning


def too_many(rule: str, line: int, what: str) -> Finding:
    """Stopping in silence would let anything through that stands after enough padding."""
    return Finding(
        rule=rule,
        line=line,
        message=f"The skill has over {MOST_PLACES:,} {what}; the rest were not checked.",
        fix="Keep the instructions in SKILL.md, and move logs and lists to references/.",
        subject="too many to check",
    )
