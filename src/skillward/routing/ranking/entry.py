"""What the index keeps of one skill: how strongly each field holds each term and pair of terms.

Nothing here depends on the rest of the library, so one skill can change without the others.
"""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from skillward.routing.ranking.words import family, key, pair_key, terms, words

if TYPE_CHECKING:
    from skillward.routing.ranking.fields import Fields

FORMAT = 4
"""Goes up when a skill would get a different entry, so that old indexes are left behind."""
FULL = 255
"""The strength of a term that a field is all about. Strengths are bytes."""
TERM_FIELDS = 5
PAIR_FIELDS = 2
_MAX_EXCLUSIONS = 24
_CODE_SHARE = 0.1


class Entry(NamedTuple):
    name: str
    terms: bytes
    """Sorted 32-bit keys."""
    term_strengths: bytes
    """For each term: in the name, description, uses, opening and body."""
    pairs: bytes
    pair_strengths: bytes
    """For each pair: in the name and description, and in the body."""
    exclusions: str
    """One excluded case a line: the terms that set it apart, a tab, and its text."""

    def impacts(self) -> Iterator[tuple[int, int, bool]]:
        """Each term's key, its overall strength, and whether the name or description has it."""
        lanes = (self.term_strengths[field::TERM_FIELDS] for field in range(TERM_FIELDS))
        for term, name, description, uses, opening, body in zip(
            memoryview(self.terms).cast("I"), *lanes, strict=True
        ):
            impact = (4 * name + 5 * description + uses + opening + 3 * body) // 11
            yield term, min(impact + 1, FULL), bool(name or description)


class Record(NamedTuple):
    """An entry, with what is stored beside it and not needed for every prompt."""

    entry: Entry
    spellings: frozenset[str]
    """The words that a typo may be corrected to."""
    summary: str


def make_record(listed_as: str, fields: Fields) -> Record:
    name, description, uses = terms(fields.name), terms(fields.description), terms(fields.uses)
    # With the description in it, a skill whose body is a few lines still has a body to match.
    prose = description + terms(fields.prose)
    in_body: dict[str, float] = dict(Counter(prose))
    for term, count in Counter(terms(fields.code)).items():
        in_body[term] = in_body.get(term, 0) + _CODE_SHARE * min(count, 3)
    # BM25's saturation, with the lengths of a typical skill in place of the library's averages.
    term_lanes = [
        _strengths(_with_families(name), _half(len(name), 3)),
        _strengths(_with_families(description), _half(len(description), 34)),
        _strengths(_with_families(uses), 1.2),
        _strengths(_keyed(Counter(terms(fields.opening))), 1.2),
        _strengths(_keyed(in_body), _half(len(prose), 650)),
    ]
    pair_lanes = [
        _strengths(
            _pairs(name) + _pairs(description) + _pairs(description, gap=1),
            _half(len(description), 34),
        ),
        _strengths(_pairs(prose), _half(len(prose), 1100)),
    ]
    entry = Entry(
        listed_as,
        *_packed(term_lanes),
        *_packed(pair_lanes),
        _exclusions(fields.exclusions, {*name, *description}),
    )
    spellings = (word.lower() for word in words(f"{fields.name} {fields.description}"))
    return Record(
        entry, frozenset(w for w in spellings if 4 <= len(w) <= 30 and w.isalpha()), fields.summary
    )


def _half(length: int, typical: int) -> float:
    """How often a field of this length must hold a term to reach half strength."""
    return 0.9 * (0.05 + 0.95 * max(length, typical / 4) / typical)


def _strengths(counts: dict[int, float] | Counter[int], half: float) -> dict[int, int]:
    return {term: round(FULL * count / (count + half)) for term, count in counts.items()}


def _keyed(counts: dict[str, float] | Counter[str]) -> dict[int, float]:
    return {key(term): count for term, count in counts.items()}


def _with_families(found: Sequence[str]) -> dict[int, float]:
    return _keyed(Counter([*found, *filter(None, map(family, found))]))


def _pairs(found: Sequence[str], gap: int = 0) -> Counter[int]:
    keys = list(map(key, found))
    return Counter(map(pair_key, keys, keys[1 + gap :]))


def _packed(lanes: Sequence[dict[int, int]]) -> tuple[bytes, bytes]:
    keys = sorted(set().union(*lanes))
    strengths = bytearray(len(keys) * len(lanes))
    for at, lane in enumerate(lanes):
        strengths[at :: len(lanes)] = [lane.get(term, 0) for term in keys]
    return array("I", keys).tobytes(), bytes(strengths)


def _exclusions(cases: Sequence[str], own: set[str]) -> str:
    lines = []
    for case in cases[:_MAX_EXCLUSIONS]:
        if apart := [term for term in dict.fromkeys(terms(case)) if term not in own]:
            lines.append(f"{' '.join(apart)}\t{' '.join(case.split())[:120]}")
    return "\n".join(lines)
