"""Shows jobs, and runs them once the user agrees."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Sequence

from skillward.commands.interface import Call, Line, Reply, Style, Styled
from skillward.commands.render import as_text
from skillward.install.hooks import HOOKED_HOSTS
from skillward.install.jobs import Job, Status

_STYLES: dict[Status, Style] = {
    "planned": "yellow",
    "done": "green",
    "untouched": "dim",
    "failed": "red",
}


def consent_arguments(parser: ArgumentParser) -> None:
    answer = parser.add_mutually_exclusive_group()
    answer.add_argument("--yes", "-y", action="store_true", help="do not ask")
    answer.add_argument("--dry-run", action="store_true", help="only show what would change")
    parser.add_argument(
        "--host",
        action="append",
        default=[],
        choices=["hermes", *(host.name for host in HOOKED_HOSTS)],
        help="only this agent (repeatable)",
    )


def can_ask(call: Call) -> bool:
    return not (call.args.yes or call.args.dry_run or call.args.json)


def agrees(question: str, lines: Iterable[Line] = (), *, default: bool = False) -> bool:
    """The end of the input is a no."""
    print(f"{as_text(lines)}{question} {'[Y/n]' if default else '[y/N]'} ", end="", flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    print()
    word = answer.strip().lower()
    return word in ("y", "yes") or (default and bool(answer) and not word)


def carry_out(call: Call, jobs: Sequence[Job], afterwards: Sequence[Line]) -> Reply:
    unchanged = ["Nothing was changed. Run it with --yes to go ahead."]
    if any(job.status == "planned" for job in jobs) and not call.args.yes:
        if not can_ask(call):
            return reply(jobs, unchanged)
        if not agrees("Go ahead?", _lines(jobs)):
            return Reply([job.to_json() for job in jobs], lambda: unchanged, _exit_code(jobs))
    return reply(jobs if call.args.dry_run else run_all(call, jobs), afterwards)


def run_all(call: Call, jobs: Sequence[Job]) -> list[Job]:
    if not call.show_progress:
        return [job.run() for job in jobs]
    from rich.console import Console

    with Console(stderr=True).status("Working…"):
        return [job.run() for job in jobs]


def reply(jobs: Sequence[Job], afterwards: Sequence[Line] = ()) -> Reply:
    code = _exit_code(jobs)
    last = ["What failed was left as it was."] if code else afterwards
    return Reply([job.to_json() for job in jobs], lambda: [*_lines(jobs), *last], code)


def _exit_code(jobs: Sequence[Job]) -> int:
    return int(any(job.error for job in jobs))


def _lines(jobs: Sequence[Job]) -> Iterator[Line]:
    for job in jobs:
        word = "nothing to change" if job.status == "untouched" else job.status
        yield [Styled(job.name, "bold"), ": ", Styled(word, _STYLES[job.status])]
        if job.error:
            yield f"  {job.error}"
        else:
            yield from (f"  {'✓' if job.ran else '-'} {action.summary}" for action in job.actions)
            yield from (Styled(f"  {note}", "dim") for note in job.notes)
        yield ""
