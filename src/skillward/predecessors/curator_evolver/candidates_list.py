"""`skillward evolver candidates-list`"""

from __future__ import annotations

from typing import get_args

from skillward.commands.curate import flags
from skillward.commands.interface import Call, Reply, option, options
from skillward.curation import review_queue
from skillward.predecessors.curator_evolver import spelling


@option("--queue-db", type=flags.path, required=True, metavar="FILE")
@option("--status", choices=review_queue.STATUSES)
@option("--candidate-type", choices=get_args(review_queue.Kind))
@options(spelling.add_format)
def run(call: Call) -> Reply:
    rows = review_queue.listed(call.args.queue_db, call.args.status, call.args.candidate_type)
    lines = [
        f"- {r['candidate_type']}, {r['status']}: {r['title']}. {r['rationale']}" for r in rows
    ]
    return Reply({"count": len(rows), "candidates": rows}, lambda: lines or ["There are none."])
