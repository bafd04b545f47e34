"""`skillward evolver bootstrap`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import bootstrap
from skillward.commands.curate.evolver import spelling


def arguments(parser: ArgumentParser) -> None:
    bootstrap.arguments(parser)
    spelling.add_skills_dir(parser)
    spelling.add_format(parser)
    spelling.add_ordering(parser, "--semantic")


run = bootstrap.run
