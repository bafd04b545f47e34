"""`skillward evolver report`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import flags, lessons
from skillward.commands.interface import Call, Reply, options
from skillward.predecessors.curator_evolver import spelling


def arguments(parser: ArgumentParser) -> None:
    flags.add_days(parser, 7)
    spelling.add_format(parser)
    parser.set_defaults(skill=None)


@options(arguments)
def run(call: Call) -> Reply:
    return lessons.run(call)
