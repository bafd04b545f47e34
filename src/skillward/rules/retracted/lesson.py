"""What a write adds to a skill, line by line, and whether each teaches a thing or warns of it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from skillward.rules.retracted.timeline import Rebuttal
from skillward.rules.retracted.words import (
    WORDS,
    has,
    is_technical,
    normal,
    places,
    says,
    steps_of,
    terms_of,
)
from skillward.skills import stance
from skillward.skills.document import Block, Document, Section, Sentence
from skillward.skills.files import SKILL_FILE
from skillward.skills.markdown import parse_markdown
from skillward.skills.skill import Skill
from skillward.text.patterns import regex
from skillward.text.sentences import NEAR, first_clause, last_clause, plain

MAX_LINES = 2000
"""How many added sentences and lines of code are read."""

_ORDER_START = regex(r"\b(?:so|then)\b|[就则]")
_COMMENT = regex(r"(?:^|\s)(?:#|//)\s.*")
_PART = regex(r"[\w%*-]+|[一-鿿]+", re.ASCII)
_SPAN = regex(r"`([^`]+)`")
# A command with no backticks: after "run", or as the only Latin words in Chinese.
_UNMARKED = regex(
    r"(?:\b[Rr]un |[一-鿿：] ?)([a-z][\w-]+(?: (?!and |to |the )[!-+\--~]+)+)", re.ASCII
)


@dataclass(frozen=True, eq=False)
class Line:
    """A sentence, or a line of code with those that continue it."""

    file: str
    number: int
    text: str
    block: Block
    document: Document
    sentence: Sentence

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
    def terms(self) -> frozenset[str]:
        return terms_of(self.text)

    @property
    def is_flat(self) -> bool:
        """Whether it is stated as a present fact, with no condition and no doubt."""
        return not WORDS.cues(self.text).has("condition", "hedge", "past")

    def shows(self, words: Sequence[str]) -> bool:
        """Whether these words stand together in code. A flag or a path may stand in prose."""
        if any(has(step, words) for code in self.code for step in steps_of(code)):
            return True
        if self.is_code:
            return False
        loose = _SPAN.sub(lambda span: "" if span[1].count(" ") > 1 else span[0], self.text)
        is_name = any(is_technical(word) or "-" in word or word.isupper() for word in words)
        return has(loose if is_name else " ".join(_SPAN.findall(loose)), words)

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
        return not all(self._warns(*sides) for sides in self._around(word))

    def orders(self, word: str) -> bool:
        """Whether it is beyond doubt an instruction to use `word`."""
        is_told = any(
            advises(before)
            or says("alternative", before)
            or len(last_clause(before) + after) < 4
            or "|" in before
            for before, after in self._around(word)
        )
        return self.is_code or (is_told and not _is_against(_prose(self.text)))

    def _around(self, word: str) -> Iterator[tuple[str, str]]:
        """What is said before and after each place of the word, or of the code that it is in."""
        for at in places(word, self.text):
            start, end = at, at + len(word)
            if self.text.count("`", 0, at) % 2:
                start, end = self.text.rfind("`", 0, at), self.text.find("`", at) + 1
            yield _prose(self.text[:start]), _prose(self.text[end:])

    def _warns(self, before: str, after: str) -> bool:
        lead = last_clause(before)
        order = _ORDER_START.split(lead)[-1]
        if WORDS.cues(lead).has("condition", "past") or says("negation", order):
            return True
        if advises(lead):
            cues = WORDS.cues(after).within(0, 2)
            return cues.has("consequence", "negation", "trouble") and "purpose" not in cues
        # Trouble that is named further back is what the thing is for: "for a flaky test, `x`".
        if _is_against(" ".join(lead.split()[-3:])):
            return True
        if self.block.kind == "row":
            return _is_against(f"{before} {after}")
        if len(after.strip()) < 3 and not lead.strip():  # it means what its lead or heading says
            section = self.block.section
            label = self.document.lead_in(self.block) or section.title * (section.level > 1)
            # In "Don't edit it; rebuild it: `x`", only what follows the semicolon leads to it.
            own = re.split("[;；]", before)[-1].strip() or _prose(self.block.text)
            return _is_against(own) or _is_warning(label)
        # What follows is about it up to a purpose, or another thing as in "`a`, not `b`".
        cues = WORDS.cues(after)
        end = min((cue.start for cue in cues.of("purpose", "other_thing")), default=len(after))
        if len(lead.split()) > 2 or (len(lead) > 3 and not lead.isascii()):
            # It is not the subject, so only its own clause counts, and a "but" or a "which".
            turns = (cue.end for cue in cues.within(0, end).of("turn"))
            starts = (first_clause(after[at:end]).split()[:3] for at in (0, *turns))
            return any(_is_against(" ".join(start)[:30]) for start in starts)
        return cues.within(0, end).has("negation", "trouble", "consequence")

    def _is_bad_example(self) -> bool:
        comment = _COMMENT.search(self.text)
        is_removed = self.block.language == "diff" and self.text.startswith("-")
        if is_removed or (comment and says("trouble", comment[0])):
            return True
        lead = last_clause(self.document.lead_in(self.block))
        return _is_warning(lead) or self.number in stance.warned_lines(self.document, self.block)


class Retraction(NamedTuple):
    """A line of the lesson that teaches what was taken back."""

    line: Line
    subject: str
    """In the skill's own words, since this is stored."""
    evidence: Rebuttal


