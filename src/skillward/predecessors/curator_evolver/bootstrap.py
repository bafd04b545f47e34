"""`skillward evolver bootstrap`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import bootstrap
from skillward.commands.interface import Call, Reply, options
from skillward.predecessors.curator_evolver import spelling


def arguments(parser: ArgumentParser) -> None:
    bootstrap.arguments(parser)
    spelling.add_skills_dir(parser)
    spelling.add_format(parser)
    spelling.add_ordering(parser, "--semantic")


@options(arguments)
def run(call: Call) -> Reply:
    return bootstrap.run(call)
