"""A command that the skill teaches keeps failing when the agent runs it.

After the skill was loaded, this command failed its last three times or more, in at least two
turns and within 30 days. Time-outs, rate limits and other passing faults do not count. The line is
the likely cause. The warning goes when the command works again, or when the line is mended.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from skillward.rules.context import FAILURES, Context
from skillward.rules.finding import Finding
from skillward.skills.commands import Command, commands_of
from skillward.skills.shell import working_commands
from skillward.skills.skill import Skill
from skillward.store.attempts import PastCommand
from skillward.text.display import excerpt
from skillward.text.secrets import masked_excerpt

_BLANK = re.compile(r"[$<{*]|\.\.\.|^[A-Z_]{3,}$|path/to")


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if not (attempts := context.attempts()) or not (taught := commands_of(skill)):
        return
    by_line: dict[int, list[PastCommand]] = {}
    lines_of = {command: _followed(command, taught) for command in {a.command for a in attempts}}
    for attempt in attempts:
        followed = lines_of[attempt.command]
        # Which part of a chain failed is not known, and so no line of it is blamed.
        if attempt.worked or len(followed) == 1:
            for line in followed:
                by_line.setdefault(line, []).append(attempt)
    for line, tries in by_line.items():
        failures = list(takewhile(lambda attempt: not attempt.worked, tries))
        if len(failures) >= FAILURES and len({attempt.turn for attempt in failures}) > 1:
            shown = masked_excerpt(str(next(c for c in taught if c.line == line)))
            error = f", most recently with: {excerpt(failures[0].error)}" * bool(failures[0].error)
            yield Finding(
                rule="failing-command",
                line=line,
                message=f"This line is the likely cause of failing uses: `{shown}` failed the "
                f"last {len(failures)} times that it was run{error.rstrip('.')}.",
                fix="Run it, find the form that works now, and put that in its place.",
                subject=shown,
            )


def _followed(attempt: str, taught: Sequence[Command]) -> set[int]:
    """For each command of an attempt, the line that it follows most closely, or 0 for none."""
    lines = set()
    for ran in working_commands(attempt):
        words = (ran.program, *ran.words)
        same = (c for c in taught if ran.program.endswith(c.program.rpartition("/")[2]))
        fits = [(_closeness(command, words), -command.line) for command in same]
        closeness, line = max(fits, default=(0, 0))
        if ran.program != "echo":
            lines.add(-line if closeness else 0)
    return lines


def _closeness(command: Command, ran: Sequence[str]) -> int:
    """How many words the skill fixes, if all of them were typed. A path may have been completed."""
    fixed = [word for word in (command.program, *command.words) if not _BLANK.search(word)]
    typed = [
        any(word == mine or word.endswith(f"/{mine.removeprefix('./')}") for word in among)
        for mine, among in zip(fixed, [ran[:1], *[ran[1:]] * len(fixed)], strict=False)
    ]
    names_program_only = len(fixed) == 1 and "/" not in command.program and len(ran) > 1
    return len(fixed) if all(typed) and not names_program_only else 0
