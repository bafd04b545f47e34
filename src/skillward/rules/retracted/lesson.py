"""What a write adds to a skill, line by line, and whether each teaches a thing or warns of it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import islice

from skillward.rules.retracted.words import (
    WORDS,
    Clause,
    advises,
    clauses_of,
    code_words,
    has,
    ideas_of,
    is_technical,
    normal,
    places,
    says,
    steps_of,
    words_of,
)
from skillward.skills import stance
from skillward.skills.commands import commands_of
from skillward.skills.document import Block, Document, Section
from skillward.skills.files import SKILL_FILE
from skillward.skills.markdown import parse_markdown
from skillward.skills.skill import Skill
from skillward.text.patterns import regex
from skillward.text.sentences import NEAR, plain

_CLAUSE_END = regex(r"[;；，。—]|[,:.]\s|\s-\s|\(|（")
_PURPOSE = regex(r"\s+(?:so|to|if|because|otherwise)\b|以免|以便|查看|列出|清理|删除")
_TURN = regex(r"\b(?:but|which|it|that|however|though)\b|[—(（但]|它")
_COMMENT = regex(r"(?:^|\s)(?:#|//)\s.*")
# A command with no backticks: after "run", or as the only Latin words in Chinese.
_UNMARKED = regex(
    r"(?:\b[Rr]un |[一-鿿：] ?)([a-z][\w-]+(?: (?!and |to |the )[!-+\--~]+)+)", re.ASCII
)
_SPAN = regex(r"`([^`]+)`")
MAX_LINES = 2000
"""How many added sentences and lines of code are read."""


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
        if self.is_code:
            return [_COMMENT.sub("", self.text)]
        return _SPAN.findall(self.text) or _UNMARKED.findall(self.text)

    @cached_property
    def commands(self) -> list[list[str]]:
        """The words of each piece of code."""
        return [code_words(code) for code in self.code]

    @cached_property
    def ideas(self) -> frozenset[str]:
        return ideas_of(self.text)

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses_of([self.text])

    @cached_property
    def is_flat(self) -> bool:
        """Whether it is stated as a present fact, with no condition and no doubt."""
        return not WORDS.cues(self.text).has("condition", "hedge", "past")

    @property
    def objects(self) -> bool:
        """Whether it denies or faults anything at all."""
        return _is_against(_said(self.text))

    def shows(self, words: Sequence[str]) -> bool:
        """Whether these words stand together in code. A flag or a path may stand in prose."""
        if any(has(step, words) for code in self.code for step in steps_of(code)):
            return True
        if self.is_code:
            return False
        loose = _SPAN.sub(lambda span: "" if span[1].count(" ") > 1 else span[0], self.text)
        is_name = any(is_technical(word) or "-" in word or word.isupper() for word in words)
        named = is_name and has(loose, words)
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

    def forbids(self, word: str) -> bool:
        leads = (_CLAUSE_END.split(self._around(at)[0])[-1] for at in places(word, self.text))
        return self.objects and not self.teaches(word) and not any(map(advises, leads))

    def orders(self, word: str) -> bool:
        """Whether it is beyond doubt an instruction to use `word`."""
        if self.is_code:
            return True
        sides = (self._around(at) for at in places(word, self.text))
        return not self.objects and any(
            advises(before) or len(before + after) < 4 or "|" in before for before, after in sides
        )

    def _around(self, at: int) -> tuple[str, str]:
        """What is said before and after the name, or the inline code, at this place."""
        start, end = at, at
        if self.text.count("`", 0, at) % 2:
            start, end = self.text.rfind("`", 0, at), self.text.find("`", at) + 1
        return _said(self.text[:start]), _said(self.text[end:])

    def _advises(self, at: int) -> bool:
        before, after = self._around(at)
        clause = _CLAUSE_END.split(before)[-1]
        if says("condition", clause) or says("past", clause):
            return False
        if advises(clause):
            order = re.split(r"\b(?:so|then|and)\b|就|则|请", clause)[-1]
            is_warning = re.match(r"\s*(?:会|and (?:it|you))", after) or _says_wrong(after, 1)
            return not is_warning and not says("negation", order)
        # Trouble that is named further back is what the thing is for: "for a flaky test it is `x`".
        if says("negation", clause) or _is_against(" ".join(clause.split()[-3:])):
            return False
        if self.block.kind == "row":
            return not _is_against(f"{before} {after}")
        if len(after.strip()) < 3 and not clause.strip():  # a label for the next sentence
            return not _is_against(_said(self.block.text)) and not self._is_under_a_warning()
        # "It is in `a`, not in `b`" says nothing against `a`.
        after = re.split(r"\b(?:not|never)(?: \w+){0,2} +§|(?:不是|不在|而非) *§", after)[0]
        if len(clause.split() if clause.isascii() else clause.strip()) < 3 and not _PURPOSE.match(
            after
        ):
            return not _is_against(_PURPOSE.split(after)[0])  # it is the sentence's subject
        return not any(_says_wrong(part, 3) for part in (after, *_TURN.split(after)[1:]))

    def _is_under_a_warning(self) -> bool:
        """Code with no words of its own means what the heading or the list's lead says."""
        lead = self.block.parent or self.document.before(self.block)
        while lead and lead.kind == "item" and not self.block.parent:
            lead = self.document.before(lead)
        is_label = lead and (lead.kind == "heading" or lead.text.rstrip("* ").endswith((":", "：")))
        said = _said(lead.text[-200:]) if lead and is_label else ""
        is_title = self.block.section.level < 2 and lead and lead.kind == "heading"
        if is_title or says("condition", said) or _PURPOSE.search(f" {said}"):
            return False
        return _is_against(said) or says("past", said)

    def _is_bad_example(self) -> bool:
        if self.number in stance.warned_lines(self.document, self.block):
            return True
        comment = _COMMENT.search(self.text)
        if self.text.startswith("-") and self.block.language == "diff":
            return True
        if comment and says("trouble", comment[0]):
            return True
        lead = self.document.before(self.block)
        if not lead or not lead.is_prose or self.block.text.count("\n") > 3:
            return False
        return _is_against(said := _CLAUSE_END.split(_said(lead.sentences[-1].text))[-1]) and not (
            says("condition", said) or re.search(r"\b(?:to|so|instead)\b", said)
        )


