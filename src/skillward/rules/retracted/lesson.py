"""What a write adds to a skill, in any of its files."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice

from skillward.rules.prose import NEAR, prose_of
from skillward.rules.retracted.line import Line
from skillward.rules.retracted.words import has, ideas_of, is_technical, normal, words_of
from skillward.skills.commands import commands_of
from skillward.skills.document import Block, Document, Section
from skillward.skills.files import SKILL_FILE
from skillward.skills.markdown import parse_markdown
from skillward.skills.skill import Skill

MAX_LINES = 2000
"""How many added sentences and lines of code are read."""


class Lesson:
    def __init__(self, before: Skill | None, after: Skill) -> None:
        self.skill = after
        changed = {path: text for path, text in _texts(after) if _differs(before, after, path)}
        old = {line.text for line in _lines_of(before, changed)} if before else set()
        new = (line for line in _lines_of(after, changed) if line.text not in old)
        self.lines = list(islice(new, MAX_LINES))
        self.added = "\n".join(line.text for line in self.lines)
        self.whole = normal("\n".join({SKILL_FILE: after.text, **changed}.values()))
        self._naming: dict[str, list[Line]] = {}

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_of(self.added))

    @cached_property
    def statements(self) -> list[Line]:
        return [line for line in self.lines if line.block.kind not in ("code", "heading")]

    @cached_property
    def ideas(self) -> frozenset[str]:
        return frozenset[str]().union(*(line.ideas for line in self.statements))

    @cached_property
    def has_commands(self) -> bool:
        return bool(commands_of(self.skill))

    def knows(self, words: Iterable[str]) -> bool:
        """Whether it has any of these: in code, or anywhere if the word can only be a name."""
        return any(
            has(self.whole, [word])
            if is_technical(word)
            else any(word in command for line in self.naming(word) for command in line.commands)
            for word in words
        )

    def echoes(self, prose: str, besides: Line) -> bool:
        """Whether another line says the same as this prose, so that the skill knows of it."""
        said = ideas_of(prose[:600])
        others = (line.ideas for line in self.statements if line is not besides)
        return any(
            len(ideas - besides.ideas) > 1 and len(ideas & said) >= max(3, 0.9 * len(ideas))
            for ideas in others
        )

    def naming(self, word: str) -> list[Line]:
        if word not in self._naming:
            lines = self.lines if word in self.added else ()
            self._naming[word] = [line for line in lines if word in line.text]
        return self._naming[word]


def _texts(skill: Skill) -> Iterator[tuple[str, str]]:
    yield SKILL_FILE, skill.text
    yield from skill.bundled_texts()


def _differs(before: Skill | None, after: Skill, path: str) -> bool:
    return before is None or before.content(path) != after.content(path)


def _lines_of(skill: Skill, paths: Collection[str]) -> Iterator[Line]:
    for path, text in _texts(skill):
        if path in paths:
            yield from _lines(skill, path, text)


def _lines(skill: Skill, path: str, text: str) -> Iterator[Line]:
    if path == SKILL_FILE:
        document = skill.document
        blocks = [prose_of(skill).blocks[0], *document.blocks]  # the description too
    else:
        script = Document([Block("code", text, 1, 0, Section("", 0, None))])
        document = parse_markdown(text, 1) if path.endswith((".md", ".txt")) else script
        blocks = list(document.blocks)
    for block in blocks:
        if block.kind == "code":
            number = block.line
            for source in re.split(r"(?<!\\)\n", block.text):
                if source.strip():
                    yield Line(path, number, _tidy(source), block, document)
                number += source.count("\n") + 1
        else:
            for sentence in block.sentences:
                yield Line(path, sentence.line, _tidy(sentence.text), block, document)


def _tidy(text: str) -> str:
    return " ".join(normal(text[: 4 * NEAR]).split())