def advises(lead: str) -> bool:
    """Whether `lead` ends in words that tell the reader to use what follows."""
    return any(not lead[cue.end :].strip(" :：`") for cue in WORDS.cues(lead).of("advice"))


def _prose(text: str) -> str:
    """The words in inline code say nothing about their neighbours, so each piece becomes `§`."""
    return plain(_SPAN.sub("§", text))


def _is_against(prose: str) -> bool:
    return WORDS.cues(prose).has("negation", "trouble")


def _is_warning(label: str) -> bool:
    """As "What did not work" is, and "If it does not work" is not."""
    cues = WORDS.cues(_prose(label))
    return cues.has("negation", "trouble", "past") and not cues.has("condition", "purpose")


class WrittenLesson:
    """The lines that `after` has and `before` lacks, in SKILL.md and the bundled files."""

    def __init__(self, before: Skill | None, after: Skill) -> None:
        self.skill = after
        texts, earlier = _texts(after), _texts(before) if before else {}
        changed = {path: text for path, text in texts.items() if text != earlier.get(path)}
        replaced = {path: text for path, text in earlier.items() if path in changed}
        old = {line.text for line in _lines(before, replaced)} if before else set()
        new = (line for line in _lines(after, changed) if line.text not in old)
        self.lines = list(islice(new, MAX_LINES))
        self.statements = [x for x in self.lines if x.block.kind not in ("code", "heading")]
        self.added = "\n".join(line.text for line in self.lines)
        self._parts = frozenset(_PART.findall(self.added))
        self.whole = normal("\n".join({SKILL_FILE: after.text, **changed}.values()))

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset[str]().union(*(line.terms for line in self.statements))

    def echoes(self, prose: str, besides: Line) -> bool:
        """Whether another line says the same as this prose, so that the skill knows of it."""
        said = terms_of(prose[:600])
        return any(
            len(line.terms - besides.terms) > 1
            and len(line.terms & said) >= max(3, 0.9 * len(line.terms))
            for line in self.statements
        )

    def touches(self, code: str) -> bool:
        """A quick test of whether any line could repeat some of this code."""
        return not self._parts.isdisjoint(_PART.findall(code))

    def naming(self, word: str) -> list[Line]:
        """The lines in which it stands as a word."""
        lines = self.lines if word in self.added else ()
        return [line for line in lines if word in line.text and has(line.text, [word])]

    def members(self, name: str) -> list[str]:
        """How it writes a method, on any object: `rows.append` for `df.append`."""
        member = re.escape(name.rpartition(".")[2])
        return re.findall(rf"(?<![\w.])[\w.]*\.{member}\b", self.added, re.ASCII)

    def knows(self, words: Iterable[str]) -> bool:
        """Whether it has any of these: in code, or anywhere if the word can only be a name."""
        return any(
            has(self.whole, [word])
            if is_technical(word)
            else any(has(code, [word]) for line in self.naming(word) for code in line.code)
            for word in words
        )


def _texts(skill: Skill) -> dict[str, str]:
    return {SKILL_FILE: skill.text, **dict(skill.bundled_texts())}


def _lines(skill: Skill, texts: dict[str, str]) -> Iterator[Line]:
    for path, text in texts.items():
        if path == SKILL_FILE:
            document = skill.document
        elif path.endswith((".md", ".txt")):
            document = parse_markdown(text, 1)
        else:
            document = Document([Block("code", text, 1, 0, Section("", 0, None))])
        description = [skill.description_block] if path == SKILL_FILE else []
        for block in (*description, *document.blocks):
            continued = ""
            for sentence in block.sentences:
                if block.kind == "code" and sentence.text.endswith("\\"):
                    continued += sentence.text + "\n"
                    continue
                if whole := " ".join(normal((continued + sentence.text)[: 4 * NEAR]).split()):
                    number = sentence.line - continued.count("\n")
                    yield Line(path, number, whole, block, document, sentence)
                continued = ""
