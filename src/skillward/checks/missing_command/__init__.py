"""A command runs a program that is not installed, and the skill does not say where it comes from.

Commands are read from shell blocks, and from unlabelled blocks and inline code that the text says
to run. The program is looked for on PATH, so the result depends on the machine.

A program passes when the skill declares it (`prerequisites.commands`, `requirements.commands`,
OpenClaw's `requires.bins`, or in words), installs it, defines it, bundles it, or checks for it
first. So do the tool that the skill is plainly about, a project's own development tools, and
commands for another operating system or another machine.

Fails:

    ```bash
    cat "$FILE" | yamlsmoothr --indent 2
    ```

Fails:

    Run `crul -sI "$URL"` and read the first line.

Passes:

    ```bash
    pip install toml-sort
    toml-sort --in-place "$FILE"
    ```

Passes:

    ```bash
    if command -v batcat >/dev/null; then batcat "$FILE"; else cat "$FILE"; fi
    ```
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.checks.context import Context
from skillward.checks.finding import Finding
from skillward.checks.missing_command import vocabulary
from skillward.checks.missing_command.elsewhere import is_for_another_system, runs_elsewhere
from skillward.checks.missing_command.provided import Provided
from skillward.skills.commands import Snippet, snippets_of
from skillward.skills.shell import SimpleCommand
from skillward.skills.skill import Skill

# Not a path, a variable, a slot to fill in, a file or a PowerShell cmdlet.
_PROGRAM = re.compile(r"[a-z][a-z0-9_+-]{0,62}[a-z0-9+]")
_STAND_IN = re.compile(r"(?:my|your|some|example|other)[-_]|my(?:app|tool|cmd|command|script|cli)")


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    settled: set[str] = set()
    provided = Provided(skill)
    for snippet in snippets_of(skill):
        for command in snippet.script.commands:
            program = command.program
            if program in settled or program in vocabulary.NEVER_MISSING or command.guarded:
                continue
            if not _PROGRAM.fullmatch(program) or _STAND_IN.match(program):
                continue
            if provided.plainly(program) or (snippet.presented and context.installed(program)):
                settled.add(program)
            elif snippet.presented and _is_to_run_here(snippet, command):
                settled.add(program)
                if not provided.somehow(program) and not is_for_another_system(skill, context):
                    yield _finding(command, context)


def _is_to_run_here(snippet: Snippet, command: SimpleCommand) -> bool:
    if snippet.form != "shell" and "_" in command.program and not _has_option(command):
        return False  # a function or an agent's tool
    return not (
        snippet.reads_as_prose(command)
        or snippet.warns_against(command)
        or runs_elsewhere(snippet, command)
    )


def _has_option(command: SimpleCommand) -> bool:
    return any(word.startswith("-") for word in command.words)


def _finding(command: SimpleCommand, context: Context) -> Finding:
    program = command.program
    fix = (
        f"Add the step that installs it, declare it as `prerequisites: {{commands: [{program}]}}`, "
        f"or check for it first with `command -v {program}`."
    )
    if meant := next(filter(context.installed, vocabulary.probably_meant(program)), None):
        fix = f"Did you mean `{meant}`? If not: {fix[0].lower()}{fix[1:]}"
    return Finding(
        rule="missing-command",
        line=command.line,
        message=f"`{program}` is not on PATH, and the skill does not say how to get it.",
        fix=fix,
        subject=program,
    )
