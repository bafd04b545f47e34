"""A test that the skill declares does not pass.

A test passes if its command ends with status 0, in time, and prints every expected text. It runs
in the sandbox, in a copy of the skill's folder, with no network and an empty home folder.

    verification:
      test_command: python3 scripts/count.py assets/sample.csv
      expected_output_contains: 3 rows
      timeout_seconds: 10

With `verify --run`, a test that never passes is an error. In an agent's write it is a warning,
and `gate_mode` says what becomes of the write.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import yaml

from skillward.rules import consistency
from skillward.rules.finding import Finding
from skillward.rules.stage import StageResult, declares_tests
from skillward.services.programs import Programs
from skillward.services.sandbox import MAX_SECONDS, NO_NETWORK, SKILL_DIR, Execution, Sandbox
from skillward.skills.commands import commands_of
from skillward.skills.frontmatter import parse_frontmatter
from skillward.skills.shell import SimpleCommand, parse_shell
from skillward.skills.skill import Skill
from skillward.store.verdicts import TestOutcome
from skillward.text.display import counted, did_you_mean, excerpt
from skillward.text.secrets import masked_excerpt, redact

MAX_TESTS = 20
DEFAULT_SECONDS = 30.0

_KEYS = ("test_command", "expected_output_contains", "timeout_seconds")
_MISPLACED = "`test_command` must stand directly under a top-level `verification`."
_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_CAPS = {"memory": "used more than `sandbox_memory_mb`", "output": "printed more than 1 MB"}

# How a command names the skill's own files.
_VARIABLE = re.compile(r"^\$\{?(?:HERMES_|CLAUDE_)?SKILL_DIR\}?/")
_FILE = re.compile(r"[\w/][\w./-]*\.[A-Za-z]\w{0,4}|scripts/[\w/-]+")
_STAND_IN = r"\$\{(?:HERMES|CLAUDE)_SKILL_DIR\}|(?:\{baseDir\}|SKILL_DIR|<[\w-]*skill[\w-]*>)(?=/)"
_ABOVE = r"""(?:(?:"\$\{?\w+\}?"|\$\{[^}\s]{1,60}\}|[\w~$./@-]){0,200}?/)?"""

# How a program says what it lacks.
_PROGRAM = re.compile(r"(?<![\w./+-])([\w.+-]{1,60}): (?:command )?not found")
_INTERPRETER = re.compile(r"env: ['‘]?([\w.+-]{1,60})['’]?: No such file")
_NO_FILE = re.compile(
    r"no such file|not found|not exist|can(?:not|'t) (?:find|open)", re.IGNORECASE
)
_MODULE = re.compile(r"(?:No module named|Cannot find (?:module|package)) '?([\w@][\w/.-]{0,60})")
_SUPPORTING = ("scripts/", "assets/", "references/", "templates/")


class _Declared(NamedTuple):
    line: int
    command: str = ""
    expected: tuple[str, ...] = ()
    seconds: float = DEFAULT_SECONDS
    problem: str = ""
    """Why it cannot be run as it is written."""


class _Cause(NamedTuple):
    """Why a test failed, with its remedy."""

    kind: Literal["file", "program", "module", "network", "other"]
    subject: str
    fix: str


class _Failure(NamedTuple):
    fault: str
    cause: _Cause
    execution: Execution


def run(
    skill: Skill, sandbox: Sandbox, programs: Programs, runs: int, *, strict: bool
) -> StageResult:
    """Run each declared test so many times. With `strict`, one that never passes is an error."""
    declared = _declared_tests(skill)
    findings = [_malformed(test) for test in declared if test.problem]
    tests = [test for test in declared if not test.problem]
    not_run, tried, scores = [], [], []
    for test in tests:
        executions = [execute(skill, sandbox, test.command, test.seconds) for _ in range(runs)]
        failures = [_failure(skill, test, execution) for execution in executions]
        failed = list(filter(None, failures))
        cause = failed[0].cause if failed else None
        if cause and cause.kind == "program" and programs.installed(cause.subject):
            unseen = f"`{cause.subject}` is installed, but not in the sandbox; see `sandbox_paths`"
            not_run.append(unseen)
            continue
        tried.append(failures)
        scores += [consistency.score(executions)] if runs > 1 else []
        if failed:
            findings.append(_failed(test, failed, runs, strict=strict))
        elif runs > 1 and scores[-1] < consistency.SAME_STRUCTURE:
            findings.append(consistency.finding(test.line, test.command, runs, scores[-1]))
    summary = f"{counted(len(tried), 'test')} run"
    if scores:
        summary += f" {runs} times, consistency {min(scores):.2f}"
    return StageResult(
        "tests",
        summary if tried or findings else "",
        tuple(sorted(findings, key=lambda finding: finding.line)),
        not_run=tuple(dict.fromkeys(not_run)),
        missed=bool(not_run),
        runs=tuple(map(_outcome, zip(*tried, strict=True))),
        consistency=min(scores, default=None),
        programs={name: programs.identity(name) for name in _programs_called(skill, tests)},
    )


def execute(skill: Skill, sandbox: Sandbox, command: str, seconds: float) -> Execution:
    """The output is as a person would read it, without colours or carriage returns."""
    execution = sandbox.run(skill.files, in_the_copy(command, skill.folder), seconds)
    return replace(execution, output=_COLOUR.sub("", execution.output).replace("\r\n", "\n"))


def in_the_copy(command: str, folder: Path) -> str:
    """Most skills name their folder as it is installed, where the sandbox cannot see it."""
    installed = rf"{_ABOVE}skills/(?:[\w.-]+/){{0,3}}{re.escape(folder.name)}"
    own = rf"{re.escape(str(folder))}|{installed}|{_STAND_IN}"
    return re.sub(rf"""(?<![^\s"'=(;&|<>])(?:{own})(?![\w.-])""", SKILL_DIR, command)


def named_files(command: SimpleCommand, folder: Path) -> list[str]:
    """The words of a command that read as files, as paths from the skill's folder."""
    words = (in_the_copy(word, folder) for word in (command.program, *command.words))
    paths = (posixpath.normpath(_VARIABLE.sub("", word)) for word in words)
    return list(filter(_FILE.fullmatch, paths))


def quoted(text: str, limit: int = 120) -> str:
    return f"`{masked_excerpt(text, limit)}`"


def last_words(execution: Execution) -> str:
    """The end of the output, where a program says what went wrong."""
    tail = excerpt(redact(execution.output[-4000:]), 4000)
    return (
        f"It printed: `{'…' * (len(tail) > 240)}{tail[-240:]}`" if tail else "It printed nothing."
    )


def _failure(skill: Skill, test: _Declared, execution: Execution) -> _Failure | None:
    if execution.stopped:
        fault = _CAPS.get(execution.stopped, f"did not end within {test.seconds:g} s")
    elif execution.status:
        fault = f"ended with status {execution.status}"
    elif absent := [text for text in test.expected if text not in execution.output]:
        fault = f"did not print {quoted(absent[0])}"
    else:
        return None
    return _Failure(fault, _cause_of(skill, test.command, execution), execution)


def _cause_of(skill: Skill, command: str, execution: Execution) -> _Cause:
    output = execution.output[-4000:]
    for one in parse_shell(in_the_copy(command, skill.folder)).commands:
        for path in named_files(one, skill.folder):
            missed = posixpath.basename(path) in output and _NO_FILE.search(output)
            if missed and path.startswith(_SUPPORTING) and not skill.has(path):
                return _Cause("file", path, f"Write `{path}` first, or change `test_command`.")
            if execution.status == 126 and f"{path}: Permission denied" in output:
                return _Cause("other", path, f"Name its interpreter: `{path}` is not executable.")
            by_shell = path.endswith((".sh", ".bash")) or one.program.endswith(path)
            if by_shell and b"\r\n" in (skill.content(path) or b""):
                return _Cause("other", path, f"Save `{path}` with LF line ends, not CRLF.")
    found = _PROGRAM.search(output) or _INTERPRETER.search(output)
    if found and execution.status == 127:
        return _Cause("program", found[1], f"Install `{found[1]}`, or do without it.")
    if found := _MODULE.search(output):
        fix = f"Install `{found[1]}`. If it is installed, add its environment to `sandbox_paths`."
        return _Cause("module", found[1], fix)
    if NO_NETWORK.search(output):
        return _Cause("network", "", "The sandbox has no network: test with a saved reply.")
    fix = "Mend the skill, or the test if it is wrong. A test runs in a copy of the skill's folder"
    return _Cause("other", "", f"{fix}, with no network and an empty home folder.")


def _outcome(failures: Sequence[_Failure | None]) -> TestOutcome:
    if not any(failures):
        return "passed"
    outside = ("program", "module", "network")  # their lack says nothing against the skill
    return "lacking" if all(f.cause.kind in outside for f in failures if f) else "failed"


def _programs_called(skill: Skill, tests: Sequence[_Declared]) -> list[str]:
    scripts = [text for path, text in skill.bundled_texts() if path.endswith((".sh", ".bash"))]
    scripts += [test.command for test in tests]
    names = {command.program for text in scripts for command in parse_shell(text).commands}
    names |= {command.program for command in commands_of(skill)}
    return sorted(name for name in names if re.fullmatch(r"[\w.+-]{1,40}", name))


def _failed(test: _Declared, failed: Sequence[_Failure], runs: int, *, strict: bool) -> Finding:
    fault, cause, execution = failed[0]
    often = f" in {len(failed)} of {runs} runs" if runs > 1 else ""
    finding = Finding(
        rule="test",
        line=test.line,
        message=f"The test {quoted(test.command)} {fault}{often}. {last_words(execution)}",
        fix=redact(cause.fix),
        subject=excerpt(redact("\n".join([test.command, *test.expected])), 2000),
        level="error" if strict and len(failed) == runs else "warning",
    )
    if cause.kind == "file":
        return replace(finding, rule="missing-file", subject=cause.subject)
    return finding


def _malformed(test: _Declared) -> Finding:
    return Finding(
        rule="test",
        line=test.line,
        message=f"The test cannot be run: {test.problem}",
        fix="Write `verification: {test_command: sh scripts/test.sh, expected_output_contains: "
        "ok, timeout_seconds: 10}`, or a list of those.",
        subject=test.problem,
    )


def _declared_tests(skill: Skill) -> list[_Declared]:
    """Read from YAML's nodes, which know their line and keep `True` and `{"a": 1}` as written."""
    if not declares_tests(skill.frontmatter.data):
        return []
    if (source := _source(skill)) is None:
        return [_Declared(1, problem="the frontmatter is not valid YAML.")]
    items = _listed(_members(yaml.compose(source, yaml.CSafeLoader)).get("verification"))
    if not declares_tests({"verification": [dict.fromkeys(_members(item)) for item in items]}):
        line = skill.text.partition("test_command:")[0].count("\n") + 1
        return [_Declared(min(line, skill.frontmatter.lines), problem=_MISPLACED)]
    if len(items) > MAX_TESTS:
        return [_Declared(_line(items[0]), problem=f"there are more than {MAX_TESTS} tests.")]
    return [_read(item, source) for item in items]


def _source(skill: Skill) -> str | None:
    """YAML that is known to be within the limits, with every line where it is in the file."""
    frontmatter = skill.frontmatter
    source = "\n".join(skill.text.split("\n", frontmatter.lines)[: frontmatter.lines - 1]) + "\n"
    if not frontmatter.problem:
        return source
    own = re.search(r"(?m)^verification:.*\n(?:[ \t-].*\n|\n)*", source)
    if not own or parse_frontmatter(f"---\n{own[0]}---\n").problem:
        return None
    return "\n" * source.count("\n", 0, own.start()) + own[0]


def _read(item: yaml.Node, source: str) -> _Declared:
    members = _members(item)
    line = _line(members.get("test_command", item))
    for key in members:
        # A misspelt expectation would otherwise pass whatever is printed.
        hint = did_you_mean(key, _KEYS)
        if key not in _KEYS and (hint or key.startswith(("expect", "timeout"))):
            return _Declared(line, problem=f"`{excerpt(key)}` is not a key.{hint}")
    command = (_scalar(members.get("test_command")) or "").strip()
    if not command or "\0" in command:
        return _Declared(line, problem="`test_command` is missing, or is not a shell command.")
    texts = [_as_written(node, source) for node in _listed(members.get("expected_output_contains"))]
    if None in texts:
        return _Declared(line, problem="`expected_output_contains` is not text or a list of texts.")
    try:
        seconds = float(_as_written(members.get("timeout_seconds"), source) or DEFAULT_SECONDS)
    except ValueError:
        seconds = 0
    if not seconds > 0:
        return _Declared(line, problem="`timeout_seconds` is not a number above 0.")
    expected = tuple(text.strip("\n") for text in texts if text)
    return _Declared(line, command, expected, min(seconds, MAX_SECONDS))


def _listed(node: yaml.Node | None) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node] if node else []


def _members(node: yaml.Node | None) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        return {}
    yaml.constructor.SafeConstructor().flatten_mapping(node)  # merges `<<`
    return {str(key.value): value for key, value in node.value}


def _scalar(node: yaml.Node | None) -> str | None:
    """Empty where nothing is given, and None for a list or a mapping."""
    if node is None or node.tag.endswith(":null"):
        return ""
    return str(node.value) if isinstance(node, yaml.ScalarNode) else None


def _as_written(node: yaml.Node | None, source: str) -> str | None:
    if isinstance(node, yaml.CollectionNode) and node.flow_style:
        return source[node.start_mark.index : node.end_mark.index]
    return _scalar(node)


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
