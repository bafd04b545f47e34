"""`skillward evolver install-auto`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import scheduling
from skillward.commands.interface import Call, Reply, options
from skillward.predecessors.curator_evolver import spelling


def arguments(parser: ArgumentParser) -> None:
    scheduling.add_flags(parser)
    parser.add_argument("--enable", action="store_true", help="also start it")
    spelling.add_skills_dir(parser)
    spelling.add_ordering(parser)
    parser.add_argument(
        "--no-verify-skills", action="store_true", help="no effect: the built-in stage always runs"
    )
    parser.set_defaults(json=True)


@options(arguments)
def run(call: Call) -> Reply:
    installed = scheduling.install(call)
    return Reply(installed, installed.lines, exit_code=int(bool(installed.error)))
