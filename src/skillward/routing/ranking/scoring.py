"""Turns a comparison into ranked candidates, on one scale for all modes."""

from collections.abc import Mapping, Sequence
from math import exp, log, log1p
from operator import mul

from skillward.routing.ranking import weights
from skillward.routing.ranking.matching import IN_CARD, IN_NAME, Comparison, Match
from skillward.routing.ranking.result import Candidate, Mode
from skillward.routing.ranking.weights import Fit, Signs
from skillward.routing.ranking.words import terms
from skillward.settings import Settings

THRESHOLD = 20.0
_HIGHEST_UNASKED = 99.0
_HINT_POINTS = 20.0
_SIZES = 3, 1000  # the weights have seen no smaller or larger library
_ODDS_PER_STEP = 2.5  # spreads the scores of clear matches, which would otherwise all be near 100
_OWN_SHARE = 0.4
"""Of the owner's relevance, what a skill needs from its own text before its card may outrank it."""
_OUTRANKED = 0.8


def rank(
    comparison: Comparison,
    mode: Mode,
    settings: Settings,
    penalties: Mapping[str, float],
    hints: Mapping[str, float],
) -> tuple[Candidate, ...]:
    matches = {m.name: m for m in comparison.matches if m.name not in comparison.refused}
    if mode == "embedding":
        scores = {name: _by_cosine(match, settings) for name, match in matches.items()}
    else:
        scores = _by_evidence(comparison, mode, settings)
    for name, match in matches.items():
        score = (scores[name] + _HINT_POINTS * hints.get(name, 0.0)) * (1 - match.excluded)
        # A record reorders skills that fit; it never makes one unfit.
        floor = THRESHOLD if score >= THRESHOLD else 0.0
        scores[name] = floor + (score - floor) * penalties.get(name, 1.0)
    others = sorted(scores.keys() - comparison.requested, key=lambda name: (-scores[name], name))
    order = [matches[name] for name in [*comparison.requested, *others] if name in matches]

    def candidate(match: Match) -> Candidate:
        if match.name in comparison.requested:
            return Candidate(match.name, 100.0, 100.0, requested=True, similarity=match.cosine)
        score = min(scores[match.name], _HIGHEST_UNASKED)
        adds = 0.0 if match is order[0] else _adds(match, order[0], score, mode, settings)
        return Candidate(
            match.name, score, adds, exclusion=match.exclusion, similarity=match.cosine
        )

    return (
        *map(candidate, order),
        *(Candidate(name, 0.0) for name in comparison.padding),
        *(Candidate(name, 0.0, refused=True) for name in comparison.refused),
    )


def measures(comparison: Comparison) -> dict[str, Fit]:
    most = max(match.relevance for match in comparison.matches) or 1.0
    return {
        match.name: Fit(
            words := match.relevance / most,
            words * match.acts,
            words * comparison.query.carded * (not match.has_card),
            _meaning(match, comparison),
        )
        for match in comparison.matches
    }


def fits(comparison: Comparison) -> dict[str, float]:
    """How well each skill fits beside the others. The best by words alone has about 1."""
    return {name: sum(map(mul, fit, weights.FIT)) for name, fit in measures(comparison).items()}


def signs(best: Match, comparison: Comparison, fit: Mapping[str, float]) -> Signs:
    """`fit` holds the skills that `best` is measured against."""
    query = comparison.query
    size = log(min(max(comparison.size, _SIZES[0]), _SIZES[1]))
    relevance = log1p(
        best.relevance * (1 + weights.FIT.no_card * query.carded * (not best.has_card))
    )
    others = sorted((own for name, own in fit.items() if name != best.name), reverse=True)
    third, fifth = (sum(others[at : at + 1]) / (fit[best.name] or 1) for at in (1, 3))
    in_name = sum(bool(where & IN_NAME) for where in best.described.values())
    is_named = in_name >= (len(terms(best.name)) or 1) and 2 * in_name >= len(query.terms)
    return Signs(
        constant=1.0,
        relevance=relevance,
        coverage=query.weight_of(best.described) / (query.mass or 1),
        chance=log1p(fifth * best.relevance),
        lead=1 - third,
        library_size=size,
        size_squared=size**2,
        relevance_by_size=relevance * size,
        carded=query.carded,
        own_work=query.own_work * log1p(len(query.terms)),
        # "What is the weather like?" is just what a skill called "weather" is for.
        general_question=query.general_question and not is_named,
        meaning=_meaning(best, comparison),
    )


