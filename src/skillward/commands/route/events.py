"""`skillward events`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.interface import Call, Reply, options
from skillward.commands.keep.showing import changes_reply
from skillward.commands.route.showing import count_argument
from skillward.history.sync import Sync
from skillward.history.transaction import Transaction


def arguments(parser: ArgumentParser) -> None:
    count_argument(parser, 50)


@options(arguments)
def run(call: Call) -> Reply:
    transaction = Transaction(call.library)
    Sync(transaction).run(progress=lambda due: call.progress(due, "Recording"))
    changes = transaction.history.where("kind = 'skill'", limit=call.args.count)
    return changes_reply(changes, "There are no skills, and there have been none.")
