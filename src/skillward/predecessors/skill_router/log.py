"""Views of the router's log: `audit`, `quality`, `enforcement`, `learning` and `performance`."""

from __future__ import annotations

from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator
from math import ceil
from statistics import fmean

from skillward.commands.history import changes_reply
from skillward.commands.interface import Call, Line, Reply, Run, Styled, option
from skillward.commands.render import columns, facts, in_words, tallied
from skillward.predecessors.skill_router.quality import assess
from skillward.routing import audit as log
from skillward.routing.audit import Audited
from skillward.routing.learning import learned
from skillward.store.routing import AuditLog
from skillward.text.display import counted

_NO_TURNS = "No turn has been routed yet."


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
            yield from facts(
                {k.replace("_", " ").capitalize(): in_words(v) for k, v in summary.items()}
            )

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


@_count(1000)
def quality(call: Call) -> Reply:
    turns = log.turns(call.library, call.args.count)
    scored = [(turn.routing_telemetry, quality) for turn in turns if (quality := assess(turn))]
    told = [(t.fallback_applied, q.score) for t, q in scored if t.confidence != "not_assessed"]
    means = {
        "mean": _mean([quality.score for _, quality in scored]),
        "mean_with_fallback": _mean([score for replaced, score in told if replaced]),
        "mean_without_fallback": _mean([score for replaced, score in told if not replaced]),
    }
    counts = {
        "grades": tallied(quality.grade for _, quality in scored),
        "penalties": tallied(cause for _, quality in scored for cause in quality.penalties),
        "confidence": tallied(telemetry.confidence for telemetry, _ in scored),
    }
    shown = {
        "Assessed": f"{len(scored)} of {counted(len(turns), 'turn')}",
        "Mean quality": means["mean"],
        "  primary replaced": means["mean_with_fallback"],
        "  primary kept": means["mean_without_fallback"],
        **{label.capitalize(): in_words(found) for label, found in counts.items()},
    }
    data = {"turns": len(turns), "assessed": len(scored), **means, **counts}
    return Reply(data, lambda: facts(shown) if turns else [_NO_TURNS])


def _mean(scores: list[float]) -> float | None:
    return round(fmean(scores), 2) if scores else None


def enforcement(call: Call) -> Reply:
    settings, turns = call.library.settings, log.turns(call.library)
    statuses = tallied(turn.enforcement_status for turn in turns)
    data = {
        "enforcement_mode": settings.enforcement_mode,
        "max_enforcement_blocks_per_turn": settings.max_enforcement_blocks_per_turn,
        "statuses": statuses,
        "blocks": sum(turn.block_count for turn in turns),
        "last_status": turns[0].enforcement_status if turns else None,
    }
    shown = {
        "Mode": settings.enforcement_mode,
        "Blocks a turn": f"at most {settings.max_enforcement_blocks_per_turn}",
        "Recent turns": in_words(statuses) or "none",
        "Blocks in them": data["blocks"] if turns else "",
        "Last turn": data["last_status"],
    }
    return Reply(data, lambda: facts(shown))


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

    def lines() -> Iterator[Line]:
        yield f"Learning is {'off' if mode == 'off' else 'in shadow mode: it changes no plan'}."
        yield from columns(
            [
                (
                    Styled(name, "bold"),
                    counted(skill.samples, "turn"),
                    f"mean {skill.mean:.2f}",
                    f"bias {skill.bias:+.3f}"
                    if skill.samples >= needed
                    else f"needs {needed} turns",
                )
                for name, skill in skills.items()
            ]
        ) or ["Nothing has been learnt."]

    found = [{"name": name, **skill._asdict()} for name, skill in skills.items()]
    return Reply({"learning_mode": mode, "skills": found}, lines)


def _last(call: Call) -> Reply:
    if not (turns := log.turns(call.library, 1)):
        return Reply(None, lambda: [_NO_TURNS])
    entry = turns[0].to_json()
    data = {key: entry[key] for key in ("actual_primary", "shadow_primary", "shadow_changed")}
    shown = {
        "Primary": data["actual_primary"] or "none",
        "In shadow": data["shadow_primary"] or "none",
    }
    return Reply(data, lambda: facts(shown))


def performance(call: Call) -> Reply:
    timings, router = log.timings(call.library), call.library.router
    totals = sorted(timing.total_ms for timing in timings)
    p50, p95 = (totals[ceil(share * len(totals)) - 1] if totals else None for share in (0.5, 0.95))
    indexed, embedded = len(router.available().entries), router.embedded()
    last = timings[0]._asdict() if timings else {}
    data = {
        "decisions": len(timings),
        "last": last or None,
        "p50_ms": p50,
        "p95_ms": p95,
        "indexed": indexed,
        "embedded": embedded,
    }
    shown = {
        "Decisions": len(timings),
        "total_ms p50": p50,
        "total_ms p95": p95,
        **{f"Last {part}": spent for part, spent in last.items()},
        "Indexed": counted(indexed, "skill"),
        "Embedding cache": "not in use" if embedded is None else f"{embedded:,} of {indexed:,}",
    }
    return Reply(data, lambda: facts(shown))


@_count(50)
def events(call: Call) -> Reply:
    history = call.library.current_history(lambda due: call.progress(due, "Recording"))
    changes = history.find(kind="skill", limit=call.args.count)
    return changes_reply(changes, "There are no skills, and there have been none.")
