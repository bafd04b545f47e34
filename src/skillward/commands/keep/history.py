"""`skillward history`"""

from __future__ import annotations

from skillward.commands.interface import Call, Reply, option
from skillward.commands.keep.showing import changes_reply
from skillward.errors import UsageError
from skillward.history.transaction import Transaction

_ON_SCREEN = 40


@option("name", nargs="?", metavar="NAME", help="a skill, MEMORY.md or USER.md")
@option(
    "--limit", type=int, metavar="N", help=f"at most N (default: {_ON_SCREEN}; all with --json)"
)
def run(call: Call) -> Reply:
    args, transaction = call.args, Transaction(call.library)
    if args.limit is not None and not 0 < args.limit < 2**63:
        raise UsageError("--limit takes a number from 1 up.")
    history = transaction.settled_history()
    targets = history.named(args.name) if args.name else [t for t, _ in history.targets()]
    changes = history.of(targets, args.limit or (-1 if args.json else _ON_SCREEN))
    return changes_reply(changes, "Nothing is on record yet. `skillward sync` takes a baseline.")
