"""The structure of a skill's Markdown: sections, blocks, sentences, code spans and links."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation

from skillward.text.sentences import NEAR, lowered, sentence_spans

Kind = Literal["heading", "paragraph", "item", "row", "code", "html"]

SHELLS = frozenset({"bash", "sh", "shell", "zsh", "ksh", "dash", "shellscript", "shell-script"})
"""The labels of a code block that holds a POSIX shell script."""
SESSIONS = frozenset({"console", "terminal", "shell-session", "shellsession", "sh-session"})
"""The labels of one that shows commands at a prompt, with their output."""
UNLABELLED = frozenset({"", "text", "txt", "plain", "plaintext"})

_LONGEST_LIST = 30
_MARKUP = re.compile(r"\*\*|\n[ \t>]*")


class Section(NamedTuple):
    """The text under one heading. The part before the first heading has level 0."""

    title: str
    level: int
    parent: Section | None

    @property
    def titles(self) -> list[str]:
        """This heading and those above it, innermost first."""
        return [self.title, *self.parent.titles] if self.parent else []


class Span(NamedTuple):
    """Inline code, or the target of a link or an image."""

    text: str
    offset: int
    """Where it starts in its block's text."""


class Sentence(NamedTuple):
    text: str
    """On one line and without bold markers. Backticks stay."""
    line: int
    start: int
    end: int


@dataclass(eq=False)
class Block:
    """A heading, a paragraph, a list item's own text, a table row, a code block or raw HTML."""

    kind: Kind
    text: str
    """The Markdown source without its leading marker; for code, what is between the fences."""
    line: int
    """The line of the file on which `text` starts."""
    index: int
    section: Section
    parent: Block | None = None
    """The list item that this block is nested in, or the header of a table row."""
    quoted: bool = False
    language: str = ""
    """A code fence's first word, in lower case."""
    raw_spans: Sequence[tuple[str, int]] = ()
    raw_links: Sequence[tuple[str, int]] = ()

    @property
    def is_prose(self) -> bool:
        return self.kind not in ("code", "html")

    @property
    def is_shell(self) -> bool:
        return self.language in SHELLS or self.language in SESSIONS

    @property
    def is_transcript(self) -> bool:
        """Whether it is code that shows commands at a prompt together with what they printed."""
        return self.kind == "code" and bool(re.search(r"(?m)^\$ .*(?<!\\)\n[^$#\s]", self.text))

    @property
    def cells(self) -> list[str]:
        """The cells of a table row."""
        return [cell.strip() for cell in re.split(r"(?<!\\)\|", self.text.strip().strip("|"))]

    @cached_property
    def spans(self) -> list[Span]:
        return self._located(self.raw_spans)

    @cached_property
    def links(self) -> list[Span]:
        return self._located(self.raw_links)

    @cached_property
    def sentences(self) -> list[Sentence]:
        """A heading or a table row is one sentence; code has one a line."""
        if self.kind == "code":
            ends = [match.end() for match in re.finditer("\n", self.text)]
        elif self.kind in ("heading", "row"):
            ends = []
        else:
            ends = [end for _, end in sentence_spans(self.text)]
        sentences: list[Sentence] = []
        line, start = self.line, 0
        for end in [*ends, len(self.text)]:
            source = self.text[start:end]
            if end > start or not sentences:
                text = source if self.kind == "code" else _MARKUP.sub(_unmarked, source)
                sentences.append(Sentence(text.strip(), line, start, end))
            line, start = line + source.count("\n"), end
        return sentences

    def line_at(self, offset: int) -> int:
        return self.line + self.text.count("\n", 0, offset)

    def sentence_at(self, offset: int) -> Sentence:
        return self.sentences[bisect_right(self.sentences, offset, key=lambda s: s.start) - 1]

    def _located(self, raw: Sequence[tuple[str, int]]) -> list[Span]:
        """The parser counts bytes, and only the blocks that a rule looks at pay to convert."""
        if not raw or self.text.isascii():
            return [Span(text, offset) for text, offset in raw]
        data, spans, last, offset = self.text.encode(), [], 0, 0
        for text, position in raw:
            offset += len(data[last:position].decode())
            last = position
            spans.append(Span(text, offset))
        return spans


@dataclass(frozen=True)
class Document:
    blocks: Sequence[Block]

    def find(self, needles: frozenset[str]) -> list[tuple[Block, int, str]]:
        """Each place of one of these lower-case strings, in order: block, offset and string.

        One pass finds any number of them, many times faster than a regular expression: use it
        to find the few places that deserve a closer look. Keep `needles` the same between calls.
        """
        text, starts = self._lowered
        found = []
        for _, start, end in _finder(needles).find_matches_as_indexes(text, overlapping=True):
            index = bisect_right(starts, start) - 1
            found.append((self.blocks[index], start - starts[index], text[start:end]))
        return found

    def blocks_with(self, needles: Iterable[str]) -> list[Block]:
        """The blocks that contain any of these lower-case strings, in order."""
        text, starts = self._lowered
        if len(needles := frozenset(needles)) > 2:
            return list(dict.fromkeys(block for block, _, _ in self.find(needles)))
        found = set()  # so few are sought faster than a finder is built
        for needle in needles:
            at = text.find(needle)
            while at >= 0:
                index = bisect_right(starts, at)
                found.add(index - 1)
                at = text.find(needle, starts[index])
        return [self.blocks[index] for index in sorted(found)]

    def blocks_matching(self, pattern: re.Pattern[str]) -> Iterator[Block]:
        """The blocks in whose lower-cased text `pattern` is found, in order."""
        text, starts = self._lowered
        at = 0
        while at < len(text) and (match := pattern.search(text, at)):
            index = bisect_right(starts, match.start())
            yield self.blocks[index - 1]
            at = starts[index]

    def before(self, block: Block) -> Block | None:
        return self.blocks[block.index - 1] if block.index else None

    def after(self, block: Block) -> Block | None:
        return self.blocks[block.index + 1] if block.index + 1 < len(self.blocks) else None

    def lead_in(self, block: Block) -> str:
        """The sentence that introduces a code block, or the list or table that `block` is in."""
        if block.kind == "item" and block.parent:
            return block.parent.sentences[-1].text[-NEAR:]
        if block.kind in ("paragraph", "heading"):
            return ""
        for earlier in reversed(self.blocks[max(0, block.index - _LONGEST_LIST) : block.index]):
            if earlier.kind != block.kind or block.kind == "code":
                ends_in_colon = earlier.text.rstrip("* ").endswith((":", "："))
                introduces = earlier.is_prose and (ends_in_colon or block.kind == "code")
                return earlier.sentences[-1].text[-NEAR:] if introduces else ""
        return ""

    def in_section(self, section: Section) -> list[Block]:
        """The heading of `section` and the blocks under it, without those of its subsections."""
        return self._by_section.get(id(section), [])

    @cached_property
    def _lowered(self) -> tuple[str, list[int]]:
        texts = [block.text + "\n" for block in self.blocks]
        return lowered("".join(texts)), [0, *accumulate(map(len, texts))]

    @cached_property
    def _by_section(self) -> dict[int, list[Block]]:
        sections: dict[int, list[Block]] = {}
        for block in self.blocks:
            sections.setdefault(id(block.section), []).append(block)
        return sections


@lru_cache(maxsize=128)
def _finder(needles: frozenset[str]) -> AhoCorasick:
    return AhoCorasick(list(needles), store_patterns=False, implementation=Implementation.DFA)


def _unmarked(match: re.Match[str]) -> str:
    return "" if match[0] == "**" else " "
