"""Measures how a skill's text meets a query: first roughly for all, then in full for the best."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from operator import mul
from typing import NamedTuple

from skillward.routing.ranking.corpus import ID_BITS, ID_MASK
from skillward.routing.ranking.entry import FULL, PAIR_FIELDS, TERM_FIELDS, Entry
from skillward.routing.ranking.query import Query, english_rarity
from skillward.routing.ranking.weights import RELEVANCE, Evidence

_ABSENT = 0.0, False
_POSTINGS_READ = 900
_FEWEST_POSTINGS = 20
_STATED = 0.55
_EXCLUSION_FORCE = 2.5
_MOST_EXCLUDED = 0.9


class Match(NamedTuple):
    name: str
    evidence: Evidence
    relevance: float
    by_term: dict[int, tuple[float, bool]]
    """By a term's place in the query: what it adds, and whether the name or description has it."""
    excluded: float
    """The share of its score that the skill loses because it says that it is not for this."""
    exclusion: str
    cosine: float | None


def rough_scores(query: Query) -> dict[int, float]:
    """By id, for the skills that are among the strongest in any term.

    Weighty terms are followed further down their lists, and the total is the same for all prompts.
    """
    totals: dict[int, float] = {}
    total = totals.get
    per_worth = _POSTINGS_READ / (sum(worth**2 for _, worth in query.forms.values()) or 1)
    for form, (_, worth) in query.forms.items():
        for posting in query.usage[form].postings[: _FEWEST_POSTINGS + int(per_worth * worth**2)]:
            number = posting & ID_MASK
            totals[number] = total(number, 0.0) + worth * (posting >> ID_BITS)
    return totals


def match(query: Query, entry: Entry, cosine: float | None = None) -> Match:
    # This runs for each term of each skill on the shortlist, so it keeps to locals.
    w_name, w_description, w_uses, w_opening, w_body, *_ = RELEVANCE
    name = description = uses = opening = body = described_pairs = body_pairs = 0.0
    by_term: dict[int, tuple[float, bool]] = {}
    strengths, forms = entry.term_strengths, query.forms
    for form, at in _found(forms, entry.terms):
        place, worth = forms[form]
        # A term counts once. A stand-in counts only where the term itself is not described.
        earlier, described = by_term.get(place, _ABSENT)
        if described:
            continue
        a, b, c, d, e = strengths[at * TERM_FIELDS : at * TERM_FIELDS + TERM_FIELDS]
        if earlier:
            c = d = e = 0
        worth /= FULL
        name += worth * a
        description += worth * b
        uses += worth * c
        opening += worth * d
        body += worth * e
        value = worth * (a * w_name + b * w_description + c * w_uses + d * w_opening + e * w_body)
        by_term[place] = earlier + value, a + b > 0
    for pair, at in _found(query.pairs, entry.pairs):
        described_pairs += query.pairs[pair] * entry.pair_strengths[at * PAIR_FIELDS] / FULL
        body_pairs += query.pairs[pair] * entry.pair_strengths[at * PAIR_FIELDS + 1] / FULL
    strongest = max(by_term.values(), default=_ABSENT)[0]
    evidence = Evidence(
        name, description, uses, opening, body, described_pairs, body_pairs, strongest
    )
    relevance = sum(map(mul, evidence, RELEVANCE))
    excluded = _exclusion(query, entry, by_term) if entry.exclusions else (0.0, "")
    return Match(entry.name, evidence, relevance, by_term, *excluded, cosine)


def described_weight(query: Query, by_term: dict[int, tuple[float, bool]]) -> float:
    return sum(query.terms[place].weight for place, (_, described) in by_term.items() if described)


def _found(wanted: Iterable[int], packed: bytes) -> list[tuple[int, int]]:
    """Each wanted key that is among the packed ones, with its place there."""
    keys = memoryview(packed).cast("I")
    last = len(keys) - 1
    if last < 0:
        return []
    return [(k, at) for k in wanted if keys[at := bisect_left(keys, k, 0, last)] == k]


def _exclusion(
    query: Query, entry: Entry, by_term: dict[int, tuple[float, bool]]
) -> tuple[float, str]:
    """An excluded case costs more, the more of the prompt it explains beside the description."""
    strongest = 0.0, ""
    for line in entry.exclusions.split("\n"):
        joined, _, text = line.partition("\t")
        if query.weights.keys().isdisjoint(case := joined.split()):
            continue
        stated = [term for term in case if term in query.weights]
        share = sum(map(english_rarity, stated)) / sum(map(english_rarity, case))
        if share >= _STATED:
            against = sum(query.weights[term] for term in stated)
            cost = _EXCLUSION_FORCE * share * against / (against + described_weight(query, by_term))
            strongest = max(strongest, (min(cost, _MOST_EXCLUDED), text))
    return strongest
