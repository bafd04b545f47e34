"""The structure of a skill's Markdown: sections, blocks, sentences, code spans and links."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from skillward.text.sentences import NEAR, lowered, sentence_spans

Kind = Literal["heading", "paragraph", "item", "row", "code", "html"]

SHELLS = frozenset({"bash", "sh", "shell", "zsh", "ksh", "dash", "shellscript", "shell-script"})
"""The labels of a code block that holds a POSIX shell script."""
SESSIONS = frozenset({"console", "terminal", "shell-session", "shellsession", "sh-session"})
"""The labels of one that shows commands at a prompt, with their output."""
UNLABELLED = frozenset({"", "text", "txt", "plain", "plaintext"})

_LONGEST_LIST = 30
_FEW_NEEDLES = 4  # are sought one by one faster than all at once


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


class Block:
    """A heading, a paragraph, a list item's own text, a table row, a code block or raw HTML."""

    language = ""
    """A code fence's first word, in lower case."""
    is_specimen = False
    """Whether it stands between tags such as `<example>` or `<template>`. It is then `quoted`."""
    raw_spans: Sequence[tuple[str, int]] = ()
    """As `spans`, but their offsets count bytes. They cost nothing to look through."""
    raw_links: Sequence[tuple[str, int]] = ()

    def __init__(
        self,
        kind: Kind,
        text: str,
        line: int,
        index: int,
        section: Section,
        parent: Block | None = None,
        quoted: bool = False,
    ) -> None:
        self.kind, self.index, self.section, self.quoted = kind, index, section, quoted
        self.text = text
        """The Markdown source without its leading marker; for code, what is between the fences."""
        self.line = line
        """The line of the file on which `text` starts."""
        self.parent = parent
        """The list item that this block is nested in, or the header of a table row."""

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
                text = source if self.kind == "code" else _unmarked(source)
                sentences.append(Sentence(text.strip(), line, start, end))
            line, start = line + source.count("\n"), end
        return sentences

    def line_at(self, offset: int) -> int:
        return self.line + self.text.count("\n", 0, offset)

    def sentence_at(self, offset: int) -> Sentence:
        return self.sentences[bisect_right(self.sentences, offset, key=lambda s: s.start) - 1]

    def column_at(self, offset: int) -> str:
        """In a table, the header of the column that this place is in."""
        if self.kind != "row" or not self.parent:
            return ""
        index = len(re.findall(r"(?<!\\)\|", self.text[:offset].lstrip("| ")))
        return "".join(self.parent.cells[index : index + 1])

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


class Document:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks

    def find(self, needles: frozenset[str]) -> list[tuple[Block, int, str]]:
        """Each place of one of these lower-case strings, in order: block, offset and string.

        One pass finds any number of them, many times faster than a regular expression: use it
        to find the few places that deserve a closer look. Keep `needles` the same between calls.
        """
        (finder, listed), (text, data, starts) = _finder(needles), self._lowered
        found, counted, end = [], 0, 0
        for which, _, byte in finder.find_matches_as_indexes(data, overlapping=True):
            end = byte if len(data) == len(text) else end + len(data[counted:byte].decode())
            start, counted = end - len(listed[which]), byte
            index = bisect_right(starts, start) - 1
            found.append((self.blocks[index], start - starts[index], listed[which]))
        return found

    def blocks_with(self, needles: Iterable[str]) -> list[Block]:
        """The blocks that contain any of these lower-case strings, in order."""
        if len(needles := frozenset(needles)) > _FEW_NEEDLES:
            return list(dict.fromkeys(block for block, _, _ in self.find(needles)))
        (text, _, starts), found = self._lowered, set()
        for needle in needles:
            at = text.find(needle)
            while at >= 0:
                index = bisect_right(starts, at)
                found.add(index - 1)
                at = text.find(needle, starts[index])
        return [self.blocks[index] for index in sorted(found)]

    def blocks_matching(self, pattern: re.Pattern[str]) -> Iterator[Block]:
        """The blocks in whose lower-cased text `pattern` is found, in order."""
        text, _, starts = self._lowered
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

    def of_kind(self, kind: Kind) -> list[Block]:
        return self._by_kind[kind]

    @cached_property
    def _by_kind(self) -> dict[Kind, list[Block]]:
        kinds: dict[Kind, list[Block]] = defaultdict(list)
        for block in self.blocks:
            kinds[block.kind].append(block)
        return kinds

    @cached_property
    def _lowered(self) -> tuple[str, bytes, list[int]]:
        """The text of all blocks in lower case, also in UTF-8, and where each starts in it."""
        texts = [b.text.lower() if b.text.isascii() else lowered(b.text) for b in self.blocks]
        text, starts = "\n".join(texts), [0, *accumulate([len(text) + 1 for text in texts])]
        return text, text.encode(errors="replace"), starts

    @cached_property
    def _by_section(self) -> dict[int, list[Block]]:
        sections: dict[int, list[Block]] = {}
        for block in self.blocks:
            sections.setdefault(id(block.section), []).append(block)
        return sections


@lru_cache(maxsize=128)
def _finder(needles: frozenset[str]) -> tuple[BytesAhoCorasick, list[str]]:
    """The one for text works out the offset of every character, which doubles its time."""
    listed = list(needles)
    encoded = [needle.encode(errors="replace") for needle in listed]
    return BytesAhoCorasick(encoded, implementation=Implementation.DFA), listed


def _unmarked(text: str) -> str:
    return (re.sub(r"\n[ \t>]*", " ", text) if "\n" in text else text).replace("**", "")
