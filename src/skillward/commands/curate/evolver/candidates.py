"""`skillward evolver candidates`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import flags
from skillward.commands.curate.evolver import spelling
from skillward.commands.interface import Call, Reply
from skillward.routing.ranking.result import Mode
from skillward.routing.router import Router


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--query", required=True)
    parser.add_argument("--limit", type=flags.number(1, 1000), default=10, metavar="N")
    parser.add_argument("--execute-semantic", action="store_true", help="rank by embeddings")
    parser.add_argument("--rerank", action="store_true", help="rank by embeddings and words")
    parser.add_argument("--semantic", action="store_true", help="no effect without one of those")
    spelling.add_skills_dir(parser)
    spelling.add_format(parser)


def run(call: Call) -> Reply:
    args, router = call.args, Router(call.library)
    mode: Mode = (
        "hybrid" if args.rerank else "embedding" if args.execute_semantic else "deterministic"
    )
    if failure := router.prepare(mode):
        call.library.report(failure.detail)
    paths = {entry.name: entry.folder / "SKILL.md" for entry in call.library.catalog.entries[::-1]}
    ranking = router.ranker.rank(args.query, mode=mode, include=paths if args.limit > 10 else ())
    found = [c for c in ranking.candidates if c.score > 0 and c.name in paths][: args.limit]
    data = {
        "query": args.query,
        "mode": ranking.mode,
        "model_executed": ranking.mode != "deterministic",
        "candidates": [
            {"skill_name": c.name, "path": paths[c.name], "score": c.score} for c in found
        ],
    }
    return Reply(
        data, lambda: [f"Mode: {ranking.mode}", *(f"- {c.name} score={c.score:.1f}" for c in found)]
    )
