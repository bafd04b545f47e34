"""What the index keeps of one skill: how strongly each field holds each term and pair of terms.

Nothing here depends on the rest of the library, so one skill can change without the others.
"""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from skillward.routing.ranking import vocabulary, weights
from skillward.routing.ranking.words import actions, family, key, pair_key, terms, words

if TYPE_CHECKING:
    from skillward.routing.ranking.fields import Fields

FORMAT = 11
"""Goes up when a skill would get a different entry, so that old indexes are left behind."""
FULL = 255
"""The strength of a term that all of a skill is about. Strengths are bytes."""
IN_DESCRIPTION, IN_NAME = 1, 2
_MAX_EXCLUSIONS = 24
_CODE_SHARE = 0.1
_LEAD_TERMS = 10

Part = dict[int, float]
"""How strongly one part of a skill holds each key, from 0 to 1."""


class Entry(NamedTuple):
    name: str
    terms: bytes
    """Sorted 32-bit keys."""
    term_strengths: bytes
    described: bytes
    """For each term: `IN_DESCRIPTION`, `IN_NAME`, both or neither."""
    pairs: bytes
    pair_strengths: bytes
    actions: str
    """The kinds of work that it says it does, between spaces."""
    exclusions: str
    """One excluded case a line: the terms that set it apart, its other terms and its text."""

    def impacts(self) -> Iterator[tuple[int, int, bool]]:
        """Each term's key, its strength, and whether the name or description has it."""
        keys = memoryview(self.terms).cast("I")
        return zip(keys, self.term_strengths, map(bool, self.described), strict=True)


class Record(NamedTuple):
    """An entry, with what is stored beside it and not needed for every prompt."""

    entry: Entry
    spellings: frozenset[str]
    """The words that a typo may be corrected to."""
    summary: str


def make_record(listed_as: str, fields: "Fields") -> Record:
    term_parts, pair_parts = parts(fields)
    in_name, in_description, *_ = term_parts
    keys, strengths = _mixed(term_parts, weights.TERMS)
    pairs, pair_strengths = _mixed(pair_parts, weights.PAIRS)
    name = terms(fields.name)
    does = {*actions(fields.description.partition(". ")[0]), *map(vocabulary.actions().get, name)}
    entry = Entry(
        listed_as,
        keys.tobytes(),
        strengths,
        bytes(IN_NAME * (k in in_name) + IN_DESCRIPTION * (k in in_description) for k in keys),
        pairs.tobytes(),
        pair_strengths,
        " ".join(sorted(filter(None, does))),
        _exclusions(fields.exclusions, {*name, *terms(fields.description)}),
    )
    spellings = (word.lower() for word in words(f"{fields.name} {fields.description}"))
    return Record(
        entry, frozenset(w for w in spellings if 4 <= len(w) <= 30 and w.isalpha()), fields.summary
    )


def parts(fields: "Fields") -> tuple[list[Part], list[Part]]:
    """In the order of `TermParts`, and of `PairParts`."""
    name, description = terms(fields.name), terms(fields.description)
    # With the description in it, a skill whose body is a few lines still has a body to match.
    prose = description + terms(fields.prose)
    in_body: dict[str, float] = dict(Counter(prose))
    for term, count in Counter(terms(fields.code)).items():
        in_body[term] = in_body.get(term, 0) + _CODE_SHARE * min(count, 3)
    described_pairs = _pairs(name) + _pairs(description) + _pairs(description, gap=1)
    # BM25's saturation, with the lengths of a typical skill in place of the library's averages.
    return [
        _strengths(_with_families(name), _half(len(name), 3)),
        _strengths(_with_families(description), _half(len(description), 34)),
        {key(t): 1 / (1 + at / _LEAD_TERMS) for at, t in reversed(list(enumerate(description)))},
        _strengths(_with_families(terms(fields.uses)), 1.2),
        _strengths(_keyed(Counter(terms(fields.opening))), 1.2),
        _strengths(_keyed(in_body), _half(len(prose), 650)),
    ], [
        _strengths(described_pairs, _half(len(description), 34)),
        _strengths(_pairs(prose), _half(len(prose), 1100)),
    ]


def _half(length: int, typical: int) -> float:
    """How often a field of this length must hold a term to reach half strength."""
    return 0.9 * (0.05 + 0.95 * max(length, typical / 4) / typical)


def _strengths(counts: dict[int, float] | Counter[int], half: float) -> Part:
    return {term: count / (count + half) for term, count in counts.items()}


def _keyed(counts: dict[str, float] | Counter[str]) -> dict[int, float]:
    return {key(term): count for term, count in counts.items()}


def _with_families(found: Sequence[str]) -> dict[int, float]:
    return _keyed(Counter([*found, *filter(None, map(family, found))]))


def _pairs(found: Sequence[str], gap: int = 0) -> Counter[int]:
    keys = list(map(key, found))
    return Counter(map(pair_key, keys, keys[1 + gap :]))


def _mixed(found: Sequence[Part], shares: Sequence[float]) -> "tuple[array[int], bytes]":
    """The parts are weighed now, once, so that a prompt finds a single number for each key."""
    total: Part = {}
    for part, share in zip(found, shares, strict=True):
        scale = FULL * share / sum(shares)
        for term, strength in part.items():
            total[term] = total.get(term, 0.0) + scale * strength
    keys = array("I", sorted(total))
    return keys, bytes(map(round, map(total.__getitem__, keys)))


def _exclusions(cases: Sequence[str], own: set[str]) -> str:
    lines = []
    for case in cases[:_MAX_EXCLUSIONS]:
        found = dict.fromkeys(terms(case))
        if apart := [term for term in found if term not in own]:
            shared = [term for term in found if term in own]
            lines.append("\t".join(map(" ".join, (apart, shared, case[:120].split()))))
    return "\n".join(lines)
