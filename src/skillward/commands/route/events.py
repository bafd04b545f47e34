"""`skillward events`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.changes.ledger import Ledger
from skillward.commands.interface import Call, Reply
from skillward.commands.keep.showing import changes_reply
from skillward.commands.route.showing import (
    count_argument,
)


def arguments(parser: ArgumentParser) -> None:
    count_argument(parser, 50)


def run(call: Call) -> Reply:
    history = Ledger(call.library).settled_history()
    changes = history.where("kind = 'skill'", limit=call.args.count)
    return changes_reply(changes, "No change is on record yet. `skillward sync` looks for some.")
