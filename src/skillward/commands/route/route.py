"""`skillward route`"""

from __future__ import annotations

import time
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from skillward.commands.interface import Call, Line, Reply, Styled
from skillward.commands.render import columns
from skillward.commands.route.ranked import MODES, current_ranker, read_prompts
from skillward.errors import UsageError

_HIGH_MARGIN = 10


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("prompt", nargs="*", metavar="PROMPT")
    parser.add_argument("--batch", metavar="FILE", help="JSON Lines, each with `id` and `prompt`")
    parser.add_argument("--mode", choices=MODES, help="instead of the setting routing_mode")


def run(call: Call) -> Reply:
    args = call.args
    if bool(args.prompt) == bool(args.batch):
        raise UsageError("Give either a prompt or `--batch FILE`.")
    rows = list(read_prompts(args.batch)) if args.batch else []
    ranker, hidden = current_ranker(call)
    settings = ranker.settings
    ranker.embed(args.mode)

    def route(prompt: str) -> dict[str, Any]:
        started = time.perf_counter()
        ranking = ranker.rank(prompt, mode=args.mode, exclude=hidden, wait=True)
        ranking = ranking._replace(
            candidates=tuple(c for c in ranking.candidates if c.name not in hidden)
        )
        best = ranking.best(settings.deterministic_min_score)
        enough = settings.deterministic_supporting_min_score
        sure = best and best.score >= settings.deterministic_min_score + _HIGH_MARGIN
        return {
            "primary": best.name if best else None,
            "supporting": [c.name for c in ranking.candidates[1:] if best and c.adds >= enough][:2],
            "confidence": "high" if sure else "medium" if best else "none",
            "candidates": [
                {"name": c.name, "score": round(c.score, 1)} for c in ranking.candidates
            ],
            "mode": ranking.mode,
            "fallback": ranking.fallback._asdict() if ranking.fallback else None,
            "total_ms": round(1000 * (time.perf_counter() - started), 2),
        }

    if not args.batch:
        result = route(" ".join(args.prompt))
        return Reply(result, lambda: _lines(result))
    results = [{"id": row.get("id", number), **route(row["prompt"])} for number, row in rows]
    return Reply(
        results,
        lambda: columns([(str(r["id"]), r["primary"] or "-") for r in results]),
        json_lines=True,
    )


def _lines(result: dict[str, Any]) -> Iterator[Line]:
    if result["fallback"]:
        yield Styled(f"Ranked deterministically. {result['fallback']['detail']}", "yellow")
    if result["primary"]:
        yield [Styled(result["primary"], "bold"), f" ({result['confidence']} confidence)"]
    else:
        yield "No skill fits."
    if result["supporting"]:
        yield f"with {', '.join(result['supporting'])}"
    shown = [candidate for candidate in result["candidates"][:5] if candidate["score"]]
    yield from columns([("", f"{c['score']:5.1f}", c["name"]) for c in shown])
