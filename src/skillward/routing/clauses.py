"""Finds a skill for each further task in a prompt that joins several.

Ranked as a whole, such a prompt favours the skill of its wordiest part, and buries the others.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from skillward.routing.ranking import Candidate, Ranking

_MAX_CHARS = 500
_MAX_CLAUSES = 4
_SMALL_LIBRARY = 100
_THEN = r"(?i)\b(?:then|also|afterwards|dann|danach)\b|然后|并且"
_JOIN = rf"{_THEN}|\b(?:and|und)\b"
_FIRST_SHARE = 0.25


def further(
    prompt: str,
    candidates: Sequence[Candidate],
    rank: Callable[[str], Ranking],
    enough: float,
    library_size: int,
) -> Iterator[Candidate]:
    """Runners-up that lead a clause for which the first of `candidates` is of no use."""
    first, *others = candidates
    buried = {other.name: other for other in others if 0 < other.adds < enough}
    # A bare "and" seldom joins two tasks, so it is followed up only where ranking costs little.
    sign = _JOIN if library_size <= _SMALL_LIBRARY else _THEN
    if not (buried and len(prompt) <= _MAX_CHARS and re.search(sign, prompt)):
        return
    # Fewer words are an item of a list, as in "merge and split PDFs".
    clauses = [c for c in re.split(_JOIN, prompt) if len(c.split()) > 2 or not c.isascii()]
    for ranking in map(rank, clauses if 2 <= len(clauses) <= _MAX_CLAUSES else ()):
        best, own = ranking.best(enough), ranking.find(first.name)
        if best and best.name in buried and not (own and own.score > _FIRST_SHARE * best.score):
            yield buried[best.name]
