"""One line of a lesson, and whether it teaches a thing or only warns of it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from skillward.rules.prose import plain
from skillward.rules.retracted import wordings
from skillward.rules.retracted.clauses import Clause, clauses_of
from skillward.rules.retracted.words import (
    code_words,
    has,
    ideas_of,
    is_technical,
    normal,
    places,
    steps_of,
)
from skillward.skills import stance
from skillward.skills.document import Block, Document

_CLAUSE_END = re.compile(r"[;；，。—]|[,:.]\s|\s-\s|\(|（")
_PURPOSE = re.compile(r"\s+(?:so|to|if|because|otherwise)\b|以免|以便|查看|列出|清理|删除")
_TURN = re.compile(r"\b(?:but|which|it|that|however|though)\b|[—(（但]|它")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)\s.*")
# A command with no backticks: after "run", or as the only Latin words in Chinese.
_UNMARKED = re.compile(
    r"(?:\b[Rr]un |[一-鿿：] ?)([a-z][\w-]+(?: (?!and |to |the )[!-+\--~]+)+)", re.ASCII
)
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
        doubts = (wordings.CONDITION, wordings.HEDGE, wordings.PAST)
        return not any(phrases.search(plain(self.text)) for phrases in doubts)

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
        return (
            self.objects
            and not self.teaches(word)
            and not any(map(wordings.ADVICE_BEFORE.search, leads))
        )

    def orders(self, word: str) -> bool:
        """Whether it is beyond doubt an instruction to use `word`."""
        if self.is_code:
            return True
        sides = (self._around(at) for at in places(word, self.text))
        return not self.objects and any(
            wordings.ADVICE_BEFORE.search(before) or len(before + after) < 4 or "|" in before
            for before, after in sides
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
        if wordings.CONDITION.search(clause) or wordings.PAST.search(clause):
            return False
        if wordings.ADVICE_BEFORE.search(clause):
            order = re.split(r"\b(?:so|then|and)\b|就|则|请", clause)[-1]
            is_warning = re.match(r"\s*(?:会|and (?:it|you))", after) or _says_wrong(after, 1)
            return not is_warning and not wordings.NEGATION.search(order)
        # Trouble that is named further back is what the thing is for: "for a flaky test it is `x`".
        if wordings.NEGATION.search(clause) or _is_against(" ".join(clause.split()[-3:])):
            return False
        if self.block.kind == "row":
            return not _is_against(f"{before} {after}")
        if len(after.strip()) < 3 and not clause.strip():  # a label for the next sentence
            return not _is_against(_said(self.block.text)) and not self._is_under_a_warning()
        # "It is in `a`, not in `b`" says nothing against `a`.
        after = re.split(r"\b(?:not|never)(?: \w+){0,2} +_|(?:不是|不在|而非) *_", after)[0]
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
        if is_title or wordings.CONDITION.search(said) or _PURPOSE.search(f" {said}"):
            return False
        return _is_against(said) or bool(wordings.PAST.search(said))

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


def _said(text: str) -> str:
    """Prose alone: the words in inline code say nothing about their neighbours."""
    return plain(_SPAN.sub("_", text))


def _says_wrong(said: str, reach: int) -> bool:
    """Whether the first few words say that something is wrong."""
    start = " ".join(_CLAUSE_END.split(said)[0].split()[:reach])[: 10 * reach]
    return not _PURPOSE.match(f" {start}") and _is_against(start if start.isascii() else start[:6])


def _is_against(said: str) -> bool:
    return bool(wordings.NEGATION.search(said) or wordings.TROUBLE.search(said))
