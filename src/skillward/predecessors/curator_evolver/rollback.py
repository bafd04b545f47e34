"""`skillward evolver rollback`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import rollback
from skillward.commands.interface import Call, Reply, options


def arguments(parser: ArgumentParser) -> None:
    rollback.arguments(parser)
    parser.set_defaults(json=True)


@options(arguments)
def run(call: Call) -> Reply:
    return rollback.run(call)
