"""Views of the router's log: `audit`, `quality`, `enforcement`, `learning` and `performance`."""

from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator, Mapping
from math import ceil
from statistics import fmean
from typing import NamedTuple

from skillward.commands.history import changes_reply
from skillward.commands.interface import Call, Line, Reply, Run, Styled, option
from skillward.commands.render import columns, facts, in_words, tallied
from skillward.routing import audit as log
from skillward.routing.audit import Audited, Learned, learned
from skillward.store.routing import AuditLog
from skillward.text.display import counted

_NO_TURNS = "No turn has been routed yet."
_GRADES = ((0.90, "excellent"), (0.75, "good"), (0.55, "acceptable"), (0.30, "poor"), (0, "failed"))
_BY_GUARD = {"exhausted": 0.30, "error": 0.20, "unavailable": 0.15, "warned": 0.10}
_BY_POLICY = {"blocked": 0.60, "degraded": 0.20, "adjusted": 0.05}


def _count(most: int) -> Callable[[Run], Run]:
    def count(text: str) -> int:
        if text == "last":
            return 1
        if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= most):
            raise ArgumentTypeError(f"give `last` or a number from 1 to {most}")
        return int(text)

    return option(
        "count", nargs="?", type=count, default=20, help=f"`last`, or 1 to {most} (default: 20)"
    )


def _facts(data: Mapping[str, object]) -> list[Line]:
    """A report's fields as they are in its JSON, a line each."""
    shown = {k: in_words(value) if isinstance(value, dict) else value for k, value in data.items()}
    return facts({key.replace("_", " ").capitalize(): value for key, value in shown.items()})


@_count(1000)
def audit(call: Call) -> Reply:
    turns = log.turns(call.library, call.args.count)
    telemetry = [turn.routing_telemetry for turn in turns]
    summary = {
        "results": tallied(turn.result for turn in turns),
        "confidence": tallied(told.confidence for told in telemetry),
        "replacements": tallied(told.fallback_reason for told in telemetry),
        "mode_fallbacks": tallied(turn.mode_fallback for turn in turns),
        "unrecommended": tallied(name for turn in turns for name in turn.unrecommended),
    }
    entries = [
        turn.to_json() | {"quality": found._asdict() if (found := assess(turn)) else None}
        for turn in turns
    ]

    def lines() -> Iterator[Line]:
        yield from _details(turns[0]) if len(turns) == 1 else columns(list(map(_row, turns)))
        if turns[1:]:
            yield ""
            yield from _facts(summary)

    return Reply({**summary, "turns": entries}, lambda: lines() if turns else [_NO_TURNS])


def _row(turn: Audited) -> tuple[str | Styled, ...]:
    name = Styled(turn.primary.name, "bold") if turn.primary else "-"
    own = f"loaded {', '.join(turn.unrecommended)} unasked" if turn.unrecommended else ""
    failed = "the work failed" if turn.task_outcome == "failed" else ""
    remarks = "; ".join(filter(None, (own, failed, turn.mode_fallback)))
    return Styled(turn.timestamp, "dim"), name, turn.method, turn.result, remarks


def _details(turn: Audited) -> list[Line]:
    told = turn.routing_telemetry
    loads = (f"{load.name}{'' if load.success else ' (failed)'}" for load in turn.executions)
    return facts(
        {
            "Time": turn.timestamp,
            "Session": turn.session_id,
            "Method": turn.method,
            "Fell back": turn.mode_fallback,
            "Confidence": told.confidence,
            "Policy": turn.policy_status,
            "Replaced": told.fallback_reason
            and f"{told.original_primary} ({told.fallback_reason})",
            "Planned": ", ".join(f"{s.name} ({s.role})" for s in turn.recommended) or "nothing",
            "Loaded": ", ".join(loads) or "nothing",
            "Result": turn.result,
            "Work": turn.task_outcome,
            "Enforcement": f"{turn.enforcement_status}, {counted(turn.block_count, 'block')}",
            "Shadow primary": turn.shadow_primary,
        }
    )


class Quality(NamedTuple):
    score: float
    grade: str
    penalties: dict[str, float]


