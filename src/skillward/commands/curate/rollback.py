"""`skillward rollback`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import flags
from skillward.commands.interface import Call, Reply, options
from skillward.curation.rolling_back import roll_back
from skillward.history.transaction import Transaction


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--manifest",
        type=flags.path,
        required=True,
        metavar="FILE",
        help="a manifest.json of Skillward's or of curator-evolver's",
    )
    parser.add_argument("--force", action="store_true", help="overwrite later work")


@options(arguments)
def run(call: Call) -> Reply:
    done = roll_back(Transaction(call.library), call.args.manifest, force=call.args.force)
    return Reply(done, lambda: [done.message], exit_code=int(not done.rolled_back))
