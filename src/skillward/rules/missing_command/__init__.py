"""A command runs a program that is not installed, and the skill does not say where it comes from.

Commands are read from shell blocks, from calls of the terminal tool or of `subprocess`, and from
unlabelled blocks and inline code that the text says to run. In a short skill, it is enough that
they have an option or a file. The program is looked for on PATH, so the result depends on the
machine, and is mostly a note. It is a warning for a misspelt name, and for an unknown name in a
short skill, which a model may well have made up.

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
from functools import cache
from itertools import pairwise

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.rules.missing_command.provided import NEVER_MISSING, WORDS, Provided
from skillward.rules.places import is_lesson
from skillward.skills.commands import Snippet, snippets_of
from skillward.skills.requirements import openclaw_block
from skillward.skills.shell import SimpleCommand
from skillward.skills.skill import Skill
from skillward.text.sentences import NEAR, without_code
from skillward.text.words import is_one_slip

# Not a path, a variable, a slot to fill in, a stand-in, a file or a PowerShell cmdlet.
_PROGRAM = r"""(?x) (?!(?:my|your|some|example|other)[-_] | .*xxx
    | my(?:app|tool|cmd|command|script|cli)) [a-z][a-z0-9_+-]{0,62}[a-z0-9+]"""
_MAX_PROGRAMS = 300  # each may cost a search of the text; real skills run a few dozen
_ARGUMENT = r"--?[A-Za-z]|[~$*]|\.{0,2}/|[\w./-]+\.[a-z]{2,4}$"
# Programs that only one system has: they tell a rule, which sees nothing else, where it is.
_MARKERS = {"macos": "sw_vers", "darwin": "sw_vers", "windows": "cmd", "win32": "cmd"}


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    settled: set[str] = set()
    provided = Provided(skill)
    for snippet in snippets_of(skill):
        for command in snippet.script.commands:
            program = command.program
            if len(settled) >= _MAX_PROGRAMS:
                return
            if program in settled or program in _never_missing() or command.guarded:
                continue
            if not re.fullmatch(_PROGRAM, program) or (snippet.span and _is_operation(command)):
                continue
            if context.installed(program) or provided.has(program):
                settled.add(program)
            elif _is_to_run(snippet, command, skill) and not _runs_elsewhere(snippet, command):
                settled.add(program)
                if (snippet.span and provided.has_argument(program)) or provided.explains(program):
                    continue
                is_skill = snippet.span and not command.words and context.has_skill(program)
                if not is_skill and not _is_for_another_system(skill, context):
                    yield _finding(command, skill, context)


@cache
def _never_missing() -> frozenset[str]:
    return frozenset[str]().union(*map(WORDS.words, NEVER_MISSING))


def _is_operation(command: SimpleCommand) -> bool:
    """In prose, people also "run" a subcommand, an operation of an API or another skill."""
    parts = command.program.split("-")
    if len(parts) > 3 or (not command.words and (len(parts) > 2 or parts[0].endswith("ed"))):
        return True
    return parts[0] in WORDS.words("verbs") and not command.program.endswith(("-cli", "-tool"))


def _is_to_run(snippet: Snippet, command: SimpleCommand, skill: Skill) -> bool:
    has_option = any(word.startswith("-") for word in command.words[:8])
    if not (snippet.presented or _can_only_be_run(snippet, command, skill)):
        return False
    if snippet.block.is_transcript and not is_lesson(skill):
        return False  # a manual's record of what once happened
    if not has_option and (not snippet.script.complete or _is_phrase(snippet, command)):
        return False
    return not (
        _is_no_program(snippet, command, has_option=has_option)
        # `if [ -f go.mod ]; then go build; fi` runs only in a project that has the program.
        or re.match(r"\s*(?:if )?\[+ -[def] ", snippet.line_of(command))
        or _is_an_alternative(snippet, command)
        or snippet.reads_as_prose(command)
        or snippet.warns_against(command)
    )


def _can_only_be_run(snippet: Snippet, command: SimpleCommand, skill: Skill) -> bool:
    """Nothing says to run it, but it has an option, a file or a verb, as commands do.

    In a manual, these are mostly the subcommands of the tool at hand.
    """
    verbs = WORDS.words("verbs")
    if not is_lesson(skill) or not command.words or command.program in verbs:
        return False
    # Two plain words are also a name, as in "the event `session start`", unless they stand apart.
    lead = _lead(snippet)
    has_verb = command.words[0] in verbs and not lead.rstrip("* ")[-1:].isalpha()
    has_verb |= command.program.endswith(("ctl", "cli"))
    if not has_verb and not any(re.match(_ARGUMENT, word) for word in command.words):
        return False
    said = snippet.block.sentence_at(snippet.span.offset).text if snippet.span else lead
    return "text" not in WORDS.cues(without_code(said[:NEAR]))


def _lead(snippet: Snippet) -> str:
    """The words that lead up to it."""
    if snippet.span:
        return snippet.block.text[max(0, snippet.span.offset - 60) : snippet.span.offset]
    return snippet.document.lead_in(snippet.block)


def _is_no_program(snippet: Snippet, command: SimpleCommand, *, has_option: bool) -> bool:
    """A test framework's keyword, a synopsis, a setting, a function or an agent's tool."""
    first = command.words[0] if command.words else ""
    lists = any(a.endswith(",") and b.startswith("--") for a, b in pairwise(command.words))
    is_config = any(other.words[-1:] == ("{",) for other in snippet.script.commands[:50])
    if first == "!" or lists or is_config or f'("{command.program}' in snippet.line_of(command):
        return True
    if "_" not in command.program or (snippet.form == "shell" and first in WORDS.words("verbs")):
        return False
    takes_text = not first.startswith("-") and any(" " in word for word in command.words[:2])
    return takes_text or not has_option


def _is_an_alternative(snippet: Snippet, command: SimpleCommand) -> bool:
    """One of several ways, each under a comment such as `# yarn` or `# or`."""
    at = 0 if snippet.span else command.line - snippet.block.line
    comments = [line for line in snippet.lines[max(0, at - 12) : at] if line.startswith("#")]
    label = comments[-1].lower().partition(",")[0] if comments else ""
    return label in (f"# {command.program}", f"# {command.program.removesuffix('x')}", "# or")


def _is_phrase(snippet: Snippet, command: SimpleCommand) -> bool:
    """In "use `solution filters`", neither the verb nor the words say that this is a command."""
    if snippet.form != "inline" or command.program in WORDS.words("well_known"):
        return False
    cues = WORDS.cues(f"{_lead(snippet)}§")
    is_shaped = re.search(r"[$/.<~*\"-]|^\w+(?:ctl|cli) ", snippet.line_of(command))
    has_verb = not WORDS.words("verbs").isdisjoint(command.words)
    return "error" in cues or not (is_shaped or has_verb or "run" in cues)


def _runs_elsewhere(snippet: Snippet, command: SimpleCommand) -> bool:
    """Whether a heading, the sentence that leads to it or a comment puts it on another machine."""
    block, said = snippet.block, snippet.block.section.titles
    if snippet.span:
        said.append(block.sentence_at(snippet.span.offset).text)
    else:
        said.append(_lead(snippet))
        at = command.line - block.line
        for line in reversed(snippet.lines[max(0, at - 8) : at + 1]):
            if not line.strip():
                break
            if re.fullmatch(r"ssh \S+|(?:docker|kubectl) (?:exec|run) -it .*sh", line):
                return True
            said.append(line.partition("#")[2])
    return any("elsewhere" in WORDS.cues(text[:NEAR]) for text in said)


def _is_for_another_system(skill: Skill, context: Context) -> bool:
    """Whether the frontmatter confines the skill to systems other than this one."""
    data = skill.frontmatter.data
    named = data.get("platforms") or openclaw_block(data).get("os")
    systems = set(re.findall(r"macos|darwin|windows|win32|linux", str(named).lower()))
    here = {system for system, marker in _MARKERS.items() if systems and context.installed(marker)}
    return bool(systems) and systems.isdisjoint(here or {"linux"})


def _probably_meant(program: str) -> list[str]:
    """Well-known programs that are one slip of the fingers away."""
    known = sorted(name for name in WORDS.words("well_known") if abs(len(name) - len(program)) < 2)
    if program in known:
        return [f"{program}3"] if program in ("python", "pip") else []
    if len(program) < 4:
        return [name for name in known if sorted(name) == sorted(program)]
    return [name for name in known if is_one_slip(name, program) and name != program[:-1]]


def _finding(command: SimpleCommand, skill: Skill, context: Context) -> Finding:
    program = command.program
    fix = (
        f"Add the step that installs it, declare it as `prerequisites: {{commands: [{program}]}}`, "
        f"or check for it first with `command -v {program}`."
    )
    if meant := next(filter(context.installed, _probably_meant(program)), None):
        fix = f"Did you mean `{meant}`? If not: {fix[0].lower()}{fix[1:]}"
    is_doubtful = (meant or is_lesson(skill)) and program not in WORDS.words("well_known")
    return Finding(
        rule="missing-command",
        line=command.line,
        message=f"`{program}` is not on PATH, and the skill does not say how to get it.",
        fix=fix,
        subject=program,
        level="warning" if is_doubtful else "note",
    )
