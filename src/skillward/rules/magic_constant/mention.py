"""One place where a value stands, and what is said around it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from skillward.rules.magic_constant.page import SHELLS, Page
from skillward.rules.magic_constant.wording import Words
from skillward.skills.document import Block

REACH = 240
"""How many characters on each side of a value are read. It keeps a huge line cheap."""

_REPEATS_READ = 12
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)\s")


def prose(text: str) -> Words:
    """The words outside inline code."""
    return Words(_CODE_SPAN.sub(" ", text))


@dataclass(frozen=True)
class Mention:
    page: Page
    block: Block
    start: int
    end: int

    @property
    def value(self) -> str:
        return self.block.text[self.start : self.end]

    @property
    def in_code(self) -> bool:
        return self.block.kind == "code"

    @property
    def in_source(self) -> bool:
        """In a program or a data file, and not among commands."""
        return self.in_code and self.block.language not in SHELLS

    @property
    def in_sample(self) -> bool:
        return self.in_code and self.page.is_long

    @property
    def is_setting(self) -> bool:
        """Whether it is all that follows its label, in a list or a table of settings."""
        return self.page.sets(self.block, self.start)

    @property
    def in_comment(self) -> bool:
        return self.in_code and bool(_COMMENT.search(self.before))

    def repeats(self, value: str = "") -> Iterator[Mention]:
        """The first few places of this value, or of another spelling of it."""
        for place in islice(self.page.occurrences(value or self.value), _REPEATS_READ):
            yield Mention(self.page, place.block, place.start, place.end)

    @cached_property
    def before(self) -> str:
        """The sentence, or the line of code, up to the value."""
        text, floor = self.block.text, max(0, self.start - REACH)
        if self.in_code:
            return text[floor : self.start].rpartition("\n")[2]
        return text[max(floor, self.block.sentence_at(self.start).start) : self.start]

    @cached_property
    def after(self) -> str:
        text, ceiling = self.block.text, self.end + REACH
        if self.in_code:
            return text[self.end : ceiling].partition("\n")[0]
        return text[self.end : min(ceiling, self.block.sentence_at(self.start).end)]

    @property
    def sentence(self) -> str:
        return self.before + self.value + self.after

    @cached_property
    def remark(self) -> str:
        """The prose that the value stands in; for code, the comments on and above its line."""
        if not self.in_code:
            return self.sentence
        above = self.block.text[max(0, self.start - REACH) : self.start].split("\n")[-2:-1]
        comments = (_COMMENT.split(line, 1)[1:] for line in [*above, self.sentence])
        return " ".join(text for found in comments for text in found)

    @cached_property
    def said(self) -> Words:
        return prose(self.remark)

    @cached_property
    def lead_in(self) -> str:
        """The sentence that introduces this code block, list or table."""
        block = self.block
        if block.kind == "paragraph" or block.kind == "heading":
            return ""
        if block.parent and not self.in_code:
            return block.parent.text[-REACH:]
        for earlier in reversed(self.page.body.blocks[max(0, block.index - 8) : block.index]):
            if self.in_code and earlier.is_prose:
                return earlier.sentences[-1].text[-REACH:]
            if earlier.kind != block.kind:
                introduces = earlier.is_prose and earlier.text.rstrip("*").endswith((":", "："))
                return earlier.sentences[-1].text[-REACH:] if introduces else ""
        return ""

    @cached_property
    def nearby(self) -> list[str]:
        """The sentences and lines of code in this block and in its neighbours in the section."""
        block, blocks = self.block, self.page.body.blocks
        texts = [(block, block.text[max(0, self.start - REACH) : self.end + REACH])]
        if block is not self.page.description:
            texts += [(b, b.text[-REACH:]) for b in blocks[max(0, block.index - 2) : block.index]]
            texts += [(b, b.text[:REACH]) for b in blocks[block.index + 1 : block.index + 3]]
        return [
            sentence.text
            for near, text in texts
            if near.section is block.section and near.kind != "heading"
            for sentence in Block(near.kind, text, 0, 0, near.section).sentences
        ]