def _said(text: str) -> str:
    """Prose alone: the words in inline code say nothing about their neighbours."""
    return plain(_SPAN.sub("§", text))


def _says_wrong(said: str, reach: int) -> bool:
    """Whether the first few words say that something is wrong."""
    start = " ".join(_CLAUSE_END.split(said)[0].split()[:reach])[: 10 * reach]
    return not _PURPOSE.match(f" {start}") and _is_against(start if start.isascii() else start[:6])


def _is_against(said: str) -> bool:
    return WORDS.cues(said).has("negation", "trouble")


class WrittenLesson:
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
        blocks = [skill.description_block, *document.blocks]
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


class Reason(Enum):
    """Each value is what happened, and what to do about it."""

    FAILED = (
        "only ever failed in this conversation",
        'Save what worked in its place, or make it a warning: "Do not use …: it fails with …".',
    )
    CORRECTED = (
        "was corrected by the user",
        'Save what the user said is right, or make it a warning: "Do not use …".',
    )
    REPLACED = ("was replaced later in this conversation", "Save the final version, not the draft.")
    WORKED = (
        "is contradicted by what worked later",
        'Remove the verdict, or save the remedy: "If it fails with <the error>, <what fixed it>."',
    )
    TRANSIENT = (
        "rests on a failure that passes",
        'Remove the verdict, or make it a condition: "If it fails with <the error>, try again."',
    )
    CONTRADICTED = (
        "was contradicted later in this conversation",
        "Save what turned out to be true, or how to check it.",
    )


@dataclass(frozen=True, slots=True)
class Retraction:
    line: Line
    subject: str
    """In the skill's own words, since this is stored."""
    reason: Reason
    position: int
    quote: str
    """From the message at `position`. It may hold secrets."""
