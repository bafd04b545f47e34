"""The commands that schedule the curator. `bootstrap` also takes over from curator-evolver."""

from __future__ import annotations

import shlex
from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterator

from skillward.commands import curator
from skillward.commands.interface import Call, Line, Reply, Styled, option, options
from skillward.curation.curator import HAS_REPORTED, Options
from skillward.errors import SkillwardError
from skillward.predecessors.curator_evolver.takeover import take_over
from skillward.predecessors.curator_evolver.verbs import (
    add_ordering,
    always_json,
    output_format,
    skills_dir,
)
from skillward.services import schedule

_TIMER = {
    "stopped": Styled("curator-evolver's timer is stopped.", "green"),
    "running": Styled(
        "curator-evolver's timer is still running, and would overwrite lessons. "
        "To stop it, run this again with `--stop-predecessor`.",
        "yellow",
    ),
}


def _add_schedule(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--schedule", choices=schedule.PERIODS, default="daily", help="(default: daily)")
    add("--proposal-only", action="store_true", help="runs report, and never write")
    curator.add_commands(parser)
    curator.add_policy(parser)
    parser.set_defaults(ranking=None)


def _add_bootstrap(parser: ArgumentParser) -> None:
    curator.add_sessions(parser)
    _add_schedule(parser)
    add, shown = parser.add_argument, "start the schedule (default: yes)"
    add("--enable", action=BooleanOptionalAction, default=True, help=shown)
    add("--stop-predecessor", action="store_true", help="stop curator-evolver's timer")
    add("--remove", action="store_true", help="only take the schedule away")


@options(_add_bootstrap)
def own_bootstrap(call: Call) -> Reply:
    """`skillward bootstrap`."""
    args = call.args
    if args.remove:
        return _uninstall(call, stop=True)
    words = _scheduled_command(call)  # a wrong flag is refused before anything is done
    read = call.library.backfill(args.days, args.sessions_dir, None, call.progress)
    taken, timer = take_over(call.library), _predecessor(stop=args.stop_predecessor)
    installed = _install(call, words)
    data = {
        "backfill": read,
        "takeover": taken,
        "predecessor_timer": timer,
        "auto_timer": installed.data,
    }
    lines = [*curator.backfill_lines(read), *taken.lines(), *([_TIMER[timer]] if timer else ())]
    return Reply(data, lambda: [*lines, *installed.lines()], installed.exit_code)


@options(_add_bootstrap)
@options(lambda parser: add_ordering(parser, "--semantic"))
@skills_dir
@output_format
def bootstrap(call: Call) -> Reply:
    return own_bootstrap(call)


@options(_add_schedule)
@option("--enable", action="store_true", help="also start it")
@option("--no-verify-skills", action="store_true", help="no effect: the built-in stage always runs")
@options(add_ordering)
@skills_dir
@always_json
def install_auto(call: Call) -> Reply:
    return _install(call, _scheduled_command(call))


@option("--keep-enabled", action="store_true", help="only remove its files")
@always_json
def uninstall_auto(call: Call) -> Reply:
    return _uninstall(call, stop=not call.args.keep_enabled)


def _scheduled_command(call: Call) -> list[str]:
    args, applier = call.args, curator.applier(call)
    valued = [
        *(("skills", curator.path(folder)) for folder in args.skills),
        *(("allow-auto-apply-skill", pattern) for pattern in args.allow_auto_apply_skill),
        *(("block-auto-apply-skill", pattern) for pattern in args.block_auto_apply_skill),
        ("pre-verify-command", applier.pre_verify_command),
        ("verify-command", applier.verify_command),
        ("verify-cwd", applier.cwd),
    ]
    verb = ["auto-run"]
    if args.ranking:  # only `evolver auto-run` has the flag, and its own defaults
        flag = "--rerank-candidates" if args.ranking == "hybrid" else "--semantic-candidates"
        limits = [f"--days={Options.days}", f"--max-skills={Options.max_skills}"]
        verb = ["evolver", "auto-run", flag, *limits]
    return [
        *verb,
        "--scheduled",
        *(() if args.proposal_only else ("--apply-low-risk", "--approve-auto-apply")),
        *(() if args.protect_core_skills else ("--no-protect-core-skills",)),
        *(f"--{flag}={value}" for flag, value in valued if value),
    ]


def _install(call: Call, words: list[str]) -> Reply:
    """A timer that is running goes on with the new command."""
    args, timer, error = call.args, schedule.timer_of(call.profile), None
    job = schedule.job_for(call.profile, words, args.schedule)
    starts = args.enable or (schedule.is_installed(timer) and timer.is_running())
    call.library.store.put(HAS_REPORTED, 0)
    timer.write(job)
    try:
        if starts:
            timer.start()
    except SkillwardError as failure:
        error = str(failure)
    homes = [f"{key}={value}" for key, value in job.environment.items() if key != "PATH"]
    command = shlex.join(["env", *homes, *job.command])

    def lines() -> Iterator[Line]:
        if error:
            yield Styled(f"The schedule is written, but is not running: {error}", "red")
            yield f"Any scheduler, such as cron, can run this instead: {command}"
        elif starts:
            does = "It only ever reports." if args.proposal_only else "Its first run only reports."
            yield f"The curator will run {args.schedule}. {does}"
        else:
            yield f"The schedule is written, and was not started: {timer.files[-1]}"
        yield "`skillward bootstrap --remove` takes it away."

    data = {
        "schedule": args.schedule,
        "command": command,
        "files": timer.files,
        "writes": not args.proposal_only,
        "enabled": starts and not error,
        "error": error,
        "installed": True,
    }
    return Reply(data, lines, exit_code=int(bool(error)))


def _uninstall(call: Call, *, stop: bool) -> Reply:
    removed = schedule.remove(schedule.timer_of(call.profile), stop=stop)
    lines = [f"Removed {file}" for file in removed] or ["No schedule is installed."]
    return Reply({"removed": removed}, lambda: lines)


def _predecessor(*, stop: bool) -> str | None:
    """The state of curator-evolver's timer, if it has one."""
    names = "hermes-curator-evolver-auto", "com.pingchesu.hermes-curator-evolver.auto"
    if not schedule.is_installed(timer := schedule.timer_named(*names)):
        return None
    if stop:
        timer.stop()
    return "running" if not stop and timer.is_running() else "stopped"