def _meaning(match: Match, comparison: Comparison) -> float:
    """The cosine on a scale that all models share: 0 for unrelated texts, 1 for the same."""
    if match.cosine is None or not comparison.is_english:
        return 0.0
    return max(0.0, match.cosine - comparison.unrelated) / max(1 - comparison.unrelated, 0.01)


def _confidence(found: Sequence[float], gate: Signs) -> float:
    """A score from 0 to 100 that is `THRESHOLD` where the weighted signs add up to nothing."""
    odds = THRESHOLD / (100 - THRESHOLD) * exp(sum(map(mul, found, gate)) / _ODDS_PER_STEP)
    return 100 * odds / (1 + odds)


def _by_evidence(comparison: Comparison, mode: Mode, settings: Settings) -> dict[str, float]:
    """The best match gets the gate's confidence, and the others a share of it.

    The model's say was fitted on English. In another language words decide, and the model speaks
    only where they find nothing and it is sure.
    """
    if not (matches := comparison.matches):
        return {}
    gate = weights.HYBRID_GATE if mode == "hybrid" and comparison.is_english else weights.GATE
    fit = fits(comparison)
    best = max(matches, key=lambda match: (fit[match.name], match.name))
    sure = _confidence(signs(best, comparison, fit), gate)
    owner = max(matches, key=lambda match: (match.own_relevance, match.name))
    # A card is a stranger's text. It may not take a prompt that another skill is sure of.
    least = _OWN_SHARE * owner.own_relevance
    if best.own_relevance < least and best.has_card:
        honest = {m.name: fit[m.name] for m in matches if m.own_relevance >= least}
        first = max((m for m in matches if m.name in honest), key=lambda m: fit[m.name])
        if (claim := _confidence(signs(first, comparison, honest), gate)) >= THRESHOLD:
            best, sure, most = first, claim, _OUTRANKED * fit[first.name]
            fit = {name: min(own, most) for name, own in fit.items()} | honest
    scores = {name: sure * (own / fit[best.name]) ** 2 if own else 0.0 for name, own in fit.items()}
    if mode == "hybrid" and sure < THRESHOLD:
        nearest = max(matches, key=lambda match: match.cosine or 0.0)
        cosine = ((nearest.cosine or 0.0) - comparison.alike) / max(1 - comparison.alike, 0.01)
        if cosine >= settings.embedding_weak_signal_min_score and not nearest.described:
            scores[nearest.name] = _by_cosine(nearest, settings)
    return scores


def _by_cosine(match: Match, settings: Settings) -> float:
    """The cosine that the settings ask for is worth the threshold, and a cosine of 1 is 100."""
    cosine, floor = max(match.cosine or 0.0, 0.0), settings.embedding_min_score
    if not match.described:
        floor = max(floor, settings.embedding_weak_signal_min_score)
    if cosine < floor:
        return THRESHOLD * cosine / floor
    return THRESHOLD + (100 - THRESHOLD) * (cosine - floor) / (1 - floor)


def _adds(match: Match, first: Match, score: float, mode: Mode, settings: Settings) -> float:
    """A sibling of the first skill matches the same words, and so adds nothing."""
    if mode == "embedding":
        gap = (first.cosine or 0.0) - (match.cosine or 0.0)
        if gap < settings.embedding_ambiguity_margin:
            return score
    # Its card alone does not make a skill part of a plan that another leads.
    own = {place for place, where in match.described.items() if where != IN_CARD}
    new = sum([match.by_term[place] for place in own - first.described.keys()])
    return new and score * new / sum(match.by_term.values())
