"""Why a skill ranks where it does for a prompt, and what its author could change."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from skillward.routing.ranking.comparison import Comparison
from skillward.routing.ranking.ranker import Ranker
from skillward.routing.ranking.result import Candidate, Fallback, Mode, Ranking
from skillward.text import excerpt

HeldBack = Literal["refused", "other-requested", "exclusion", "outranked", "below-threshold"]
_MISSING_WORDS = 5


@dataclass(frozen=True)
class Counted:
    word: str
    share: float
    """Of what the prompt's words gave this skill."""
    where: Literal["description", "body"]


@dataclass(frozen=True)
class Explanation:
    skill: str
    rank: int | None
    """From 1. Nothing where the skill is not among the candidates."""
    score: float
    threshold: float
    first: str | None
    """The skill that the ranking puts forward, if any fits."""
    mode: Mode
    fallback: Fallback | None
    similarity: float | None
    terms: list[Counted]
    missing: list[str]
    """The weightiest words of the prompt that its name and description lack."""
    held_back: HeldBack | None
    advice: str


def explain(
    ranker: Ranker, name: str, prompt: str, mode: Mode | None = None, exclude: Collection[str] = ()
) -> Explanation:
    threshold = ranker.settings.deterministic_min_score
    ranking = ranker.rank(prompt, mode=mode, exclude=exclude, wait=True)
    listed = ranking.find(name)
    own = listed or ranker.rank(prompt, mode=ranking.mode, include=[name]).find(name)
    own = own or Candidate(name, 0.0)
    terms, missing = _terms(ranker.compare(prompt, "deterministic", include=[name]), name)
    held_back = _held_back(own, ranking, threshold)
    first = ranking.best(threshold)
    return Explanation(
        name,
        ranking.candidates.index(listed) + 1 if listed and listed.score else None,
        round(own.score, 1),
        threshold,
        first.name if first else None,
        ranking.mode,
        ranking.fallback,
        own.similarity,
        terms,
        missing,
        held_back,
        _advice(held_back, own, first, missing),
    )


def _terms(comparison: Comparison, name: str) -> tuple[list[Counted], list[str]]:
    own = next(match for match in comparison.matches if match.name == name)
    total, terms = sum(own.by_term.values()), comparison.query.terms
    counted = [
        Counted(
            terms[place].word,
            round(value / total, 2),
            "description" if place in own.described else "body",
        )
        for place, value in sorted(own.by_term.items(), key=lambda item: -item[1])
    ]
    covered = {terms[place].word for place in own.described}
    lacking = dict.fromkeys(term.word for term in terms if term.word not in covered)
    return counted, list(lacking)[:_MISSING_WORDS]


def _held_back(own: Candidate, ranking: Ranking, threshold: float) -> HeldBack | None:
    first = ranking.best(threshold)
    if own.requested or (first and first.name == own.name):
        return None
    if own.refused:
        return "refused"
    if first and first.requested:
        return "other-requested"
    if own.exclusion:
        return "exclusion"
    return "outranked" if first else "below-threshold"


def _advice(
    held_back: HeldBack | None, own: Candidate, first: Candidate | None, missing: list[str]
) -> str:
    rival = excerpt(first.name) if first else ""
    if held_back is None:
        return ""
    if held_back == "refused":
        return "The prompt says not to use this skill."
    if held_back == "other-requested":
        return f"The prompt asks for {rival} by name."
    if held_back == "exclusion":
        return (
            f'The skill says that it is not for "{excerpt(own.exclusion)}". '
            "If it should handle this prompt, narrow that exclusion."
        )
    steps = []
    if missing:
        words = ", ".join(excerpt(word, 40) for word in missing)
        steps.append(f"say so in its description, in the prompt's own words ({words})")
    if rival:
        steps.append(f'add "Do not use for…" to the description of {rival}')
    if not steps:
        return "The prompt says too little to choose a skill by. Ask for the skill by name."
    return f"If this skill should handle the prompt, {', or '.join(steps)}."
