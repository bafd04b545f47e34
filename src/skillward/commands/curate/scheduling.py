"""Installs and removes the schedule, for `bootstrap` and for curator-evolver's verbs."""

from __future__ import annotations

import shlex
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from skillward.commands.curate import flags
from skillward.commands.interface import Call, Line, Reply, Styled
from skillward.curation.auto_run import Options
from skillward.curation.curator import HAS_REPORTED
from skillward.errors import SkillwardError
from skillward.services.schedule import PERIODS, is_installed, job_for, remove, timer_of


@dataclass(frozen=True)
class Installed:
    schedule: str
    command: str
    files: list[Path]
    writes: bool
    enabled: bool
    error: str | None = None
    installed: bool = True

    def lines(self) -> Iterator[Line]:
        does = "Its first run only reports." if self.writes else "It only ever reports."
        if self.error:
            yield Styled(f"The schedule is written, but is not running: {self.error}", "red")
            yield f"Any scheduler, such as cron, can run this instead: {self.command}"
        elif self.enabled:
            yield f"The curator will run {self.schedule}. {does}"
        else:
            yield f"The schedule is written, and was not started: {self.files[-1]}"
        yield "`skillward bootstrap --remove` takes it away."


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--schedule", choices=PERIODS, default="daily", help="(default: daily)")
    parser.add_argument("--proposal-only", action="store_true", help="runs report, and never write")
    flags.add_commands(parser)
    flags.add_policy(parser)
    parser.set_defaults(ranking=None)


def install(call: Call) -> Installed:
    args, timer = call.args, timer_of(call.profile)
    job = job_for(call.profile, _words(call), args.schedule)
    was_running = is_installed(timer) and timer.is_running()
    call.library.store.put(HAS_REPORTED, 0)
    timer.write(job)
    error = None
    try:
        if args.enable or was_running:
            timer.start()
    except SkillwardError as failure:
        error = str(failure)
    homes = [f"{key}={value}" for key, value in job.environment.items() if key != "PATH"]
    command, enabled = shlex.join(["env", *homes, *job.command]), args.enable or was_running
    return Installed(
        args.schedule, command, timer.files, not args.proposal_only, enabled and not error, error
    )


def uninstall(call: Call, *, stop: bool = True) -> Reply:
    removed = remove(timer_of(call.profile), stop=stop)
    lines = [f"Removed {file}" for file in removed] or ["No schedule is installed."]
    return Reply({"removed": removed}, lambda: lines)


def _words(call: Call) -> list[str]:
    commands, policy = flags.commands(call), flags.policy(call.args)
    valued = [
        *(("skills", flags.path(folder)) for folder in call.args.skills),
        *(("allow-auto-apply-skill", pattern) for pattern in policy.allowed),
        *(("block-auto-apply-skill", pattern) for pattern in policy.blocked),
        ("pre-verify-command", commands.pre_verify),
        ("verify-command", commands.verify),
        ("verify-cwd", commands.cwd),
    ]
    verb = ["auto-run"]
    if ranking := call.args.ranking:  # only `evolver auto-run` has the flag, and its own defaults
        flag = "--rerank-candidates" if ranking == "hybrid" else "--semantic-candidates"
        limits = [f"--days={Options.days}", f"--max-skills={Options.max_skills}"]
        verb = ["evolver", "auto-run", flag, *limits]
    return [
        *verb,
        "--scheduled",
        *(() if call.args.proposal_only else ("--apply-low-risk", "--approve-auto-apply")),
        *(() if policy.protect_core else ("--no-protect-core-skills",)),
        *(f"--{flag}={value}" for flag, value in valued if value),
    ]
