"""What was planned and what the agent did, for the latest turns. It holds names, never text.

Shadow learning is what that suggests about each skill. It never changes a plan, and keeps nothing
but the place in the audit from which to learn.
"""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple, TypeVar

from skillward.routing.plan import Confidence, Policy, Replacement, Role, Route, Timings
from skillward.store.routing import AuditLog
from skillward.store.uses import Outcome
from skillward.workspace import Workspace

T = TypeVar("T")
GuardStatus = Literal[
    "disabled",
    "not_required",
    "pending",
    "satisfied",
    "warned",
    "exhausted",
    "unavailable",
    "error",
]
Result = Literal["complete", "partial", "missed", "not_applicable", "unknown"]

_BY_CONFIDENCE = {"high": 1.0, "medium": 0.35}
_DECAY = 0.985
_EXPECTED = 0.80
_MAX_BIAS = 0.20


@dataclass(frozen=True)
class Recommended:
    name: str
    role: Role
    loaded: bool
    """In this turn, or in an earlier one of the conversation."""


@dataclass(frozen=True)
class SkillLoad:
    """One load of a skill, whether or not it was recommended."""

    name: str
    success: bool


@dataclass(frozen=True)
class Telemetry:
    confidence: Confidence | Literal["not_assessed"] = "not_assessed"
    original_primary: str | None = None
    final_primary: str | None = None
    fallback_applied: bool = False
    fallback_reason: Replacement = ""


@dataclass(frozen=True, kw_only=True)
class Audited:
    """One turn. The names of the fields are skill-router's, where it has them."""

    timestamp: str
    session_id: str = ""
    task_id: str = ""
    turn_id: str = ""
    profile: str = ""
    task_hash: str = ""
    method: str = ""
    mode_fallback: str = ""
    """The part of routing that failed, as in `embedding_failed`."""
    policy_status: Policy = "valid"
    enforcement_mode: str = ""
    enforcement_status: GuardStatus = "not_required"
    block_count: int = 0
    recommended: tuple[Recommended, ...] = ()
    executions: tuple[SkillLoad, ...] = ()
    loaded_in_order: bool = True
    primary_loaded_before_task_tools: bool | None = None
    task_outcome: Outcome = "unknown"
    """How the tool calls made under a skill turned out."""
    finalized: bool = True
    """False for a turn that was interrupted, or that never ended."""
    shadow_primary: str | None = None
    routing_telemetry: Telemetry = Telemetry()

    @property
    def primary(self) -> Recommended | None:
        return next((skill for skill in self.recommended if skill.role == "primary"), None)

    @property
    def unrecommended(self) -> list[str]:
        """The skills that the agent loaded of its own accord."""
        planned = {skill.name for skill in self.recommended}
        loaded = (load.name for load in self.executions if load.success)
        return list(dict.fromkeys(name for name in loaded if name not in planned))

    @property
    def result(self) -> Result:
        loaded = [skill.loaded for skill in self.recommended]
        if not loaded:
            return "not_applicable"
        if all(loaded):
            return "complete"
        return "unknown" if not self.finalized else "partial" if any(loaded) else "missed"

    def to_json(self) -> dict[str, object]:
        actual = self.primary.name if self.primary else None
        return asdict(self) | {
            "result": self.result,
            "actual_primary": actual,
            "primary_loaded": self.primary.loaded if self.primary else None,
            "unrecommended": self.unrecommended,
            "shadow_changed": self.shadow_primary not in (None, actual),
        }


def record(workspace: Workspace, turn: Audited, timings: Timings) -> None:
    settings = workspace.settings
    AuditLog(workspace.records).add(
        json.dumps(asdict(turn)),
        settings.max_audit_entries,
        json.dumps(timings),
        settings.performance_history_limit,
    )


def turns(workspace: Workspace, count: int = 1000, *, to_learn_from: bool = False) -> list[Audited]:
    """Newest first."""
    count = min(count, workspace.settings.max_audit_entries)
    return _decode(AuditLog(workspace.records).turns(count, to_learn_from=to_learn_from), Audited)


def timings(workspace: Workspace) -> list[Timings]:
    """Newest first."""
    count = workspace.settings.performance_history_limit
    return _decode(AuditLog(workspace.records).timings(count), Timings)


def profile_name(workspace: Workspace) -> str:
    """Hermes's name for the profile."""
    home = workspace.profile.hermes_home
    return home.name if home and home.parent.name == "profiles" else "default"


def _decode(rows: list[str], kind: type[T]) -> list[T]:
    import msgspec

    entries = []
    for row in rows:
        with suppress(msgspec.DecodeError, TypeError):  # one bad row must not hide the others
            entries.append(msgspec.json.decode(row, type=kind))
    return entries


class Learned(NamedTuple):
    samples: int
    mean: float
    bias: float
    """The share by which its score would rise or fall."""


def learned(workspace: Workspace) -> dict[str, Learned]:
    """For each skill that has been a primary skill."""
    samples = defaultdict(list)
    for age, turn in enumerate(turns(workspace, to_learn_from=True)):
        weight = _BY_CONFIDENCE.get(turn.routing_telemetry.confidence)
        if turn.finalized and turn.primary and weight:
            samples[turn.primary.name].append((_merit(turn), weight * _DECAY**age))
    found = {}
    for name, scored in sorted(samples.items()):
        total = sum(weight for _, weight in scored)
        mean = sum(merit * weight for merit, weight in scored) / total
        bias = (mean - _EXPECTED) * (0.60 if mean > _EXPECTED else 0.25) * total / (total + 20)
        enough = len(scored) >= workspace.settings.learning_min_samples
        bias = max(-_MAX_BIAS, min(bias, _MAX_BIAS)) if enough else 0.0
        found[name] = Learned(len(scored), round(mean, 3), round(bias, 4))
    return found


def shadow_primary(workspace: Workspace, route: Route) -> str | None:
    """The primary skill with the biases applied. Only a choice made by score can differ."""
    settings = workspace.settings
    if settings.learning_mode == "off":
        return None
    fitting = [c for c in route.candidates if c.score >= settings.deterministic_min_score]
    by_score = route.method == route.mode != "model" and not route.plan.replacement
    if not (route.primary and by_score and fitting[1:]):
        return route.primary
    biases = {name: skill.bias for name, skill in learned(workspace).items()}
    return max(fitting, key=lambda c: c.score * (1 + biases.get(c.name, 0))).name


def _merit(turn: Audited) -> float:
    if not (turn.primary and turn.primary.loaded):
        return 0.0
    clean = all(load.success for load in turn.executions if load.name == turn.primary.name)
    followed = 0.60 + 0.25 * clean + 0.15 * bool(turn.primary_loaded_before_task_tools)
    return followed - 0.50 * (turn.task_outcome == "failed")
