"""Measures how a skill's text meets a query: first roughly for all, then in full for the best."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from skillward.routing.ranking.corpus import ID_BITS, ID_MASK
from skillward.routing.ranking.entry import FULL, PAIR_FIELDS, TERM_FIELDS, Entry
from skillward.routing.ranking.query import Query, english_rarity
from skillward.routing.ranking.weights import RELEVANCE, Evidence


class Match(NamedTuple):
    name: str
    evidence: Evidence
    by_term: dict[int, tuple[float, bool]]
    """By a term's place in the query: what it adds, and whether the name or description has it."""
    excluded: float
    """How fully the prompt states a case that the skill excludes, from 0 to 1."""
    exclusion: str
    cosine: float | None

    @property
    def relevance(self) -> float:
        return sum(map(float.__mul__, self.evidence, RELEVANCE))


def rough_scores(query: Query) -> dict[int, float]:
    """By id, for the skills that are among the strongest in any term."""
    totals: dict[int, float] = {}
    total = totals.get
    for form, (_, worth) in query.forms.items():
        for posting in query.usage[form].postings:
            number = posting & ID_MASK
            totals[number] = total(number, 0.0) + worth * (posting >> ID_BITS)
    return totals


def match(query: Query, entry: Entry, cosine: float | None = None) -> Match:
    w_name, w_description, w_uses, w_opening, w_body, _, _ = RELEVANCE
    best: dict[int, tuple[float, float, bytes]] = {}
    for form, at in _found(query.forms, entry.terms):
        place, worth = query.forms[form]
        strengths = entry.term_strengths[at * TERM_FIELDS : (at + 1) * TERM_FIELDS]
        a, b, c, d, e = strengths
        value = worth * (a * w_name + b * w_description + c * w_uses + d * w_opening + e * w_body)
        if place not in best or value > best[place][0]:  # a term counts once, in its best form
            best[place] = value, worth / FULL, strengths

    name = description = uses = opening = body = described_pairs = body_pairs = 0.0
    by_term = {}
    for place, (value, worth, (a, b, c, d, e)) in best.items():
        name += worth * a
        description += worth * b
        uses += worth * c
        opening += worth * d
        body += worth * e
        by_term[place] = value / FULL, bool(a or b)
    for pair, at in _found(query.pairs, entry.pairs):
        described_pairs += query.pairs[pair] * entry.pair_strengths[at * PAIR_FIELDS] / FULL
        body_pairs += query.pairs[pair] * entry.pair_strengths[at * PAIR_FIELDS + 1] / FULL
    evidence = Evidence(name, description, uses, opening, body, described_pairs, body_pairs)
    return Match(entry.name, evidence, by_term, *_exclusion(query, entry), cosine)


def _found(wanted: Iterable[int], packed: bytes) -> list[tuple[int, int]]:
    """Each wanted key that is among the packed ones, with its place there."""
    keys = memoryview(packed).cast("I")
    last = len(keys) - 1
    if last < 0:
        return []
    return [(k, at) for k in wanted if keys[at := bisect_left(keys, k, 0, last)] == k]


def _exclusion(query: Query, entry: Entry) -> tuple[float, str]:
    if not entry.exclusions:
        return 0.0, ""
    asked = {term.text for term in query.terms}
    strongest = 0.0, ""
    for line in entry.exclusions.split("\n"):
        joined, _, text = line.partition("\t")
        if not asked.isdisjoint(case := joined.split()):
            stated = sum(english_rarity(term) for term in case if term in asked)
            strongest = max(strongest, (stated / sum(map(english_rarity, case)), text))
    return strongest
