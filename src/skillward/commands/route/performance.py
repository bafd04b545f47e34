"""`skillward performance`"""

from __future__ import annotations

from math import ceil

from skillward.commands.interface import Call, Reply
from skillward.commands.route.showing import facts
from skillward.errors import SkillwardError
from skillward.routing import audit
from skillward.routing.router import Router
from skillward.text.display import counted


def run(call: Call) -> Reply:
    timings, router = audit.timings(call.library), Router(call.library)
    totals = sorted(timing.total_ms for timing in timings)
    p50, p95 = (totals[ceil(share * len(totals)) - 1] if totals else None for share in (0.5, 0.95))
    router.refresh()
    try:
        indexed, embedded = router.ranker.status()
    except SkillwardError as error:
        call.library.report(str(error))
        indexed, embedded = router.ranker.status("deterministic")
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
