"""`skillward backfill`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import flags
from skillward.commands.interface import Call, Line, Reply, Styled, options
from skillward.curation.evidence import Backfill, backfill
from skillward.text.display import counted


def arguments(parser: ArgumentParser) -> None:
    flags.add_sessions(parser)
    parser.add_argument(
        "--limit", type=flags.number(1, 10**9), metavar="N", help="only the newest sessions"
    )


@options(arguments)
def run(call: Call) -> Reply:
    args = call.args
    done = backfill(call.library, args.days, args.sessions_dir, args.limit, call.progress)
    return Reply(done, lambda: lines(done))


def lines(done: Backfill) -> list[Line]:
    read = f"Read {counted(done.messages, 'message')} in {counted(done.sessions, 'session')}"
    problems = (Styled(problem, "yellow") for problem in done.problems)
    return [f"{read}: {counted(done.new_events, 'new event')}.", *problems]
