"""Shadow learning: what the audit suggests about each skill. It never changes a plan.

Nothing is kept but the audit itself, and the place in it from which to learn.
"""

from collections import defaultdict
from typing import NamedTuple

from skillward.routing import audit
from skillward.routing.audit import Audited
from skillward.routing.plan import Route
from skillward.workspace import Workspace

_BY_CONFIDENCE = {"high": 1.0, "medium": 0.35}
_DECAY = 0.985
_EXPECTED = 0.80
_MAX_BIAS = 0.20


class Learned(NamedTuple):
    samples: int
    mean: float
    bias: float
    """The share by which its score would rise or fall."""


def learned(workspace: Workspace) -> dict[str, Learned]:
    """For each skill that has been a primary skill."""
    samples = defaultdict(list)
    for age, turn in enumerate(audit.turns(workspace, to_learn_from=True)):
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
