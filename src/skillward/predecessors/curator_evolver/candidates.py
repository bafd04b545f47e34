"""`skillward evolver candidates`"""

from __future__ import annotations

from skillward.commands.curate import flags
from skillward.commands.interface import Call, Reply, option, options
from skillward.predecessors.curator_evolver import spelling
from skillward.routing.ranking.result import Mode
from skillward.routing.router import Router


@option("--query", required=True)
@option("--limit", type=flags.number(1, 1000), default=10, metavar="N")
@option("--execute-semantic", action="store_true", help="rank by embeddings")
@option("--rerank", action="store_true", help="rank by embeddings and words")
@option("--semantic", action="store_true", help="no effect without one of those")
@options(spelling.add_skills_dir)
@options(spelling.add_format)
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
