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

from skillward.checks.finding import Finding
from skillward.services.programs import Programs
from skillward.services.sandbox import Execution, Sandbox, SandboxError
from skillward.skills.commands import commands_of
from skillward.skills.secrets import redact
from skillward.skills.shell import parse_shell
from skillward.skills.skill import Skill
from skillward.text import counted, excerpt
from skillward.verify.runs import Outcome
from skillward.verify.stages import StageResult, Stages, consistency
from skillward.verify.stages.declared import Declared, declared_tests

_NOT_FOUND = re.compile(r"([\w.+-]+)['’]?: (?:(?:command )?not found|No such file or directory)")
_CAPS = {"memory": "used too much memory", "output": "printed too much"}


def run_tests(skill: Skill, sandbox: Sandbox, asked: Stages, programs: Programs) -> StageResult:
    declared = declared_tests(skill)
    tests = [test for test in declared if not test.problem]
    rounds = [[_run(skill, test, sandbox, programs) for test in tests] for _ in range(asked.runs)]
    findings = [_malformed(test) for test in declared if test.problem]
    scores = []
    for test, executions in zip(tests, zip(*rounds, strict=True), strict=True):
        if failed := [execution for execution in executions if _fault(test, execution)]:
            findings.append(_failure(test, failed, asked))
        if asked.runs > 1:
            scores.append(score := consistency.score(executions))
            if not failed and score < consistency.SAME_STRUCTURE:
                findings.append(consistency.finding(test, score, asked.runs))
    outcomes = tuple(_outcome(tests, executions) for executions in rounds if tests)
    summary = f"{counted(len(tests), 'test')} run"
    if scores:
        summary += f" {asked.runs} times, consistency {min(scores):.2f}"
    return StageResult(
        "tests",
        summary,
        tuple(findings),
        runs=outcomes,
        consistency=min(scores, default=None),
        programs={name: programs.identity(name) for name in _programs_called(skill, tests)},
    )


def quoted(text: str, limit: int = 120) -> str:
    return f"`{excerpt(redact(text[:4000]), limit)}`"


def last_words(execution: Execution) -> str:
    """The end of the output, where a program says what went wrong."""
    tail = excerpt(redact(execution.output[-4000:]), 4000)
    return (
        f"It printed: `{'…' * (len(tail) > 240)}{tail[-240:]}`" if tail else "It printed nothing."
    )


def _run(skill: Skill, test: Declared, sandbox: Sandbox, programs: Programs) -> Execution:
    execution = sandbox.run(skill.files, test.command, test.seconds)
    if (program := _lacked(execution)) and programs.installed(program):
        raise SandboxError(f"`{program}` is installed, but not in the sandbox; see `sandbox_paths`")
    return execution


def _lacked(execution: Execution) -> str | None:
    """The program that the shell did not find. It says the same of a script that is missing."""
    found = _NOT_FOUND.search(execution.output[-2000:]) if execution.status == 127 else None
    return found[1] if found and f"/{found[1]}" not in found.string else None


def _fault(test: Declared, execution: Execution) -> str:
    if execution.stopped:
        return _CAPS.get(execution.stopped, f"did not end within {test.seconds:g} s")
    if execution.status:
        return f"ended with status {execution.status}"
    output = execution.output.replace("\r\n", "\n")
    absent = [text for text in test.expected if text not in output]
    return f"did not print {quoted(absent[0])}" if absent else ""


def _outcome(tests: Sequence[Declared], executions: Sequence[Execution]) -> Outcome:
    failed = [done for test, done in zip(tests, executions, strict=True) if _fault(test, done)]
    if not failed:
        return "passed"
    return "lacking" if all(_lacked(execution) for execution in failed) else "failed"


def _failure(test: Declared, failed: Sequence[Execution], asked: Stages) -> Finding:
    often = f" in {len(failed)} of {asked.runs} runs" if asked.runs > 1 else ""
    fault = _fault(test, failed[0])
    return Finding(
        rule="test",
        line=test.line,
        message=f"The test {quoted(test.command)} {fault}{often}. {last_words(failed[0])}",
        fix="Mend the skill, or the test if it is wrong. A test runs in a copy of the skill's "
        "folder, with no network and an empty home folder.",
        subject=excerpt(redact("\n".join([test.command, *test.expected])), 2000),
        blocking=asked.strict and len(failed) == asked.runs,
    )


def _malformed(test: Declared) -> Finding:
    return Finding(
        rule="test",
        line=test.line,
        message=f"The test cannot be run: {test.problem}{'.' * (test.problem[-1] != '?')}",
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
