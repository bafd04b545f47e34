"""An example does not print what the skill says that it prints.

An example states its output under a `$` prompt, in a comment such as `# => 3`, or in a block that
follows the word "Output". It is replayed in the sandbox if it needs nothing but the skill: it
calls one of the skill's own files, or only plain text tools. A `...` stands for any text.

    $ python3 scripts/count.py assets/sample.csv
    3 rows
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillward.rules.consistency import steady
from skillward.rules.finding import Finding
from skillward.rules.stage import StageResult
from skillward.rules.test import (
    DEFAULT_SECONDS,
    MAX_TESTS,
    execute,
    in_the_copy,
    last_words,
    named_files,
    quoted,
)
from skillward.services.sandbox import NO_NETWORK, Execution, Sandbox
from skillward.skills.commands import Snippet, snippets_of
from skillward.skills.shell import PROGRAMS, SimpleCommand
from skillward.skills.skill import Skill
from skillward.text.display import counted

_PROMPT = re.compile(r" {0,3}\$ +")
_STATED = re.compile(r"(?:^|\s)# *(?:=>|(?:output|prints):) *(.+)", re.IGNORECASE)
_INTRODUCES = re.compile(r"\b(?:outputs?|prints|you should see)\W*$|输出\W*$", re.IGNORECASE)
_LOOSE = re.compile(r"\b(?:example|sample|similar|like|e\.g|may|might)\b|示例|类似", re.IGNORECASE)
_TO_FILL_IN = re.compile(r"<[\w -]+>|\$\{?(?!\w*SKILL_DIR)[A-Z_]{2}|~/|/path/to|\{\{|--version")
_ANYTHING = re.compile(r"\.\.\.|…|<[\w -]{1,40}>")
_NEEDS_MORE = re.compile(
    r"(?i)No such file|not found|No module named|Cannot find module|Connection refused"
)


class Example(NamedTuple):
    line: int
    script: str
    expected: tuple[str, ...]


def examples_of(skill: Skill) -> list[Example]:
    return list(_runnable(skill))


def run(skill: Skill, sandbox: Sandbox, examples: Sequence[Example]) -> StageResult:
    findings, not_run = [], []
    for example in examples[:MAX_TESTS]:
        execution = execute(skill, sandbox, example.script, DEFAULT_SECONDS)
        if (absent := _first_absent(example, execution)) is None:
            continue
        if _NEEDS_MORE.search(execution.output) or NO_NETWORK.search(execution.output):
            not_run.append(f"line {example.line} needs a file, a program or the network")
        else:
            findings.append(_mismatch(example, absent, execution))
    replayed = len(examples[:MAX_TESTS]) - len(not_run)
    if len(examples) > MAX_TESTS:
        not_run.append(f"those after the first {MAX_TESTS}")
    summary = f"{counted(replayed, 'example')} replayed" if replayed else ""
    return StageResult("examples", summary, tuple(findings), tuple(not_run))


def _mismatch(example: Example, absent: str, execution: Execution) -> Finding:
    return Finding(
        rule="example",
        line=example.line,
        message=f"The example does not print {quoted(absent)}. {last_words(execution)}",
        fix="Show what it really prints, with `...` for what varies, or mend the command.",
        subject=f"{quoted(example.script, 400)} {quoted(absent)}",
    )


def _runnable(skill: Skill) -> Iterator[Example]:
    for snippet in snippets_of(skill):
        commands = snippet.script.commands
        if snippet.form != "shell" or not commands or not snippet.script.complete:
            continue
        script, expected = _split(snippet)
        blank = _TO_FILL_IN.search(in_the_copy(script, skill.folder))
        if not expected or blank or _is_illustration(snippet):
            continue
        if all(
            _self_contained(skill, c, script) and not snippet.warns_against(c) for c in commands
        ):
            yield Example(snippet.block.line, script, tuple(expected))


def _is_illustration(snippet: Snippet) -> bool:
    before = snippet.document.before(snippet.block)
    return bool(before and re.search(r"\b(?:something like|similar to|might|may)\b", before.text))


def _self_contained(skill: Skill, command: SimpleCommand, script: str) -> bool:
    """A file that is neither in the skill nor made by the example is the reader's own."""
    made = re.findall(r"> *(?:\./)?([\w./-]+)", script)
    files = [path for path in named_files(command, skill.folder) if path not in made]
    if command.program in ("echo", "printf", "basename", "dirname"):
        return True
    return all(map(skill.has, files)) and (command.program in PROGRAMS.words("pure") or bool(files))


def _split(snippet: Snippet) -> tuple[str, list[str]]:
    """What is typed, and the lines that are said to come out."""
    typed, shown = [], []
    if any(map(_PROMPT.match, snippet.lines)):
        for line in snippet.lines:
            if prompt := _PROMPT.match(line):
                typed.append(line[prompt.end() :])
            elif typed and typed[-1].endswith(("\\", "|", "&&")):
                typed.append(line.removeprefix("> "))
            elif typed and not line.startswith("#"):
                shown.append(line)
        if any("<<" in line for line in typed):  # its text cannot be told from output
            return "", []
    else:
        typed = snippet.lines
    shown += [stated[1] for line in typed if (stated := _STATED.search(line))]
    return "\n".join(typed), [line for line in shown or _following(snippet) if line.strip()]


def _following(snippet: Snippet) -> list[str]:
    label = snippet.document.after(snippet.block)
    if label and _INTRODUCES.search(label.text[-200:]) and not _LOOSE.search(label.text):
        output = snippet.document.after(label)
        if output and output.kind == "code":
            return output.text.split("\n")
    return []


def _first_absent(example: Example, execution: Execution) -> str | None:
    """Stated lines must come in order, as whole words. Spacing and timestamps do not count."""
    output, at = " ".join(steady(execution.output).split()), 0
    for line in example.expected:
        pieces = [" ".join(piece.split()) for piece in _ANYTHING.split(steady(line))]
        for number, piece in enumerate(pieces):
            start = r"(?<!\w)" if number == 0 and piece else ""
            end = r"(?!\w)" if number == len(pieces) - 1 and piece else ""
            if not (found := re.compile(start + re.escape(piece) + end).search(output, at)):
                return line
            at = found.end()
    return None
