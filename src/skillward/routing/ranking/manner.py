"""How a request is put, apart from its topic. Skills are for work, seldom for trivia."""

from __future__ import annotations

import re
from typing import NamedTuple

from skillward.routing.ranking.words import words

_QUESTION = re.compile(
    r"\W{0,5}(?:what|why|who|when|where|which|how|is|are|does|do|was|warum|wer|wie)\b", re.I
)
_SPEAKER = frozenset({"i", "my", "here", "ich", "mein", "meine", "meinen", "hier"})
_AT_HAND = frozenset(
    {"we", "our", "us", "this", "these", "wir", "uns", "unser", "unsere", "unseren", "unserem"}
    | {"diese", "diesen", "dieses", "diesem", "dieser"}
)
_FILE_OR_CODE = re.compile(r"`|\w\.[a-z]{2,4}\b|我们|这")


class Manner(NamedTuple):
    own_work: bool
    """It points at something at hand: "our build", "this page", a file or a pasted log."""
    general_question: bool
    """It asks about the world, and not about anything of the person's own."""


def manner_of(request: str, pasted: str) -> Manner:
    said = set(words(request.lower()))
    own_work = bool(pasted or said & _AT_HAND or _FILE_OR_CODE.search(request))
    return Manner(own_work, bool(_QUESTION.match(request)) and not (own_work or said & _SPEAKER))
