"""`skillward evolver backfill-sessions`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import backfill
from skillward.commands.curate.evolver import spelling


def arguments(parser: ArgumentParser) -> None:
    backfill.arguments(parser)
    spelling.add_format(parser)


run = backfill.run
