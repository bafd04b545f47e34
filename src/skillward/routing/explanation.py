"""Why a skill ranks where it does for a prompt, and what its author could change."""

from dataclasses import dataclass
from typing import Literal

from skillward.routing.penalties import penalties
from skillward.routing.plan import Candidate, Mode, Route
from skillward.routing.router import Router
from skillward.routing.scoring import ON_CARD, Comparison
from skillward.text.display import excerpt

HeldBack = Literal[
    "hidden",
    "refused",
    "policy",
    "other-requested",
    "exclusion",
    "record",
    "outranked",
    "below-threshold",
]
_Reason = tuple[HeldBack | None, str]
_MISSING_WORDS = 5
_WHERE: dict[int, Literal["description", "card", "body"]] = {0: "body", ON_CARD: "card"}


@dataclass(frozen=True)
class Counted:
    word: str
    share: float
    """Of what the prompt's words gave this skill."""
    where: Literal["description", "card", "body"]


@dataclass(frozen=True)
class Explanation:
    skill: str
    rank: int | None
    """From 1. Nothing where the skill is not among the candidates."""
    score: float
    threshold: float
    first: str | None
    """The primary skill of the plan."""
    mode: str
    fallback: dict[str, str] | None
    similarity: float | None
    terms: list[Counted]
    missing: list[str]
    """The weightiest words of the prompt that its name, description and card lack."""
    held_back: HeldBack | None
    advice: str


def explain(router: Router, name: str, prompt: str, mode: Mode | None = None) -> Explanation:
    """A model's pick cannot be explained, so in `model` mode this explains its shortlist."""
    settings, mode = router.workspace.settings, router.ranker.mode(mode)
    router.prepare(mode)
    route = router.route(prompt, mode=mode)
    listed = [candidate for candidate in route.candidates if candidate.score]
    place = next((at for at, candidate in enumerate(listed) if candidate.name == name), None)
    # As it would be on its text alone, whatever its record and whether or not it is offered.
    alone = router.ranker.rank(prompt, mode=mode, include=[name]).find(name) or Candidate(name, 0.0)
    own = alone if place is None else listed[place]
    terms, missing = _terms(router.ranker.compare(prompt, "deterministic", include=[name]), name)
    reason = _obstacle(router, route, own, alone.score) or _shortfall(route, own, missing)
    return Explanation(
        name,
        None if place is None else place + 1,
        round(own.score, 1),
        settings.deterministic_min_score,
        route.primary,
        route.mode,
        route.fallback._asdict() if route.fallback else None,
        own.similarity,
        terms,
        missing,
        *reason,
    )


def _terms(comparison: Comparison, name: str) -> tuple[list[Counted], list[str]]:
    own, query = comparison.matches[name], comparison.query
    total, written = sum(own.by_term.values()), query.written
    counted = [
        Counted(written[t], round(value / total, 2), _WHERE.get(own.marks.get(t, 0), "description"))
        for t, value in sorted(own.by_term.items(), key=lambda item: -item[1])
        if value
    ]
    covered = {written[term] for term in own.marks}
    lacking = dict.fromkeys(written[term] for term in query.weights if written[term] not in covered)
    return counted, list(lacking)[:_MISSING_WORDS]


def _obstacle(router: Router, route: Route, own: Candidate, unweighed: float) -> _Reason | None:
    """What holds the skill back that no better description would mend."""
    available, workspace = router.available(), router.workspace
    if own.name in available.withheld:
        reasons = available.readiness(available.entries[own.name]).reasons
        return "hidden", " ".join(["The host does not offer this skill.", *reasons[:1]])
    if own.refused:
        return "refused", "The prompt says not to use this skill."
    if own.name == route.primary or (own.requested and own.name in route.supporting):
        return None, ""
    if notes := [note for note in route.plan.notes if own.name in _words(note)]:
        return "policy", " ".join(notes)
    if route.method == "explicit":
        return "other-requested", f"The prompt asks for {route.plan.original_primary} by name."
    rivals = [candidate.score for candidate in route.candidates if candidate.name != own.name]
    needed = max([workspace.settings.deterministic_min_score, *rivals])
    if own.name in penalties(workspace) and unweighed >= needed:
        return "record", (
            f"On its text alone it would lead, with {unweighed:.0f}. Findings, failed uses or "
            "disuse lower it: see `skillward inspect`."
        )
    return None


def _shortfall(route: Route, own: Candidate, missing: list[str]) -> _Reason:
    if own.exclusion:
        return "exclusion", (
            f'The skill says that it is not for "{excerpt(own.exclusion)}". '
            "If it should handle this prompt, narrow that exclusion."
        )
    held_back: HeldBack = "outranked" if route.primary else "below-threshold"
    steps = []
    if missing:
        words = ", ".join(excerpt(word, 40) for word in missing)
        steps.append(f"say so in its description, in the prompt's own words ({words})")
    if route.primary:
        steps.append(f'add "Do not use for…" to the description of {excerpt(route.primary)}')
    if not steps:
        return held_back, "The prompt says too little to choose by. Ask for the skill by name."
    return held_back, f"If this skill should handle the prompt, {', or '.join(steps)}."


def _words(note: str) -> list[str]:
    return [word.rstrip(",.") for word in note.split()]
