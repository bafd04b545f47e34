"""Turns a comparison into ranked candidates, on one scale for all modes."""

from __future__ import annotations

from collections.abc import Mapping
from operator import mul

from skillward.routing.ranking import gate, weights
from skillward.routing.ranking.comparison import Comparison
from skillward.routing.ranking.matching import Match
from skillward.routing.ranking.result import Candidate, Mode
from skillward.routing.ranking.weights import Fit
from skillward.routing.ranking.words import is_foreign
from skillward.settings.ranking import RankingSettings

_HIGHEST_UNASKED = 99.0
_HINT_POINTS = 20.0


def rank(
    comparison: Comparison,
    mode: Mode,
    settings: RankingSettings,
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
        floor = gate.THRESHOLD if score >= gate.THRESHOLD else 0.0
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
            words := match.relevance / most, words * match.acts, gate.meaning(match, comparison)
        )
        for match in comparison.matches
    }


def fits(comparison: Comparison) -> dict[str, float]:
    """How well each skill fits beside the others. The best by words alone has about 1."""
    return {name: sum(map(mul, fit, weights.FIT)) for name, fit in measures(comparison).items()}


def _by_evidence(comparison: Comparison, mode: Mode, settings: RankingSettings) -> dict[str, float]:
    """The best match gets the gate's confidence, and the others a share of it."""
    if not comparison.matches:
        return {}
    fit = fits(comparison)
    best = max(comparison.matches, key=lambda match: (fit[match.name], match.name))
    signs = gate.signs(best, comparison)
    sure = gate.confidence(signs, weights.HYBRID_GATE if mode == "hybrid" else weights.GATE)
    if mode == "hybrid" and not best.described:  # as in a language that we cannot read
        sure = _by_cosine(best, settings)
    elif mode == "hybrid" and any(
        is_foreign(comparison.query.terms[at].word) for at in best.described
    ):
        sure = max(sure, gate.confidence(signs, weights.GATE))  # the model may know only English
    return {name: sure * (own / fit[best.name]) ** 2 if own else 0.0 for name, own in fit.items()}


def _by_cosine(match: Match, settings: RankingSettings) -> float:
    """The cosine that the settings ask for is worth the threshold, and a cosine of 1 is 100."""
    cosine, floor = max(match.cosine or 0.0, 0.0), settings.embedding_min_score
    if not match.described:
        floor = max(floor, settings.embedding_weak_signal_min_score)
    if cosine < floor:
        return gate.THRESHOLD * cosine / floor
    return gate.THRESHOLD + (100 - gate.THRESHOLD) * (cosine - floor) / (1 - floor)


def _adds(match: Match, first: Match, score: float, mode: Mode, settings: RankingSettings) -> float:
    """A sibling of the first skill matches the same words, and so adds nothing."""
    if mode == "embedding":
        gap = (first.cosine or 0.0) - (match.cosine or 0.0)
        if gap < settings.embedding_ambiguity_margin:
            return score
    new = sum([match.by_term[place] for place in match.described.keys() - first.described.keys()])
    return new and score * new / sum(match.by_term.values())
