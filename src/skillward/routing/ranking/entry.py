"""What the index keeps of one skill: how strongly each field holds each term and pair of terms.

Nothing here depends on the rest of the library, so one skill can change without the others.
"""

import re
from array import array
from collections import Counter
from collections.abc import Sequence

from skillward.routing.ranking import vocabulary, weights
from skillward.routing.ranking.fields import Fields
from skillward.routing.ranking.matching import FULL, IN_CARD, IN_DESCRIPTION, IN_NAME, IS_PRODUCT
from skillward.routing.ranking.query import HAS_CARD
from skillward.routing.ranking.words import actions, family, handle, key, pair_key, terms
from skillward.store.cards import Card
from skillward.store.index import IndexEntry, IndexRecord
from skillward.text.words import words

_MAX_EXCLUSIONS = 24
_CODE_SHARE = 0.1
_LEAD_TERMS = 10
_CARD_TERMS = 80  # a card with more is spread thin, so that stuffing it gains nothing
_CARD_CASE = "a case on its card"  # in place of the card's own words, which are never shown
_EVERYDAY_RANK = 6000

Part = dict[int, float]
"""How strongly one part of a skill holds each key, from 0 to 1."""


def make_record(listed_as: str, fields: Fields, card: Card | None = None) -> IndexRecord:
    term_parts, pair_parts = parts(fields)
    in_name, in_description, *_ = term_parts
    card_terms, card_pairs = card_parts(card or Card())
    own = _mixed(term_parts, weights.TERMS, sum(weights.TERMS))
    on_card = _mixed(card_terms, weights.CARD, sum(weights.TERMS))
    keys = array("I", sorted({*own, *on_card, *([HAS_CARD] if card else ())}))
    described = dict.fromkeys(keys, 0)
    for bit, marked in (
        (IN_NAME, in_name),
        (IN_DESCRIPTION, in_description),
        (IN_CARD, on_card),
        (IS_PRODUCT, _products(fields)),
    ):
        for term in marked:
            described[term] |= bit
    name = terms(fields.name)
    does = {*actions(fields.description.partition(". ")[0]), *map(vocabulary.actions().get, name)}
    cases = {case: case for case in fields.exclusions[:_MAX_EXCLUSIONS]}
    cases = dict.fromkeys(card.not_for if card else (), _CARD_CASE) | cases
    entry = IndexEntry(
        listed_as,
        keys.tobytes(),
        bytes(own.get(term, 0) for term in keys),
        bytes(on_card.get(term, 0) for term in keys),
        bytes(described.values()),
        *_packed(_mixed(pair_parts, weights.PAIRS, sum(weights.PAIRS))),
        *_packed(_mixed([card_pairs], [1], 1)),
        " ".join(sorted(filter(None, does))),
        _exclusions(cases, {*name, *terms(fields.description)}),
    )
    spellings = (word.lower() for word in words(f"{fields.name} {fields.description}"))
    correctable = frozenset(w for w in spellings if 4 <= len(w) <= 30 and w.isalpha())
    return IndexRecord(entry, handle(listed_as), correctable, fields.summary)


def parts(fields: Fields) -> tuple[list[Part], list[Part]]:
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


def card_parts(card: Card) -> tuple[list[Part], Part]:
    """Its terms in the order of `CardParts`, and its pairs."""
    requests, keywords = list(map(terms, card.requests)), list(map(terms, card.keywords))
    share = min(1.0, _CARD_TERMS / (sum(map(len, requests + keywords)) or 1)) ** 2
    counts = Counter(term for request in requests for term in _with_families(request))
    return [
        {term: share * strength for term, strength in _strengths(counts, 1).items()},
        {term: share for keyword in keywords for term in _with_families(keyword)},
    ], {pair: share for text in requests + keywords for pair in _pairs(text) + _pairs(text, gap=1)}


def _products(fields: Fields) -> set[int]:
    """The everyday words of its name that its text writes as names, such as "Notion"."""
    inside = re.findall(r"\b[a-z]+,? (?=([A-Za-z]+)\b)", f"{fields.description}. {fields.opening}")
    capitalised = Counter(terms(" ".join(filter(str.istitle, inside))))
    names = {*capitalised - Counter(terms(" ".join(filter(str.islower, inside))))}
    ranks = vocabulary.english_ranks()
    everyday = (t for t in terms(fields.name) if ranks.get(t, _EVERYDAY_RANK) < _EVERYDAY_RANK)
    return {key(term) for term in names.intersection(everyday)}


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


def _mixed(found: Sequence[Part], shares: Sequence[float], full: float) -> dict[int, int]:
    """The parts are weighed now, once, so that a prompt finds a single number for each key."""
    total: Part = {}
    for part, share in zip(found, shares, strict=True):
        scale = FULL * share / full
        for term, strength in part.items():
            total[term] = total.get(term, 0.0) + scale * strength
    return {term: round(strength) for term, strength in total.items()}


def _packed(strengths: dict[int, int]) -> tuple[bytes, bytes]:
    keys = array("I", sorted(strengths))
    return keys.tobytes(), bytes(map(strengths.__getitem__, keys))


def _exclusions(cases: dict[str, str], own: set[str]) -> str:
    """`cases` gives for each the words in which it is shown."""
    lines = []
    for case, shown in cases.items():
        found = dict.fromkeys(terms(case))
        if apart := [term for term in found if term not in own]:
            shared = [term for term in found if term in own]
            lines.append("\t".join(map(" ".join, (apart, shared, shown[:120].split()))))
    return "\n".join(lines)
