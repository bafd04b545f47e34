"""How a request is put, apart from its topic. Skills are for work, seldom for trivia."""

import re
from typing import NamedTuple

from skillward.routing.ranking.words import words

_QUESTION = frozenset(
    {"what", "why", "who", "when", "where", "which", "how", "is", "are", "does", "do"}
    | {"was", "warum", "wer", "wie"}
)
_SPEAKER = frozenset({"i", "my", "here", "ich", "mein", "meine", "meinen", "hier"})
_AT_HAND = frozenset(
    {"we", "our", "us", "this", "these", "wir", "uns", "unser", "unsere", "unseren", "unserem"}
    | {"diese", "diesen", "dieses", "diesem", "dieser"}
)
_MARKS_AT_HAND = ("`", "我们", "这")
_FILE = re.compile(r"\w\.[a-z]{2,4}\b")


class Manner(NamedTuple):
    own_work: bool
    """It points at something at hand: "our build", "this page", a file or a pasted log."""
    general_question: bool
    """It asks about the world, and not about anything of the person's own."""


def manner_of(request: str, pasted: str) -> Manner:
    said = words(request.lower())
    marked = any(mark in request for mark in _MARKS_AT_HAND) or _FILE.search(request)
    own_work = bool(pasted or marked or _AT_HAND.intersection(said))
    is_question = not _QUESTION.isdisjoint(said[:1])
    return Manner(own_work, is_question and not own_work and _SPEAKER.isdisjoint(said))
