"""One place where a value stands, and what is said around it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from skillward.checks.magic_constant.wording import GENERIC, Words, names, parts
from skillward.skills.document import Block, Document, Section
from skillward.skills.skill import Skill

REACH = 240
"""How many characters on each side of a value are read. It keeps a huge line cheap."""

_MANUAL_CODE_BLOCKS = 5
_SHELLS = names("bash sh shell zsh fish console terminal powershell pwsh ps1 cmd bat") | {""}
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)\s")
_INSTALL = re.compile(r"(?:install|clone|https://|npx|uvx)[^\n]{1,100}")


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Word boundaries are ASCII, so that a value is found in Chinese text without spaces."""
    return re.compile(source, re.VERBOSE | re.ASCII | flags)


def prose(text: str) -> Words:
    """The words outside inline code."""
    return Words(_CODE_SPAN.sub(" ", text))


class Page:
    """All that the model reads of a skill: its body and its description."""

    def __init__(self, skill: Skill) -> None:
        self.skill = skill
        self.body = skill.document
        field = skill.frontmatter.fields.get("description")
        self.description = Block(
            "paragraph", skill.description, field.line if field else 1, -1, Section("", 0, None)
        )
        self.document = Document([self.description, *self.body.blocks])

    def matches(
        self, clue: re.Pattern[str], shape: re.Pattern[str]
    ) -> Iterator[tuple[Block, re.Match[str]]]:
        """Every match of `shape`, in the blocks whose lower-cased text has `clue`.

        A clue starts with a literal, which is scanned for many times faster than any shape.
        """
        for block in self.document.blocks_matching(clue):
            if block.kind != "html":
                for match in shape.finditer(block.text):
                    yield block, match

    def mentions(self, clue: re.Pattern[str], shape: re.Pattern[str]) -> Iterator[Mention]:
        """The value is the group of `shape` that matched last."""
        for block, match in self.matches(clue, shape):
            yield Mention(self, block, *match.span(match.lastindex or 0))

    def occurrences(self, value: str) -> Iterator[Mention]:
        """Every place of `value`, however it is introduced."""
        for block in self.document.blocks_with([value.lower()]):
            text, at = block.text, block.text.find(value)
            while at >= 0:
                end = at + len(value)
                edges = text[at - 1 : at] + text[end : end + 1]
                if not any(edge.isascii() and edge.isalnum() for edge in edges):
                    yield Mention(self, block, at, end)
                at = text.find(value, end)

    @cached_property
    def lowered(self) -> str:
        return self.skill.text.lower()

    @cached_property
    def topic(self) -> frozenset[str]:
        """The words of the name and the description."""
        return frozenset(parts(f"{self.skill.name} {self.skill.description}"))

    def is_about(self, name: str) -> bool:
        """Whether the skill's name or description already names this thing."""
        own = [part for part in parts(name) if part not in GENERIC and not part.isdigit()]
        return bool(own) and self.topic.issuperset(own)

    @cached_property
    def is_manual(self) -> bool:
        """Whether it teaches by many samples. The commands of a short procedure are just run."""
        return sum(block.kind == "code" for block in self.body.blocks) >= _MANUAL_CODE_BLOCKS

    @cached_property
    def documents_a_product(self) -> bool:
        """Whether it is named after something that it installs or links to."""
        product = {part for part in parts(self.skill.name) if len(part) > 2} - GENERIC
        product -= {"install", "clone", "hermes", "github", "git"}
        return any(not product.isdisjoint(parts(line)) for line in _INSTALL.findall(self.lowered))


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
        return self.in_code and self.block.language not in _SHELLS

    @property
    def in_sample(self) -> bool:
        return self.in_code and self.page.is_manual

    @property
    def in_comment(self) -> bool:
        return self.in_code and bool(_COMMENT.search(self.before))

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
