"""`skillward audit`"""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator

from skillward.commands.interface import Call, Line, Reply, Styled, options
from skillward.commands.render import columns
from skillward.commands.route.showing import NO_TURNS, count_argument, facts, in_words, tallied
from skillward.routing import audit
from skillward.routing.audit import Audited
from skillward.routing.quality import assess
from skillward.text.display import counted


def arguments(parser: ArgumentParser) -> None:
    count_argument(parser, 1000)


@options(arguments)
def run(call: Call) -> Reply:
    turns = audit.turns(call.library, call.args.count)
    telemetry = [turn.routing_telemetry for turn in turns]
    summary = {
        "results": tallied(turn.result for turn in turns),
        "confidence": tallied(told.confidence for told in telemetry),
        "replacements": tallied(told.fallback_reason for told in telemetry),
        "mode_fallbacks": tallied(turn.mode_fallback for turn in turns),
        "unrecommended": tallied(name for turn in turns for name in turn.unrecommended),
    }
    entries = [
        turn.to_json() | {"quality": quality._asdict() if (quality := assess(turn)) else None}
        for turn in turns
    ]

    def lines() -> Iterator[Line]:
        yield from _details(turns[0]) if len(turns) == 1 else columns(list(map(_row, turns)))
        if turns[1:]:
            yield ""
            yield from facts(
                {k.replace("_", " ").capitalize(): in_words(v) for k, v in summary.items()}
            )

    return Reply({**summary, "turns": entries}, lambda: lines() if turns else [NO_TURNS])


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
