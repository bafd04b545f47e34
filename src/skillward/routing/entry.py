"""What the index keeps of one skill: how strongly it holds each term and pair of terms.

Nothing here depends on the rest of the library, so one skill can change without the others.
"""

import re
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence

from skillward.routing.fields import Fields
from skillward.routing.mentions import handle
from skillward.routing.query import HAS_CARD, action_kind, actions, family, key, pair_key
from skillward.routing.scoring import IN_DESCRIPTION, IN_NAME, IS_PRODUCT, ON_CARD, STEPS, WEIGHTS
from skillward.store.cards import Card
from skillward.store.index import IndexEntry
from skillward.text.terms import rarity, terms
from skillward.text.words import words

_MAX_EXCLUSIONS = 24
_CODE_SHARE = 0.1
_LEAD_TERMS = 10
_CARD_TERMS = 80  # a card with more is spread thin, so that stuffing it gains nothing
_CARD_CASE = "a case on its card"  # in place of the card's own words, which are never shown
_EVERYDAY = 6.0  # the rarity of the 6,000th commonest stem

Part = Mapping[int, float]
"""How strongly one part of a skill holds each key, from 0 to 1."""


def make_entry(name: str, fields: Fields, card: Card | None = None) -> IndexEntry:
    parts = text_parts(fields)
    in_text, on_card = _mixed(parts), (_mixed(card_parts(card)) | {HAS_CARD: 1} if card else {})
    marks = dict.fromkeys(sorted({*in_text, *on_card}), 0)
    marked = {IN_NAME: parts["name"], IN_DESCRIPTION: parts["description"], ON_CARD: on_card}
    for bit, keys in (*marked.items(), (IS_PRODUCT, _products(fields))):
        for each in keys:
            marks[each] |= bit
    does = {*actions(fields.description.partition(". ")[0])}
    does.update(action_kind(term) or "" for term in terms(fields.name))
    spellings = set(words(f"{fields.name} {fields.description}".lower()))
    return IndexEntry(
        name=name,
        handle=handle(name),
        summary=fields.summary,
        spellings=" ".join(word for word in spellings if 4 <= len(word) <= 30 and word.isalpha()),
        actions=" ".join(sorted(does)),
        exclusions=_exclusions(fields, card or Card()),
        keys=array("I", marks).tobytes(),
        in_text=bytes([in_text.get(each, 0) for each in marks]),
        on_card=bytes([on_card.get(each, 0) for each in marks]),
        marks=bytes(marks.values()),
    )


def text_parts(fields: Fields) -> dict[str, Part]:
    """By the names of their weights. Lengths are set against those of a typical skill."""
    name, description = terms(fields.name), terms(fields.description)
    # With the description in it, a skill whose body is a few lines still has a body to match.
    prose = description + terms(fields.prose)
    in_body: dict[int, float] = dict(Counter(map(key, prose)))
    for each, count in Counter(map(key, terms(fields.code))).items():
        in_body[each] = in_body.get(each, 0) + _CODE_SHARE * min(count, 3)
    backwards = reversed(list(enumerate(description)))
    described_pairs = _pairs(name) + _pairs(description) + _pairs(description, gap=1)
    return {
        "name": _strengths(_with_families(name), len(name) / 3),
        "description": _strengths(_with_families(description), len(description) / 34),
        # A description says what the skill does before it lists the details.
        "lead": {key(term): 1 / (1 + at / _LEAD_TERMS) for at, term in backwards},
        "uses": _strengths(_with_families(terms(fields.uses)), 4 / 3),
        "opening": _strengths(Counter(map(key, terms(fields.opening))), 4 / 3),
        "body": _strengths(in_body, len(prose) / 650),
        "description_pairs": _strengths(described_pairs, len(description) / 34),
        "body_pairs": _strengths(_pairs(prose), len(prose) / 1100),
    }


def card_parts(card: Card) -> dict[str, Part]:
    requests, keywords = list(map(terms, card.requests)), list(map(terms, card.keywords))
    share = min(1.0, _CARD_TERMS / (sum(map(len, requests + keywords)) or 1)) ** 2
    counts = Counter(each for request in requests for each in _with_families(request))
    pairs = (pair for text in requests + keywords for pair in _pairs(text) + _pairs(text, gap=1))
    return {
        "requests": {each: share * strength for each, strength in _strengths(counts, 1).items()},
        "keywords": {each: share for keyword in keywords for each in _with_families(keyword)},
        "card_pairs": dict.fromkeys(pairs, share),
    }


def _strengths(counts: Part, length: float) -> Part:
    """BM25's saturation: the longer a part is, the more often it must hold a term."""
    half = 0.9 * (0.05 + 0.95 * max(length, 0.25))
    return {each: count / (count + half) for each, count in counts.items()}


def _with_families(found: Sequence[str]) -> Counter[int]:
    return Counter(key(form) for term in found for form in (term, *family(term)))


def _pairs(found: Sequence[str], gap: int = 0) -> Counter[int]:
    keys = list(map(key, found))
    return Counter(map(pair_key, keys, keys[1 + gap :]))


def _mixed(parts: Mapping[str, Part]) -> dict[int, int]:
    """The parts are weighed now, once, so that a prompt finds a single number for each key."""
    total: dict[int, float] = {}
    for name, part in parts.items():
        scale = STEPS * WEIGHTS["parts"][name]
        for each, strength in part.items():
            total[each] = total.get(each, 0.0) + scale * strength
    return {each: round(strength) for each, strength in total.items()}


def _products(fields: Fields) -> set[int]:
    """The everyday words of its name that its text writes as names, such as "Notion"."""
    inside = re.findall(r"\b[a-z]+,? (?=([A-Za-z]+)\b)", f"{fields.description}. {fields.opening}")
    capitalised = Counter(terms(" ".join(filter(str.istitle, inside))))
    names = capitalised - Counter(terms(" ".join(filter(str.islower, inside))))
    return {key(term) for term in names.keys() & terms(fields.name) if rarity(term) < _EVERYDAY}


def _exclusions(fields: Fields, card: Card) -> str:
    shown_as = dict.fromkeys(card.not_for, _CARD_CASE)
    shown_as |= {case: case for case in fields.exclusions[:_MAX_EXCLUSIONS]}
    own, lines = set(terms(f"{fields.name} {fields.description}")), []
    for case, shown in shown_as.items():
        found = dict.fromkeys(terms(case))
        if apart := [term for term in found if term not in own]:
            shared = [term for term in found if term in own]
            lines.append("\t".join(map(" ".join, (apart, shared, shown[:120].split()))))
    return "\n".join(lines)
