"""What the router answers, and the few lines in which it tells the agent."""

from typing import Any, Literal, NamedTuple

from skillward.text.display import excerpt

Mode = Literal["deterministic", "embedding", "hybrid", "model"]
Role = Literal["primary", "dependency", "supporting"]
Policy = Literal["valid", "adjusted", "degraded", "blocked"]
Method = Literal["explicit", "followup", Mode]
Confidence = Literal["high", "medium", "none"]
Replacement = Literal["", "ready_within_margin", "policy_replacement"]

THRESHOLD = 20.0
"""The score from which a skill probably fits."""
_DESCRIPTION_CHARS = 160


class Candidate(NamedTuple):
    name: str
    score: float
    """From 0 to 100, in every mode."""
    adds: float = 0.0
    """The score for what it covers and the first candidate does not. From 24 up, it supports."""
    requested: bool = False
    """The prompt asks for it by name. It is listed first, with a score of 100."""
    refused: bool = False
    """The prompt says not to use it. It is listed last, with a score of 0."""
    exclusion: str = ""
    """The skill's own words for a case that it is not for, if they lowered its score."""
    similarity: float | None = None
    """The cosine, where embeddings were used."""


class Fallback(NamedTuple):
    """A part of routing that failed, and that the answer was made without."""

    reason: Literal["embedding_pending", "embedding_failed", "model_failed", "openviking_failed"]
    detail: str
    """A sentence for a person. It holds nothing of the prompt."""


class Ranking(NamedTuple):
    candidates: tuple[Candidate, ...]
    """Best first, before any threshold; at least ten, where the library has so many."""
    mode: Mode = "deterministic"
    """The mode that was really used."""
    fallback: Fallback | None = None
    embedding_ms: float = 0.0
    carded: float = 0.0
    """The share of the library's skills that have a card."""

    def best(self, min_score: float = THRESHOLD) -> Candidate | None:
        """The first candidate, or nothing if no skill fits."""
        first = self.candidates[0] if self.candidates else None
        return first if first and first.score > 0 and first.score >= min_score else None

    def find(self, name: str) -> Candidate | None:
        return next((candidate for candidate in self.candidates if candidate.name == name), None)

    def score_of(self, name: str) -> float:
        return found.score if (found := self.find(name)) else 0.0


class Step(NamedTuple):
    name: str
    role: Role
    path: str
    """The skill's folder."""
    load_as: str
    """Its name, or its path from the root where the host would find the name ambiguous."""
    needs: tuple[str, ...] = ()
    """The earlier steps that it depends on."""
    caveat: str = ""
    """What it needs and this machine lacks."""
    loaded: bool = False
    """The conversation holds it already."""


class Suggestion(NamedTuple):
    """A skill that may fit. The agent chooses, and nothing holds it to this."""

    name: str
    path: str
    load_as: str
    description: str
    score: float


class Plan(NamedTuple):
    """What the policy made of a selection."""

    steps: tuple[Step, ...] = ()
    """In the order in which to load them."""
    policy: Policy = "valid"
    notes: tuple[str, ...] = ()
    """A sentence for each change that the policy made."""
    original_primary: str | None = None
    replacement: Replacement = ""
    refusal: str = ""
    """Why a skill that was asked for by name cannot be used."""

    @property
    def lead(self) -> Step | None:
        """The step of the primary skill."""
        return next((step for step in self.steps if step.role == "primary"), None)


class Timings(NamedTuple):
    catalog_ms: float
    embedding_ms: float
    selection_ms: float
    policy_ms: float
    total_ms: float


class Route(NamedTuple):
    plan: Plan
    candidates: tuple[Candidate, ...]
    """The ranking before any threshold, best first."""
    method: Method
    """What selected the primary skill."""
    mode: Mode
    """The routing mode that was really used."""
    confidence: Confidence
    fallback: Fallback | None
    catalog_size: int
    timings: Timings
    suggestions: tuple[Suggestion, ...] = ()
    """Best first. None is in the plan, or was suggested to this conversation before."""

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.plan.steps

    @property
    def lead(self) -> Step | None:
        return self.plan.lead

    @property
    def primary(self) -> str | None:
        return self.lead.name if self.lead else None

    @property
    def supporting(self) -> list[str]:
        return [step.name for step in self.steps if step.role != "primary"]

    @property
    def suggested(self) -> list[str]:
        return [suggestion.name for suggestion in self.suggestions]

    @property
    def offered(self) -> list[str]:
        """The first three names that the agent is given."""
        return [*filter(None, [self.primary]), *self.supporting, *self.suggested][:3]

    @property
    def telemetry(self) -> dict[str, Any]:
        """`fallback` here is skill-router's word for a primary that the policy replaced."""
        return {
            "confidence": self.confidence,
            "original_primary": self.plan.original_primary,
            "final_primary": self.primary,
            "fallback_applied": bool(self.plan.replacement),
            "fallback_reason": self.plan.replacement,
        }

    def text(self, tool: str = "skill_view") -> str:
        """For the agent, whose `tool` loads a skill. Empty when there is nothing to say."""
        waiting, lines = [step for step in self.steps if not step.loaded], []
        if self.plan.refusal:
            lines = [
                f"{self.plan.refusal} Do not follow it. If the user wants it used, say why not."
            ]
        elif waiting:
            which = "these skills, in order," if waiting[1:] else "this skill"
            lines = [f"Before you start, load {which} with {tool}:"]
            lines += [f"{number}. {_line(step)}" for number, step in enumerate(waiting, 1)]
        if self.suggestions:
            lines.append(f"These skills may fit. Load one with {tool} only if it does:")
            lines += [
                f"- {quoted(s.load_as)}: {quoted(s.description, _DESCRIPTION_CHARS)}"
                for s in self.suggestions
            ]
        if not lines:
            return ""
        facts = f"method={self.method} policy={self.plan.policy} catalog={self.catalog_size}"
        facts += f" fallback={self.fallback.reason}" if self.fallback else ""
        return "\n".join([f"[Skill Router {facts}]", *lines, "[/Skill Router]"])

    def to_json(self) -> dict[str, Any]:
        return {
            "primary": self.primary,
            "supporting": self.supporting,
            "suggested": self.suggested,
            "confidence": self.confidence,
            "candidates": [{"name": c.name, "score": round(c.score, 1)} for c in self.candidates],
            "order": [step.name for step in self.steps],
            "method": self.method,
            "mode": self.mode,
            "fallback": self.fallback._asdict() if self.fallback else None,
            "policy_status": self.plan.policy,
            "notes": list(self.plan.notes),
            "routing_telemetry": self.telemetry,
            "total_ms": self.timings.total_ms,
        }


def quoted(text: str, chars: int = 100) -> str:
    """Text from a skill's frontmatter, unable to end the plan's block or to fill it."""
    return excerpt(text, chars).replace("[", "(").replace("]", ")")


def _line(step: Step) -> str:
    role = "PRIMARY" if step.role == "primary" else "SUPPORTING"
    return f"{role}: {quoted(step.load_as)}" + (f" ({quoted(step.caveat)})" if step.caveat else "")
