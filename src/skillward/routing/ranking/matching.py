"""Measures how a skill's text meets a query: first roughly for all, then in full for the best."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeVar

from skillward.routing.ranking import vocabulary, weights
from skillward.routing.ranking.corpus import ID_BITS, ID_MASK
from skillward.routing.ranking.entry import FULL, Entry
from skillward.routing.ranking.query import Query, english_rarity

T = TypeVar("T")
_POSTINGS_READ = 500
_FEWEST_POSTINGS = 10
_STATED = 0.55
_EXCLUSION_FORCE = 2.5
_MOST_EXCLUDED = 0.9


class Match(NamedTuple):
    name: str
    relevance: float
    by_term: dict[int, float]
    """What each term adds, by its place in the query."""
    described: dict[int, int]
    """The places of the terms that the name or description has, with `Entry.described`."""
    acts: bool
    """It does the kind of work that the prompt asks for."""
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
    by_term: dict[int, float] = {}
    described: dict[int, int] = {}
    unit = sum(weights.TERMS) / FULL
    for (place, worth), at in _found(query.forms, entry.terms):
        # A term counts once, in whichever of its forms the skill holds most strongly.
        if (value := worth * entry.term_strengths[at] * unit) > by_term.get(place, 0.0):
            by_term[place] = value
        if where := entry.described[at]:
            described[place] = described.get(place, 0) | where
    pairs = sum(
        [worth * entry.pair_strengths[at] for worth, at in _found(query.pairs, entry.pairs)]
    )
    strongest = max(by_term.values(), default=0.0)
    relevance = sum(by_term.values()) + weights.STRONGEST_TERM * strongest
    relevance += pairs * sum(weights.PAIRS) / FULL
    acts = query.action in entry.actions.split()
    excluded = _exclusion(query, entry, described) if entry.exclusions else (0.0, "")
    return Match(entry.name, relevance, by_term, described, acts, *excluded, cosine)


def _found(wanted: Mapping[int, T], packed: bytes) -> list[tuple[T, int]]:
    """The value of each wanted key that is among the packed ones, with its place there."""
    keys = memoryview(packed).cast("I")
    last = len(keys) - 1
    if last < 0:
        return []
    return [(v, at) for k, v in wanted.items() if keys[at := bisect_left(keys, k, 0, last)] == k]


def _exclusion(query: Query, entry: Entry, described: Iterable[int]) -> tuple[float, str]:
    """An excluded case costs more, the more of the prompt it explains beside the description."""
    strongest = 0.0, ""
    for line in entry.exclusions.split("\n"):
        joined, shared, text = line.split("\t")
        if query.weights.keys().isdisjoint(apart := joined.split()):
            continue
        share = max(_share_stated(query, apart), _share_stated(query, apart + shared.split()))
        if share >= _STATED:
            against = sum(query.weights.get(term, 0.0) for term in apart)
            cost = _EXCLUSION_FORCE * share * against / (against + query.weight_of(described))
            if vocabulary.actions().get(apart[0]) == query.action not in entry.actions.split():
                cost = max(cost, share)  # the topic is its own, and the work is not
            strongest = max(strongest, (min(cost, _MOST_EXCLUDED), text))
    return strongest


def _share_stated(query: Query, case: list[str]) -> float:
    """The rare words of a case are what make it that case."""
    rarities = {term: english_rarity(term) ** 2 for term in case}
    return sum(rarities[term] for term in case if term in query.weights) / sum(rarities.values())
