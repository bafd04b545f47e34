"""`skillward evolver candidates-mine`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import flags
from skillward.commands.curate.evolver import spelling
from skillward.commands.interface import Call, Reply
from skillward.curation import review_queue
from skillward.text import counted


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--input-jsonl", type=flags.path, required=True, metavar="FILE")
    parser.add_argument("--queue-db", type=flags.path, required=True, metavar="FILE")
    spelling.add_format(parser)


def run(call: Call) -> Reply:
    candidates = review_queue.mine(call.args.input_jsonl)
    inserted = review_queue.enqueue(call.args.queue_db, candidates)
    data = {"count": len(candidates), "inserted": inserted, "candidates": candidates}
    return Reply(
        data, lambda: [f"{counted(len(candidates), 'candidate')}, of which {inserted:,} new."]
    )
