"""`skillward undo`"""

from __future__ import annotations

from skillward.commands.interface import Call, Reply, option
from skillward.commands.keep.diff import chosen_change
from skillward.commands.keep.showing import changes_reply
from skillward.history.transaction import Transaction
from skillward.history.undo import undo


@option(
    "change",
    nargs="?",
    metavar="ID",
    help="a change, a name for its latest change, or a batch (default: the latest change)",
)
@option("--batch", action="store_true", help="all that the same batch or curator run did")
@option("--force", action="store_true", help="overwrite later work")
def run(call: Call) -> Reply:
    args, transaction = call.args, Transaction(call.library)
    with transaction.lock():
        history = transaction.history
        is_id = args.change and args.change.isdigit() and len(args.change) < 12
        changes = history.where("batch = ?", args.change) if args.change and not is_id else []
        if not changes:
            changes = [chosen_change(history, args.change)]
            if (args.batch or changes[0].action == "merge") and (batch := changes[0].author.batch):
                changes = history.where("batch = ?", batch)
        done = undo(transaction, changes, force=args.force)
    return changes_reply(done, "Everything already is as it was before.")
