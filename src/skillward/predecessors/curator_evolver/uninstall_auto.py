"""`skillward evolver uninstall-auto`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import scheduling
from skillward.commands.interface import Call, Reply, options


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--keep-enabled", action="store_true", help="only remove its files")
    parser.set_defaults(json=True)


@options(arguments)
def run(call: Call) -> Reply:
    return scheduling.uninstall(call, stop=not call.args.keep_enabled)
