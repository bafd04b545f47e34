"""`skillward undo`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.changes.ledger import Ledger
from skillward.changes.undo import undo
from skillward.commands.interface import Call, Reply
from skillward.commands.keep.diff import chosen_change
from skillward.commands.keep.showing import changes_reply


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "change",
        nargs="?",
        metavar="ID",
        help="a change, a name for its latest change, or a batch (default: the latest change)",
    )
    parser.add_argument(
        "--batch", action="store_true", help="all that the same batch or curator run did"
    )
    parser.add_argument("--force", action="store_true", help="overwrite later work")


def run(call: Call) -> Reply:
    args, ledger = call.args, Ledger(call.library)
    with ledger.lock():
        history = ledger.history
        is_id = args.change and args.change.isdigit() and len(args.change) < 12
        changes = history.where("batch = ?", args.change) if args.change and not is_id else []
        if not changes:
            changes = [chosen_change(history, args.change)]
            if (args.batch or changes[0].action == "merge") and (batch := changes[0].author.batch):
                changes = history.where("batch = ?", batch)
        done = undo(ledger, changes, force=args.force)
    return changes_reply(done, "Everything already is as it was before.")
