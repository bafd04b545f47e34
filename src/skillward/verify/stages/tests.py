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

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from skillward.checks.finding import Finding
from skillward.services.programs import Programs
from skillward.services.sandbox import Execution, Sandbox
from skillward.skills.commands import commands_of
from skillward.skills.secrets import redact
from skillward.skills.shell import parse_shell
from skillward.skills.skill import Skill
from skillward.text import counted, excerpt
from skillward.verify.runs import Outcome
from skillward.verify.stages import StageResult, Stages, consistency
from skillward.verify.stages.causes import Cause, cause_of
from skillward.verify.stages.declared import Declared, declared_tests
from skillward.verify.stages.paths import in_the_copy

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_CAPS = {"memory": "used more than `sandbox_memory_mb`", "output": "printed more than 1 MB"}


class _Failure(NamedTuple):
    fault: str
    cause: Cause
    execution: Execution


def run_tests(skill: Skill, sandbox: Sandbox, asked: Stages, programs: Programs) -> StageResult:
    declared = declared_tests(skill)
    tests = [test for test in declared if not test.problem]
    findings = [_malformed(test) for test in declared if test.problem]
    scores, not_run, tried = [], [], []
    for test in tests:
        runs = [execute(skill, sandbox, test.command, test.seconds) for _ in range(asked.runs)]
        failures = [_failure(skill, test, execution) for execution in runs]
        failed = list(filter(None, failures))
        if failed and (unseen := _out_of_sight(failed[0].cause, programs)):
            not_run.append(unseen)
            continue
        tried.append(failures)
        if failed:
            findings.append(_finding(test, failed, asked))
        if asked.runs > 1:
            scores.append(score := consistency.score(runs))
            if not failed and score < consistency.SAME_STRUCTURE:
                findings.append(consistency.finding(test, score, asked.runs))
    summary = f"{counted(len(tried), 'test')} run"
    if scores:
        summary += f" {asked.runs} times, consistency {min(scores):.2f}"
    return StageResult(
        "tests",
        summary if tried or findings else "",
        tuple(findings),
        tuple(dict.fromkeys(not_run)),
        missed=bool(not_run),
        runs=tuple(map(_outcome, zip(*tried, strict=True))),
        consistency=min(scores, default=None),
        programs={name: programs.identity(name) for name in _programs_called(skill, tests)},
    )


def execute(skill: Skill, sandbox: Sandbox, command: str, seconds: float) -> Execution:
    """The output is as a person would read it, without colours or carriage returns."""
    execution = sandbox.run(skill.files, in_the_copy(command, skill.folder), seconds)
    return replace(execution, output=_COLOUR.sub("", execution.output).replace("\r\n", "\n"))


def quoted(text: str, limit: int = 120) -> str:
    return f"`{excerpt(redact(text[:4000]), limit)}`"


def last_words(execution: Execution) -> str:
    """The end of the output, where a program says what went wrong."""
    tail = excerpt(redact(execution.output[-4000:]), 4000)
    return (
        f"It printed: `{'…' * (len(tail) > 240)}{tail[-240:]}`" if tail else "It printed nothing."
    )


def _failure(skill: Skill, test: Declared, execution: Execution) -> _Failure | None:
    if execution.stopped:
        fault = _CAPS.get(execution.stopped, f"did not end within {test.seconds:g} s")
    elif execution.status:
        fault = f"ended with status {execution.status}"
    elif absent := [text for text in test.expected if text not in execution.output]:
        fault = f"did not print {quoted(absent[0])}"
    else:
        return None
    return _Failure(fault, cause_of(skill, test.command, execution), execution)


def _out_of_sight(cause: Cause, programs: Programs) -> str:
    if cause.kind == "program" and programs.installed(cause.subject):
        return f"`{cause.subject}` is installed, but not in the sandbox; see `sandbox_paths`"
    return ""


def _outcome(failures: Sequence[_Failure | None]) -> Outcome:
    if not any(failures):
        return "passed"
    return "lacking" if all(f.cause.is_outside for f in failures if f) else "failed"


def _finding(test: Declared, failed: Sequence[_Failure], asked: Stages) -> Finding:
    fault, cause, execution = failed[0]
    often = f" in {len(failed)} of {asked.runs} runs" if asked.runs > 1 else ""
    finding = Finding(
        rule="test",
        line=test.line,
        message=f"The test {quoted(test.command)} {fault}{often}. {last_words(execution)}",
        fix=redact(cause.fix),
        subject=excerpt(redact("\n".join([test.command, *test.expected])), 2000),
        blocking=asked.strict and len(failed) == asked.runs,
    )
    if cause.kind == "file":
        return replace(finding, rule="missing-file", subject=cause.subject)
    return finding


def _malformed(test: Declared) -> Finding:
    return Finding(
        rule="test",
        line=test.line,
        message=f"The test cannot be run: {test.problem}",
        fix="Write `verification: {test_command: sh scripts/test.sh, expected_output_contains: "
        "ok, timeout_seconds: 10}`, or a list of those.",
        subject=test.problem,
    )


def _programs_called(skill: Skill, tests: Sequence[Declared]) -> list[str]:
    scripts = [text for path, text in skill.bundled_texts() if path.endswith((".sh", ".bash"))]
    scripts += [test.command for test in tests]
    names = {command.program for text in scripts for command in parse_shell(text).commands}
    names |= {command.program for command in commands_of(skill)}
    return sorted(name for name in names if re.fullmatch(r"[\w.+-]{1,40}", name))
