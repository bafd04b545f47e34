"""`skillward restore`"""

from __future__ import annotations

from skillward.commands.interface import Call, Reply, option
from skillward.commands.keep.showing import change_lines
from skillward.history.transaction import Transaction
from skillward.history.undo import restore


@option("name", metavar="NAME", help="a skill, MEMORY.md or USER.md")
@option("--at", type=int, metavar="ID", help="the version that this change left")
@option("--force", action="store_true", help="replace a live skill of that name")
def run(call: Call) -> Reply:
    change = restore(Transaction(call.library), call.args.name, call.args.at, force=call.args.force)
    return Reply(change.to_json(), lambda: change_lines([change]))
