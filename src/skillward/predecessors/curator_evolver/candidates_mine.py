"""`skillward evolver candidates-mine`"""

from __future__ import annotations

from skillward.commands.curate import flags
from skillward.commands.interface import Call, Reply, option, options
from skillward.curation import review_queue
from skillward.predecessors.curator_evolver import spelling
from skillward.text.display import counted


@option("--input-jsonl", type=flags.path, required=True, metavar="FILE")
@option("--queue-db", type=flags.path, required=True, metavar="FILE")
@options(spelling.add_format)
def run(call: Call) -> Reply:
    candidates = review_queue.mine(call.args.input_jsonl)
    inserted = review_queue.enqueue(call.args.queue_db, candidates)
    data = {"count": len(candidates), "inserted": inserted, "candidates": candidates}
    return Reply(
        data, lambda: [f"{counted(len(candidates), 'candidate')}, of which {inserted:,} new."]
    )
