"""A skill's text, arranged so that searching it is cheap.

Each pass over a library takes about as long as this whole rule may take for one kind of value.
So a shape is tried only on blocks that hold a clue, and most clues are sought only in the steps.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from skillward.checks.magic_constant.wording import GENERIC, ORDER, names, parts
from skillward.skills.document import Block, Section
from skillward.skills.skill import Skill

SHELLS = names("bash sh shell zsh fish console terminal powershell pwsh ps1 cmd bat") | {""}

_LONG_CHARACTERS = 4000
_LONG_CODE_BLOCKS = 5
_INSTALLS = re.compile("install.{1,100}"), re.compile("https://.{1,100}")
_ORDER_OPENINGS = frozenset(f"{word.capitalize()} "[:4] for word in ORDER.first_words)


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Word boundaries are ASCII, so that a value is found in Chinese text without spaces."""
    return re.compile(source, re.VERBOSE | re.ASCII | flags)


class Shape:
    """How a value is written. The value is the last group that matches, or else the whole."""

    def __init__(self, clues: str, source: str, flags: int = 0) -> None:
        """`clues` are lower-case strings between bars, one of which is in every match."""
        self.clues = [clue.encode() for clue in clues.split("|")]
        self._source, self._flags = source, flags

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return pattern(self._source, self._flags)


@dataclass(frozen=True, slots=True)
class Place:
    block: Block
    start: int
    end: int


class Page:
    """All that the model reads of a skill: its description and its body."""

    def __init__(self, skill: Skill) -> None:
        self.skill = skill
        self.body = skill.document
        field = skill.frontmatter.fields.get("description")
        self.description = Block(
            "paragraph", skill.description, field.line if field else 1, -1, Section("", 0, None)
        )
        # A long skill teaches by samples and stories. The commands of a short one are just run.
        self.is_long = (
            len(skill.body) > _LONG_CHARACTERS
            or sum(block.kind == "code" for block in self.body.blocks) >= _LONG_CODE_BLOCKS
        )
        self._steps, self._step_starts, self._step_blocks = self._index_steps()

    def anywhere(self, clue: re.Pattern[str], shape: re.Pattern[str]) -> Iterator[Place]:
        """`clue` is sought in lower-cased text. It must start with a literal to be fast."""
        if clue.search(self.description.text.lower()):
            yield from _places(self.description, shape)
        for block in self.body.blocks_matching(clue):
            yield from _places(block, shape)

    def in_steps(self, shape: Shape) -> Iterator[Place]:
        text, starts = self._steps, self._step_starts
        found = set()
        for clue in shape.clues:
            at = text.find(clue)
            while at >= 0:
                index = bisect_right(starts, at)
                found.add(index - 1)
                at = text.find(clue, starts[index])
        for index in sorted(found):
            yield from _places(self._step_blocks[index], shape.pattern)

    def occurrences(self, value: str) -> Iterator[Place]:
        """Every place of `value`, however it is introduced."""
        for block in [self.description, *self.body.blocks_with([value.lower()])]:
            text, at = block.text, block.text.find(value)
            while at >= 0:
                end = at + len(value)
                edges = text[at - 1 : at] + text[end : end + 1]
                if not any(edge.isascii() and edge.isalnum() for edge in edges):
                    yield Place(block, at, end)
                at = text.find(value, end)

    def says(self, words: list[str]) -> bool:
        topic = f"{self.skill.name} {self.skill.description}".lower()
        return any(word in topic or self.body.blocks_with([word]) for word in words)

    def is_about(self, name: str) -> bool:
        """Whether the skill's name or description already names this thing."""
        own = [part for part in parts(name) if part not in GENERIC and not part.isdigit()]
        return bool(own) and self._topic.issuperset(own)

    @cached_property
    def documents_a_product(self) -> bool:
        """Whether it is named after something that it installs or links to."""
        product = {part for part in parts(self.skill.name) if len(part) > 2} - GENERIC
        product -= {"install", "hermes", "github", "git"}
        lines = (line for install in _INSTALLS for line in install.findall(self.skill.text))
        return not product.isdisjoint(parts(" ".join(lines)))

    @cached_property
    def _topic(self) -> frozenset[str]:
        return frozenset(parts(f"{self.skill.name} {self.skill.description}"))

    def _index_steps(self) -> tuple[bytes, list[int], list[Block]]:
        """All of a short skill. Of a long one: its shell code, its orders and inline commands."""
        steps: list[tuple[str, Block]] = []
        for block in self.body.blocks if self.is_long else [self.description, *self.body.blocks]:
            text = block.text
            if not self.is_long:
                steps.append((text, block))
            elif block.kind == "code":
                if block.language in SHELLS:
                    steps.append((text, block))
            elif text[:4] in _ORDER_OPENINGS or "lways " in text or "一律" in text or "始终" in text:
                steps.append((text, block))
            elif block.raw_spans and (inline := [c for c, _ in block.raw_spans if " " in c]):
                steps.append(("\n".join(inline), block))
        texts = [text.encode("utf-8", "replace") + b"\n" for text, _ in steps]
        return b"".join(texts).lower(), [0, *accumulate(map(len, texts))], [b for _, b in steps]


def _places(block: Block, shape: re.Pattern[str]) -> Iterator[Place]:
    if block.kind != "html":
        for match in shape.finditer(block.text):
            yield Place(block, *match.span(match.lastindex or 0))
