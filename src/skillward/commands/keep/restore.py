"""`skillward restore`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.changes.ledger import Ledger
from skillward.changes.undo import restore
from skillward.commands.interface import Call, Reply
from skillward.commands.keep.showing import change_lines


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a skill, MEMORY.md or USER.md")
    parser.add_argument("--at", type=int, metavar="ID", help="the version that this change left")
    parser.add_argument("--force", action="store_true", help="replace a live skill of that name")


def run(call: Call) -> Reply:
    change = restore(Ledger(call.library), call.args.name, call.args.at, force=call.args.force)
    return Reply(change.to_json(), lambda: change_lines([change]))
