"""Decides how sure the ranker is of its best match, so that it can abstain."""

from __future__ import annotations

from math import exp, log, log1p

from skillward.routing.ranking.comparison import Comparison
from skillward.routing.ranking.entry import IN_NAME
from skillward.routing.ranking.matching import Match
from skillward.routing.ranking.weights import Signs
from skillward.routing.ranking.words import terms

THRESHOLD = 20.0
_SIZES = 3, 1000  # the weights have seen no smaller or larger library
_ODDS_PER_STEP = 2.5  # spreads the scores of clear matches, which would otherwise all be near 100


def signs(best: Match, comparison: Comparison) -> Signs:
    query = comparison.query
    size = log(min(max(comparison.size, _SIZES[0]), _SIZES[1]))
    rarest = max((query.terms[place].weight for place in best.described), default=0.0)
    others = sorted((match.relevance for match in comparison.matches), reverse=True)
    in_name = sum(where >= IN_NAME for where in best.described.values())
    named = min(in_name / (len(terms(best.name)) or 1), 1.0)
    return Signs(
        constant=1.0,
        relevance=log1p(best.relevance),
        described=log1p(rarest),
        named=named,
        chance=log1p(sum(others[4:5])),
        library_size=size,
        size_squared=size**2,
        relevance_by_size=log1p(best.relevance) * size,
        prompt_length=log1p(len(query.terms)),
        asks_for_work=bool(query.action),
        own_work=comparison.manner.own_work,
        # "What is the weather like?" is just what a skill called "weather" is for.
        general_question=comparison.manner.general_question and named < 1,
        meaning=meaning(best, comparison),
    )


def meaning(match: Match, comparison: Comparison) -> float:
    """The cosine on a scale that all models share: 0 for unrelated texts, 1 for the same."""
    if match.cosine is None:
        return 0.0
    return max(0.0, match.cosine - comparison.unrelated) / max(1 - comparison.unrelated, 0.01)


def confidence(found: Signs, weights: Signs) -> float:
    """A score from 0 to 100 that is `THRESHOLD` where the weighted signs add up to nothing."""
    total = sum(sign * weight for sign, weight in zip(found, weights, strict=True))
    odds = THRESHOLD / (100 - THRESHOLD) * exp(total / _ODDS_PER_STEP)
    return 100 * odds / (1 + odds)
