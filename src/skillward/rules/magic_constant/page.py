"""A skill's text, arranged so that searching it is cheap.

A pattern with alternatives takes a third as long over a library as parsing it does. So a shape is
tried only on the blocks that hold a clue, and most clues are sought only in the skill's steps.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from skillward.rules.magic_constant.wording import GENERIC, ORDER, parts
from skillward.rules.prose import names
from skillward.skills.document import Block
from skillward.skills.skill import Skill

SHELLS = names("bash sh shell zsh fish console terminal powershell pwsh ps1 cmd bat") | {""}

_LONG_CHARACTERS = 4000
_LONG_CODE_BLOCKS = 5
_READ_OF_A_BLOCK = 100_000
_INSTALLS = re.compile("install.{1,100}"), re.compile("https://.{1,100}")
_FOLDED = bytes.maketrans(
    f"{ascii_uppercase}123456789".encode(), f"{ascii_lowercase}000000000".encode()
)
_ORDER_OPENINGS = frozenset(f"{word.capitalize()} "[:4] for word in ORDER.first_words)
_CLUES: list[tuple[bytes, Shape]] = []
"""Those of every shape, so that one pass over a skill finds them all."""


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Word boundaries are ASCII, so that a value is found in Chinese text without spaces."""
    return re.compile(source, re.VERBOSE | re.ASCII | flags)


_SETTING = pattern(
    r"""^ [|*\s]{0,4} (?:export\s)? (?:[a-z]{2,12}[ _])??
        (port|pid|user|username|branch|pr|service|container|host|model) (?:[ _](?:name|number|id))?
        [*\s]{0,3} [:=|] [*\s]{0,3} [`"']? \#? ([\w./-]{2,80}) (?<!\.) [`"']? \.? [ |]{0,40} $""",
    re.IGNORECASE | re.MULTILINE,
)


class Shape:
    """How a value is written. The value is the last group that matches, or else the whole."""

    def __init__(self, clues: str, source: str, flags: int = 0) -> None:
        """One of the `clues` is in every match: lower case, between bars, 0 for any digit."""
        _CLUES.extend((clue.encode(), self) for clue in clues.split("|"))
        self._source, self._flags = source, flags

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return pattern(self._source, self._flags)


class Place(NamedTuple):
    block: Block
    start: int
    end: int


class Page:
    """All that the model reads of a skill: its description and its body."""

    def __init__(self, skill: Skill) -> None:
        self.skill = skill
        self.body = skill.document
        self.description = skill.description_block
        # A long skill teaches by samples and stories. The commands of a short one are just run.
        self.is_long = (
            len(skill.body) > _LONG_CHARACTERS
            or sum(block.kind == "code" for block in self.body.blocks) >= _LONG_CODE_BLOCKS
        )
        self._summary = f"{skill.name} {skill.description}".lower()
        self._blocks_by_clue: dict[re.Pattern[str], list[Block]] = {}

    def anywhere(self, clue: re.Pattern[str], shape: re.Pattern[str]) -> Iterator[Place]:
        """`clue` is sought in lower-cased text. It must start with a literal to be fast."""
        if clue not in self._blocks_by_clue:
            own = [self.description] if clue.search(self._summary) else []
            self._blocks_by_clue[clue] = [*own, *self.body.blocks_matching(clue)]
        for block in self._blocks_by_clue[clue]:
            yield from _places(block, shape)

    def in_steps(self, shape: Shape, *, samples: bool = True) -> Iterator[Place]:
        """`samples` says whether the code blocks of a long skill are searched too."""
        for block in self._steps.get(shape, ()):
            if samples or not self.is_long or block.kind != "code":
                yield from _places(block, shape.pattern)

    def labelled(self, nouns: str, value: str) -> Iterator[Place]:
        """What a short skill sets down as `| Port | 8731 |`, `Port: 8731` or `API_PORT=8731`."""
        for noun, place in self._settings:
            if noun in nouns.split() and re.fullmatch(
                value, place.block.text[place.start : place.end]
            ):
                yield place

    def sets(self, block: Block, start: int) -> bool:
        return any(place.block is block and place.start == start for _, place in self._settings)

    @cached_property
    def _settings(self) -> list[tuple[str, Place]]:
        return [
            (_noun(match), Place(block, *match.span(2)))
            for block in (() if self.is_long else self.body.blocks)
            if block.kind in ("item", "paragraph", "code") or _is_row_of_values(block)
            for match in _SETTING.finditer(block.text)
        ]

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
        return any(word in self._summary or self.body.blocks_with([word]) for word in words)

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
        return frozenset(parts(self._summary))

    @cached_property
    def _steps(self) -> dict[Shape, dict[Block, None]]:
        """For each shape, the steps that hold one of its clues, in order."""
        blocks = [self.description, *self.body.blocks]
        steps = _steps_of_long_skill(blocks) if self.is_long else {b: b.text for b in blocks}
        texts = [text.encode("utf-8", "replace") for text in steps.values()]
        ends, blocks = list(accumulate(len(text) + 1 for text in texts)), list(steps)
        folded = b"\n".join(texts).translate(_FOLDED)
        found: dict[Shape, dict[Block, None]] = defaultdict(dict)
        for clue, at, _ in _finder(len(_CLUES)).find_matches_as_indexes(folded, overlapping=True):
            found[_CLUES[clue][1]][blocks[bisect_right(ends, at)]] = None
        return found


@cache
def _finder(count: int) -> BytesAhoCorasick:
    return BytesAhoCorasick([clue for clue, _ in _CLUES[:count]], implementation=Implementation.DFA)


def _steps_of_long_skill(blocks: list[Block]) -> dict[Block, str]:
    """Its shell code, its inline commands, and its orders that could hold a value."""
    steps = {}
    for block in blocks:
        text = block.text
        if block.raw_spans:
            if text[:4] in _ORDER_OPENINGS or "lways " in text or "一律" in text:
                steps[block] = text
            elif commands := [code for code, _ in block.raw_spans if " " in code]:
                steps[block] = "\n".join(commands)
        elif block.kind == "code":
            if block.language in SHELLS:
                steps[block] = text
        elif "#" in text and text[:4] in _ORDER_OPENINGS:
            steps[block] = text
    return steps


def _noun(setting: re.Match[str]) -> str:
    """A bare "User:" also opens a line of dialogue."""
    noun = setting[1].lower()
    is_name = any(sign in setting[0].lower() for sign in ("`", "=", "name"))
    return "username" if noun == "user" and is_name else noun


def _is_row_of_values(block: Block) -> bool:
    header = block.parent.text.lower() if block.kind == "row" and block.parent else ""
    return bool(header) and not any(word in header for word in ("default", "example", "type"))


def _places(block: Block, shape: re.Pattern[str]) -> Iterator[Place]:
    if block.kind != "html":
        for match in shape.finditer(block.text, 0, _READ_OF_A_BLOCK):
            yield Place(block, *match.span(match.lastindex or 0))
