"""`skillward quality`"""

from __future__ import annotations

from argparse import ArgumentParser
from statistics import fmean

from skillward.commands.interface import Call, Reply, options
from skillward.commands.route.showing import NO_TURNS, count_argument, facts, in_words, tallied
from skillward.routing import audit
from skillward.routing.quality import assess
from skillward.text.display import counted


def arguments(parser: ArgumentParser) -> None:
    count_argument(parser, 1000)


@options(arguments)
def run(call: Call) -> Reply:
    turns = audit.turns(call.library, call.args.count)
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
    return Reply(data, lambda: facts(shown) if turns else [NO_TURNS])


def _mean(scores: list[float]) -> float | None:
    return round(fmean(scores), 2) if scores else None
