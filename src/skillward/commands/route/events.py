"""`skillward events`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.changes.ledger import Ledger
from skillward.changes.sync import Sync
from skillward.commands.interface import Call, Reply
from skillward.commands.keep.showing import changes_reply
from skillward.commands.route.showing import count_argument


def arguments(parser: ArgumentParser) -> None:
    count_argument(parser, 50)


def run(call: Call) -> Reply:
    ledger = Ledger(call.library)
    Sync(ledger).run(progress=lambda due: call.progress(due, "Recording"))
    changes = ledger.history.where("kind = 'skill'", limit=call.args.count)
    return changes_reply(changes, "There are no skills, and there have been none.")
