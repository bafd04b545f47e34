"""`skillward evolver rollback`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import rollback


def arguments(parser: ArgumentParser) -> None:
    rollback.arguments(parser)
    parser.set_defaults(json=True)


run = rollback.run
