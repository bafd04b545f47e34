"""The options with which `verify` goes beyond the static checks."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator

from skillward.commands.interface import Call, Line, Styled
from skillward.errors import UsageError
from skillward.verify.stages import Stages
from skillward.verify.verdict import Verdict

MAX_REPEAT = 100


def stage_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("later stages")
    group.add_argument("--run", action="store_true", help="run declared tests in the sandbox")
    group.add_argument(
        "--repeat", type=int, metavar="N", help="run them N times, and score their consistency"
    )
    group.add_argument(
        "--examples", action="store_true", help="replay examples that state their output"
    )
    group.add_argument("--review", action="store_true", help="have a second model review, blind")
    group.add_argument(
        "--endpoints", action="store_true", help="ask whether URLs on `endpoint_hosts` still answer"
    )


def stages_asked(call: Call) -> Stages:
    args, settings = call.args, call.profile.settings
    if args.repeat is not None and not args.run:
        raise UsageError("--repeat runs code, so it needs --run.")
    if args.repeat is not None and not 1 <= args.repeat <= MAX_REPEAT:
        raise UsageError(f"--repeat takes a number from 1 to {MAX_REPEAT}.")
    if args.endpoints and not settings.endpoint_hosts:
        raise UsageError("--endpoints asks only the hosts in `endpoint_hosts`, which is empty.")
    return Stages(
        tests=args.run,
        examples=args.examples or (args.run and settings.replay_examples),
        review=args.review,
        endpoints=args.endpoints,
        repeat=args.repeat,
        strict=True,
    )


def stage_lines(verdict: Verdict) -> Iterator[Line]:
    """What was done and what was not, so that silence is never taken for a pass."""
    for result in verdict.results:
        yield Styled(f"{verdict.folder}: {result.summary}", "dim")
    for reason in verdict.not_run:
        yield Styled(f"{verdict.folder}: not run: {reason}", "dim")
