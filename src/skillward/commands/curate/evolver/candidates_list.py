"""`skillward evolver candidates-list`"""

from __future__ import annotations

from argparse import ArgumentParser
from typing import get_args

from skillward.commands.curate import flags
from skillward.commands.curate.evolver import spelling
from skillward.commands.interface import Call, Reply
from skillward.curation import review_queue


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--queue-db", type=flags.path, required=True, metavar="FILE")
    parser.add_argument("--status", choices=review_queue.STATUSES)
    parser.add_argument("--candidate-type", choices=get_args(review_queue.Kind))
    spelling.add_format(parser)


def run(call: Call) -> Reply:
    rows = review_queue.listed(call.args.queue_db, call.args.status, call.args.candidate_type)
    lines = [
        f"- {r['candidate_type']}, {r['status']}: {r['title']}. {r['rationale']}" for r in rows
    ]
    return Reply({"count": len(rows), "candidates": rows}, lambda: lines or ["There are none."])
