"""What a write adds to a skill, and whether it teaches a thing or only warns of it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from skillward.checks.prose import NEAR, plain, prose_of
from skillward.checks.retracted import wordings
from skillward.checks.retracted.words import (
    has,
    ideas_of,
    is_technical,
    normal,
    places,
    steps_of,
    words_of,
)
from skillward.skills import stance
from skillward.skills.document import Block, Document, Section
from skillward.skills.files import SKILL_FILE
from skillward.skills.markdown import parse_markdown
from skillward.skills.skill import Skill

MAX_LINES = 2000
"""How many added sentences and lines of code are read."""

_CLAUSE_END = re.compile(r"[;；，。—]|[,:.]\s|\s-\s|\(|（")
_PURPOSE = re.compile(r"\s+(?:so|to|if|because|otherwise)\b|以免|以便|查看|列出|清理|删除")
_TURN = re.compile(r"\b(?:but|which|it|that|however|though)\b|[—(（但]|它")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)\s.*")
_SPAN = re.compile(r"`([^`]+)`")


@dataclass(frozen=True, eq=False)
class Line:
    """A sentence, or a line of code with those that continue it."""

    file: str
    number: int
    text: str
    block: Block
    document: Document

    @property
    def is_code(self) -> bool:
        return self.block.kind == "code"

    @cached_property
    def code(self) -> list[str]:
        """The line without its comment, or the inline code of a sentence."""
        return [_COMMENT.sub("", self.text)] if self.is_code else _SPAN.findall(self.text)

    @cached_property
    def ideas(self) -> frozenset[str]:
        return ideas_of(self.text)

    def shows(self, words: Sequence[str]) -> bool:
        """Whether these words stand together in code. A flag or a path may stand in prose."""
        if any(has(step, words) for code in self.code for step in steps_of(code)):
            return True
        if self.is_code:
            return False
        loose = _SPAN.sub(lambda span: "" if span[1].count(" ") > 1 else span[0], self.text)
        named = any(map(is_technical, words)) and has(loose, words)
        named = named or has(" ".join(_SPAN.findall(loose)), words)
        return named or (len(words) > 1 and has(self.text, [" ".join(words)]))

    def excerpt(self, words: Sequence[str]) -> str:
        """The stretch of code from the first of these words to the last."""
        for code in self.code:
            if has(code, words):
                starts = {next(places(word, code)): word for word in words}
                return code[min(starts) : max(starts) + len(starts[max(starts)])]
        return " ".join(words)

    def teaches(self, word: str) -> bool:
        """Whether the reader is to use `word`, as opposed to being warned or told its past."""
        if self.is_code:
            return not self._is_bad_example()
        spans = [span for span in self.block.spans if word in normal(span.text)]
        if spans and all(stance.warns_against(self.document, self.block, s) for s in spans):
            return False
        return any(self._advises(at) for at in places(word, self.text))

    def _advises(self, at: int) -> bool:
        start, end = at, at
        if self.text.count("`", 0, at) % 2:
            start, end = self.text.rfind("`", 0, at), self.text.find("`", at) + 1
        before, after = _said(self.text[:start]), _said(self.text[end:])
        clause = _CLAUSE_END.split(before)[-1]
        if wordings.CONDITION.search(clause) or wordings.PAST.search(clause):
            return False
        if wordings.ADVICE_BEFORE.search(clause):
            order = re.split(r"\b(?:so|then|and)\b|就|则|请", clause)[-1]
            is_warning = re.match(r"\s*(?:会|and (?:it|you))", after) or _says_wrong(after, 1)
            return not is_warning and not wordings.NEGATION.search(order)
        if _is_against(clause):
            return False
        if self.block.kind == "row":
            return not _is_against(f"{before} {after}")
        if len(after.strip()) < 3 and not clause.strip():  # a label for the next sentence
            return not _is_against(_said(self.block.text))
        # "It is in `a`, not in `b`" says nothing against `a`.
        after = re.split(r"\b(?:not|never)(?: \w+){0,2} +_|(?:不是|不在|而非) *_", after)[0]
        if len(clause.split()) < 3 and not _PURPOSE.match(after):
            return not _is_against(_PURPOSE.split(after)[0])  # it is the sentence's subject
        return not any(_says_wrong(part, 3) for part in (after, *_TURN.split(after)[1:]))

    def _is_bad_example(self) -> bool:
        if self.number in stance.warned_lines(self.document, self.block):
            return True
        comment = _COMMENT.search(self.text)
        if self.text.startswith("-") and self.block.language == "diff":
            return True
        if comment and wordings.TROUBLE.search(plain(comment[0])):
            return True
        lead = self.document.before(self.block)
        if not lead or not lead.is_prose or self.block.text.count("\n") > 3:
            return False
        return _is_against(said := _CLAUSE_END.split(_said(lead.sentences[-1].text))[-1]) and not (
            wordings.CONDITION.search(said) or re.search(r"\b(?:to|so|instead)\b", said)
        )


class Lesson:
    def __init__(self, before: Skill | None, after: Skill) -> None:
        self.skill = after
        changed = {path: text for path, text in _texts(after) if _differs(before, after, path)}
        old = {line.text for line in _lines_of(before, changed)} if before else set()
        new = (line for line in _lines_of(after, changed) if line.text not in old)
        self.lines = list(islice(new, MAX_LINES))
        self.added = "\n".join(line.text for line in self.lines)
        self.whole = normal("\n".join({SKILL_FILE: after.text, **changed}.values()))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_of(self.added))

    @cached_property
    def statements(self) -> list[Line]:
        return [line for line in self.lines if line.block.kind not in ("code", "heading")]

    def naming(self, word: str) -> list[Line]:
        return [line for line in self.lines if word in line.text] if word in self.added else []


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


def _said(text: str) -> str:
    """Prose alone: the words in inline code say nothing about their neighbours."""
    return plain(_SPAN.sub("_", text))


def _says_wrong(said: str, reach: int) -> bool:
    """Whether the first few words say that something is wrong."""
    start = " ".join(_CLAUSE_END.split(said)[0].split()[:reach])[: 10 * reach]
    return not _PURPOSE.match(f" {start}") and _is_against(start if start.isascii() else start[:6])


def _is_against(said: str) -> bool:
    return bool(wordings.NEGATION.search(said) or wordings.TROUBLE.search(said))
