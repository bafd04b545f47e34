"""Scores an audited turn: was the plan followed, was it the right one, and did the work succeed?"""

from __future__ import annotations

from typing import NamedTuple

from skillward.routing.audit import Audited

_GRADES = ((0.90, "excellent"), (0.75, "good"), (0.55, "acceptable"), (0.30, "poor"), (0, "failed"))
_BY_GUARD = {"exhausted": 0.30, "error": 0.20, "unavailable": 0.15, "warned": 0.10}
_BY_POLICY = {"blocked": 0.60, "degraded": 0.20, "adjusted": 0.05}


class Quality(NamedTuple):
    score: float
    grade: str
    penalties: dict[str, float]


def assess(turn: Audited) -> Quality | None:
    """Nothing for a turn that did not end, or in which no skill played a part."""
    involved = turn.recommended or turn.unrecommended or turn.policy_status == "blocked"
    if not (turn.finalized and involved):
        return None
    unloaded = [skill.role for skill in turn.recommended if not skill.loaded]
    every = {
        "nothing_loaded": 0.60 * (turn.result == "missed"),
        "primary_not_loaded": 0.40 * ("primary" in unloaded),
        "partial": 0.20 * (turn.result == "partial"),
        "primary_after_task_tool": 0.20 * (turn.primary_loaded_before_task_tools is False),
        "dependency_order": 0.20 * (not turn.loaded_in_order),
        "missing_dependencies": min(0.40, 0.20 * unloaded.count("dependency")),
        "missing_optional": min(0.30, 0.10 * unloaded.count("supporting")),
        "load_errors": min(0.45, 0.15 * sum(not load.success for load in turn.executions)),
        f"policy_{turn.policy_status}": _BY_POLICY.get(turn.policy_status, 0),
        f"guard_{turn.enforcement_status}": _BY_GUARD.get(turn.enforcement_status, 0),
        "guard_blocked": 0.05 * bool(turn.block_count),
        "task_failed": 0.50 * (turn.task_outcome == "failed"),
        "unrecommended_load": (0.15 if turn.recommended else 0.60) * bool(turn.unrecommended),
    }
    penalties = {cause: round(penalty, 2) for cause, penalty in every.items() if penalty}
    score = max(0.0, round(1 - sum(penalties.values()), 2))
    return Quality(score, next(grade for floor, grade in _GRADES if score >= floor), penalties)
