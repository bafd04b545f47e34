"""A command runs a program that is not installed, and the skill does not say where it comes from.

Commands are read from shell blocks, from calls of the terminal tool or of `subprocess`, and from
unlabelled blocks and inline code that the text says to run. In a short skill, it is enough that
they have an option or a file. The program is looked for on PATH, so the result depends on the
machine.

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
from itertools import pairwise

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.rules.missing_command import vocabulary
from skillward.rules.missing_command.elsewhere import is_for_another_system, runs_elsewhere
from skillward.rules.missing_command.provided import Provided
from skillward.skills.commands import Snippet, snippets_of
from skillward.skills.document import Block, Span
from skillward.skills.shell import SimpleCommand
from skillward.skills.skill import Skill

# Not a path, a variable, a slot to fill in, a file or a PowerShell cmdlet.
_PROGRAM = re.compile(r"[a-z][a-z0-9_+-]{0,62}[a-z0-9+]")
_MAX_PROGRAMS = 300  # each may cost a search of the text; real skills run a few dozen
_STAND_IN = re.compile(
    r"(?:my|your|some|example|other)[-_]|my(?:app|tool|cmd|command|script|cli)|.*xxx"
)
# `if [ -f go.mod ]; then go build; fi` runs only in a project that has the program.
_CONDITION = re.compile(r"\s*(?:if )?\[+ -[def] ")
_SHORT_SKILL = 2500  # characters
_ARGUMENT = re.compile(r"--?[A-Za-z]|[~$*]|\.{0,2}/|[\w./-]+\.[a-z]{2,4}$")
# The code is something to read, to write down or to say.
_IS_TEXT = re.compile(
    r"""\b(?:shows?|prints?|says?|reads?|returns?|add|put|write|send|search\ for|set|reply|answer
          |like|named|called|labell?e?d?)\b[^,;]{0,30}(?:§|:$) | \b(?:as|written)\ §
      | \b(?:errors?|messages?|logs?|outputs?|headers?|titles?|subject|lines?|chat|bot|query|text
          |config\w*|dockerfile|directive)\b | ^in(?:side)?\ [^,]{1,30}, | 输出|显示|日志|消息""",
    re.VERBOSE,
)


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    settled: set[str] = set()
    provided = Provided(skill)
    for snippet in snippets_of(skill):
        for command in snippet.script.commands:
            program = command.program
            if len(settled) >= _MAX_PROGRAMS:
                return
            if program in settled or program in vocabulary.NEVER_MISSING or command.guarded:
                continue
            if not _PROGRAM.fullmatch(program) or _STAND_IN.match(program):
                continue
            if snippet.span and not _may_be_program(command):
                continue
            if context.installed(program) or provided.plainly(program):
                settled.add(program)
            elif (
                snippet.presented or _can_only_be_run(snippet, command, skill)
            ) and _is_to_run_here(snippet, command):
                settled.add(program)
                if snippet.span and provided.as_argument(program):
                    continue
                if not provided.somehow(program) and not is_for_another_system(skill, context):
                    yield _finding(command, context)


def _may_be_program(command: SimpleCommand) -> bool:
    """In prose, people also "run" a subcommand, an operation of an API or another skill."""
    parts = command.program.split("-")
    if len(parts) > 3 or (not command.words and (len(parts) > 2 or parts[0].endswith("ed"))):
        return False
    return parts[0] not in vocabulary.VERBS or (len(parts) > 1 and parts[-1] in ("cli", "tool"))


def _can_only_be_run(snippet: Snippet, command: SimpleCommand, skill: Skill) -> bool:
    """Nothing says to run it, but it has an option, a file or a verb, as commands do.

    A long skill is a manual, in which these are mostly the subcommands of the tool at hand.
    """
    if len(skill.body) > _SHORT_SKILL or not command.words or command.program in vocabulary.VERBS:
        return False
    block = snippet.block if snippet.span else snippet.document.before(snippet.block)
    at = snippet.span.offset if snippet.span else len(block.text) if block else 0
    # Two plain words are also a name, as in "the event `session start`", unless they stand apart.
    stands_apart = not block or not block.text[max(0, at - 20) : at].rstrip("* ")[-1:].isalpha()
    has_verb = command.words[0] in vocabulary.VERBS and stands_apart
    has_verb = has_verb or command.program.endswith(("ctl", "cli"))
    if not has_verb and not any(map(_ARGUMENT.match, command.words)):
        return False
    said = block.sentence_at(at).text[:400] if block else ""
    return not _IS_TEXT.search(re.sub("`[^`]*`", "§", said).lower())


def _is_to_run_here(snippet: Snippet, command: SimpleCommand) -> bool:
    has_option = any(word.startswith("-") for word in command.words[:8])
    if not has_option and not snippet.script.complete:
        return False
    if _is_no_program(snippet, command, has_option=has_option):
        return False
    inline = snippet.span if snippet.form == "inline" else None
    if inline and not has_option and _is_phrase(snippet.block, inline, command):
        return False
    if _CONDITION.match(snippet.line_of(command)) or _is_an_alternative(snippet, command):
        return False
    return not (
        snippet.reads_as_prose(command)
        or runs_elsewhere(snippet, command)
        or snippet.warns_against(command)
    )


def _is_no_program(snippet: Snippet, command: SimpleCommand, *, has_option: bool) -> bool:
    """A test framework's keyword, a synopsis that lists options, a function or an agent's tool."""
    first = command.words[0] if command.words else ""
    lists = any(a.endswith(",") and b.startswith("--") for a, b in pairwise(command.words))
    if first == "!" or lists:
        return True
    if "_" not in command.program or (snippet.form == "shell" and first in vocabulary.VERBS):
        return False
    takes_text = not first.startswith("-") and any(" " in word for word in command.words[:2])
    return takes_text or not has_option


def _is_an_alternative(snippet: Snippet, command: SimpleCommand) -> bool:
    """One of several ways, each under a comment such as `# yarn` or `# or`."""
    at = 0 if snippet.span else command.line - snippet.block.line
    comments = [line for line in snippet.lines[max(0, at - 12) : at] if line.startswith("#")]
    label = comments[-1].lower().partition(",")[0] if comments else ""
    return label in (f"# {command.program}", f"# {command.program.removesuffix('x')}", "# or")


def _is_phrase(block: Block, span: Span, command: SimpleCommand) -> bool:
    """In "use `solution filters`", neither the verb nor the words say that this is a command."""
    if command.program in vocabulary.WELL_KNOWN or not vocabulary.VERBS.isdisjoint(command.words):
        return False
    if re.search(r"[$/.<~*\"-]|^\w+(?:ctl|cli) ", span.text):
        return False
    lead = block.text[max(0, span.offset - 60) : span.offset].lower()
    return not re.search(r"\b(?:run|execut|invok|call|command|pipe|launch)|运行|执行|命令", lead)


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
