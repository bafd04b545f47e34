"""`skillward evolver auto-run`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import auto_run, flags
from skillward.commands.interface import Call, Reply, options
from skillward.predecessors.curator_evolver import spelling


def arguments(parser: ArgumentParser) -> None:
    auto_run.arguments(parser)
    parser.set_defaults(days=7, max_skills=3)
    parser.add_argument(
        "--require-restore-drill",
        action="store_true",
        help="write only if the last change has passed a restore-drill",
    )
    parser.add_argument("--restore-drill-state-file", type=flags.path, metavar="FILE")
    spelling.add_skills_dir(parser)
    spelling.add_format(parser)
    spelling.add_ordering(parser)
    spelling.add_staged(parser)


@options(arguments)
def run(call: Call) -> Reply:
    return auto_run.run(call)
