"""Turns a comparison into ranked candidates, on one scale for all modes."""

from __future__ import annotations

from collections.abc import Mapping

from skillward.routing.ranking import gate
from skillward.routing.ranking.comparison import Comparison
from skillward.routing.ranking.matching import Match
from skillward.routing.ranking.result import Candidate, Mode
from skillward.routing.ranking.weights import GATE, HYBRID_GATE, MEANING
from skillward.settings.ranking import RankingSettings

_HIGHEST_UNASKED = 99.0


def rank(
    comparison: Comparison, mode: Mode, settings: RankingSettings, weights: Mapping[str, float]
) -> tuple[Candidate, ...]:
    matches = {m.name: m for m in comparison.matches if m.name not in comparison.refused}
    if mode == "embedding":
        scores = {name: _by_cosine(match, settings) for name, match in matches.items()}
    else:
        scores = _by_evidence(comparison, mode, settings)
    scores = {n: scores[n] * weights.get(n, 1.0) * (1 - m.excluded) for n, m in matches.items()}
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


def fits(comparison: Comparison) -> dict[str, float]:
    """How well each skill fits beside the others. The best by words alone has about 1."""
    most = max(match.relevance for match in comparison.matches) or 1.0
    return {
        match.name: match.relevance / most + MEANING * gate.meaning(match, comparison)
        for match in comparison.matches
    }


def _by_evidence(comparison: Comparison, mode: Mode, settings: RankingSettings) -> dict[str, float]:
    """The best match gets the gate's confidence, and the others a share of it."""
    if not comparison.matches:
        return {}
    fit = fits(comparison)
    best = max(comparison.matches, key=lambda match: (fit[match.name], match.name))
    sure = gate.confidence(gate.signs(best, comparison), HYBRID_GATE if mode == "hybrid" else GATE)
    if mode == "hybrid" and not _is_described(best):  # as in a language that we cannot read
        sure = _by_cosine(best, settings)
    return {name: sure * (own / fit[best.name]) ** 2 if own else 0.0 for name, own in fit.items()}


def _by_cosine(match: Match, settings: RankingSettings) -> float:
    """The cosine that the settings ask for is worth the threshold, and a cosine of 1 is 100."""
    cosine, floor = max(match.cosine or 0.0, 0.0), settings.embedding_min_score
    if not _is_described(match):
        floor = max(floor, settings.embedding_weak_signal_min_score)
    if cosine < floor:
        return gate.THRESHOLD * cosine / floor
    return gate.THRESHOLD + (100 - gate.THRESHOLD) * (cosine - floor) / (1 - floor)


def _is_described(match: Match) -> bool:
    return any(described for _, described in match.by_term.values())


def _adds(match: Match, first: Match, score: float, mode: Mode, settings: RankingSettings) -> float:
    """A sibling of the first skill matches the same words, and so adds nothing."""
    if mode == "embedding":
        gap = (first.cosine or 0.0) - (match.cosine or 0.0)
        if gap < settings.embedding_ambiguity_margin:
            return score
    total = sum(value for value, _ in match.by_term.values())
    new = sum(
        value
        for place, (value, described) in match.by_term.items()
        if described and not first.by_term.get(place, (0, False))[1]
    )
    return score * new / total if total else 0.0