def assess(turn: Audited) -> Quality | None:
    """Was the plan followed, was it the right one, and did the work succeed?

    Nothing for a turn that did not end, or in which no skill played a part.
    """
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


@_count(1000)
def quality(call: Call) -> Reply:
    turns = log.turns(call.library, call.args.count)
    scored = [(turn.routing_telemetry, quality) for turn in turns if (quality := assess(turn))]
    told = [(t.fallback_applied, q.score) for t, q in scored if t.confidence != "not_assessed"]
    data = {
        "turns": len(turns),
        "assessed": len(scored),
        "mean": _mean([quality.score for _, quality in scored]),
        "mean_with_fallback": _mean([score for replaced, score in told if replaced]),
        "mean_without_fallback": _mean([score for replaced, score in told if not replaced]),
        "grades": tallied(quality.grade for _, quality in scored),
        "penalties": tallied(cause for _, quality in scored for cause in quality.penalties),
        "confidence": tallied(telemetry.confidence for telemetry, _ in scored),
    }
    return Reply(data, lambda: _facts(data) if turns else [_NO_TURNS])


def _mean(scores: list[float]) -> float | None:
    return round(fmean(scores), 2) if scores else None


def enforcement(call: Call) -> Reply:
    settings, turns = call.library.settings, log.turns(call.library)
    data = {
        "enforcement_mode": settings.enforcement_mode,
        "max_enforcement_blocks_per_turn": settings.max_enforcement_blocks_per_turn,
        "statuses": tallied(turn.enforcement_status for turn in turns),
        "blocks": sum(turn.block_count for turn in turns),
        "last_status": turns[0].enforcement_status if turns else None,
    }
    return Reply(data, lambda: _facts(data))


@option(
    "what",
    nargs="?",
    metavar="last|reset|rebuild|SKILL",
    help="`reset` learns only from turns to come, and `rebuild` from the whole audit again",
)
def learning(call: Call) -> Reply:
    library, what = call.library, call.args.what
    mode, needed = library.settings.learning_mode, library.settings.learning_min_samples
    if what == "last":
        return _last(call)
    if what in ("reset", "rebuild"):
        AuditLog(library.store).learn_from(past=what == "rebuild")
    skills = learned(library) if mode == "shadow" else {}
    if what not in (None, "reset", "rebuild"):
        name = what if what in skills else library.catalog.get(what).name
        skills = {name: skills[name]} if name in skills else {}

    def row(name: str, skill: Learned) -> tuple[str | Styled, ...]:
        bias = f"bias {skill.bias:+.3f}" if skill.samples >= needed else f"needs {needed} turns"
        return Styled(name, "bold"), counted(skill.samples, "turn"), f"mean {skill.mean:.2f}", bias

    def lines() -> Iterator[Line]:
        yield f"Learning is {'off' if mode == 'off' else 'in shadow mode: it changes no plan'}."
        yield from columns([row(*item) for item in skills.items()]) or ["Nothing has been learnt."]

    found = [{"name": name, **skill._asdict()} for name, skill in skills.items()]
    return Reply({"learning_mode": mode, "skills": found}, lines)


def _last(call: Call) -> Reply:
    if not (turns := log.turns(call.library, 1)):
        return Reply(None, lambda: [_NO_TURNS])
    entry = turns[0].to_json()
    data = {key: entry[key] for key in ("actual_primary", "shadow_primary", "shadow_changed")}
    return Reply(data, lambda: _facts(data))


def performance(call: Call) -> Reply:
    timings, router = log.timings(call.library), call.library.router
    totals = sorted(timing.total_ms for timing in timings)
    p50, p95 = (totals[ceil(share * len(totals)) - 1] if totals else None for share in (0.5, 0.95))
    last = timings[0]._asdict() if timings else {}
    data = {
        "decisions": len(timings),
        "last": last or None,
        "p50_ms": p50,
        "p95_ms": p95,
        "indexed": len(router.available().entries),
        "embedded": router.embedded(),
    }
    return Reply(data, lambda: _facts(data))


@_count(50)
def events(call: Call) -> Reply:
    history = call.library.current_history(lambda due: call.progress(due, "Recording"))
    changes = history.find(kind="skill", limit=call.args.count)
    return changes_reply(changes, "There are no skills, and there have been none.")
