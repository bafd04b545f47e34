"""`skillward evolver analyze`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import flags, lessons
from skillward.commands.interface import Call, Reply, options
from skillward.predecessors.curator_evolver import spelling


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--skill", required=True, metavar="NAME")
    flags.add_days(parser, 30)
    spelling.add_format(parser)


@options(arguments)
def run(call: Call) -> Reply:
    return lessons.run(call)
