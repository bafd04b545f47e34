"""Prose cut into clauses, each of which affirms or denies one thing."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from skillward.rules.prose import plain
from skillward.rules.retracted import wordings
from skillward.rules.retracted.words import ideas_of

_CLAUSE_END = re.compile(r"[;；，：—（]|\s\(|[,:]\s|\s-\s|\b(?:so|but|because)\b")
_DATES = ideas_of(
    """monday tuesday wednesday thursday friday saturday sunday january february march april june
    july august september october november december 周一 周二 周三 周四 周五 周六 周日"""
)
_COMMAND = re.compile(r"`[\w./-]+ [^`]*`")


@dataclass(frozen=True, eq=False)
class Clause:
    text: str
    ideas: frozenset[str]
    sentence: str = ""

    @cached_property
    def denies(self) -> bool:
        return bool(wordings.NEGATION.search(plain(self.text)))

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(idea for idea in self.ideas if idea[0].isdigit() or idea in _DATES)

    @property
    def subject(self) -> frozenset[str]:
        """Roughly: the ideas that it starts with."""
        start = " ".join(self.text.split()[:3])
        return ideas_of(start if start.isascii() else start[:6])

    @property
    def is_about_a_command(self) -> bool:
        return bool(_COMMAND.search(self.sentence))


def clauses_of(sentences: Iterable[str]) -> list[Clause]:
    """Questions say nothing, and neither does a clause of small words."""
    return [
        Clause(text, ideas, sentence)
        for sentence in sentences
        if not sentence.endswith(("?", "？"))
        for text in _CLAUSE_END.split(sentence)
        if (ideas := ideas_of(text))
    ]


def merged(clauses: Iterable[Clause], without: frozenset[str] = frozenset()) -> Clause:
    return Clause("", frozenset[str]().union(*(clause.ideas for clause in clauses)) - without)
