"""The commands that schedule the curator. `bootstrap` also takes over from curator-evolver."""

from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterator

from skillward.commands.curate import flags, scheduling, verbs
from skillward.commands.interface import Call, Line, Reply, Styled, option, options
from skillward.predecessors.curator_evolver.flags import (
    add_ordering,
    always_json,
    output_format,
    skills_dir,
)
from skillward.predecessors.curator_evolver.takeover import Takeover, take_over
from skillward.services.schedule import is_installed, timer_named
from skillward.text.display import counted

_TIMER = {
    "stopped": Styled("curator-evolver's timer is stopped.", "green"),
    "running": Styled(
        "curator-evolver's timer is still running, and would overwrite lessons. "
        "To stop it, run this again with `--stop-predecessor`.",
        "yellow",
    ),
}


def _add_bootstrap(parser: ArgumentParser) -> None:
    flags.add_sessions(parser)
    scheduling.add_flags(parser)
    parser.add_argument(
        "--enable",
        action=BooleanOptionalAction,
        default=True,
        help="start the schedule (default: yes)",
    )
    parser.add_argument(
        "--stop-predecessor", action="store_true", help="stop curator-evolver's timer"
    )
    parser.add_argument("--remove", action="store_true", help="only take the schedule away")


@options(_add_bootstrap)
def bootstrap(call: Call) -> Reply:
    args, library = call.args, call.library
    if args.remove:
        return scheduling.uninstall(call)
    read = library.backfill(args.days, args.sessions_dir, progress=call.progress)
    taken, timer = take_over(library), _predecessor(stop=args.stop_predecessor)
    installed = scheduling.install(call)

    def lines() -> Iterator[Line]:
        yield from verbs.backfill_lines(read)
        yield from _takeover(taken)
        yield from [_TIMER[timer]] if timer else ()
        yield from installed.lines()

    data = {
        "backfill": read,
        "takeover": taken,
        "predecessor_timer": timer,
        "auto_timer": installed,
    }
    return Reply(data, lines, exit_code=int(bool(installed.error)))


@options(_add_bootstrap)
@options(lambda parser: add_ordering(parser, "--semantic"))
@skills_dir
@output_format
def evolver_bootstrap(call: Call) -> Reply:
    return bootstrap(call)


@options(scheduling.add_flags)
@option("--enable", action="store_true", help="also start it")
@option("--no-verify-skills", action="store_true", help="no effect: the built-in stage always runs")
@options(add_ordering)
@skills_dir
@always_json
def install_auto(call: Call) -> Reply:
    installed = scheduling.install(call)
    return Reply(installed, installed.lines, exit_code=int(bool(installed.error)))


@option("--keep-enabled", action="store_true", help="only remove its files")
@always_json
def uninstall_auto(call: Call) -> Reply:
    return scheduling.uninstall(call, stop=not call.args.keep_enabled)


def _predecessor(*, stop: bool) -> str | None:
    timer = timer_named("hermes-curator-evolver-auto", "com.pingchesu.hermes-curator-evolver.auto")
    if not is_installed(timer):
        return None
    if stop:
        timer.stop()
    return "running" if not stop and timer.is_running() else "stopped"


def _takeover(taken: Takeover) -> Iterator[Line]:
    if taken.new_events or taken.backups:
        what = f"{counted(taken.new_events, 'event')} and {counted(taken.backups, 'backup')}"
        yield f"Imported {what} from curator-evolver."
    yield from (Styled(problem, "yellow") for problem in taken.problems)
    for leak in taken.secrets:
        yield Styled(
            f"A secret ({leak.kind}) is in the curator's part of {leak.path}. Revoke it.", "red"
        )
    if taken.secrets:
        yield "`skillward auto-run` takes secrets out of the skills that it may change."
