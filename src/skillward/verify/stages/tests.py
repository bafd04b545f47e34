"""Runs a skill's declared tests in the sandbox."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from skillward.rules.context import Occasion
from skillward.rules.test import Cause, FailedRun, Trial, quoted
from skillward.services.programs import Programs
from skillward.services.sandbox import Execution, Sandbox
from skillward.skills.commands import commands_of
from skillward.skills.shell import parse_shell
from skillward.skills.skill import Skill
from skillward.store.verdicts import TestOutcome
from skillward.text.display import counted
from skillward.verify.stages import StageResult, Stages, agreement
from skillward.verify.stages.causes import cause_of
from skillward.verify.stages.declared import Declared, declared_tests
from skillward.verify.stages.paths import in_the_copy

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_CAPS = {"memory": "used more than `sandbox_memory_mb`", "output": "printed more than 1 MB"}


def run_tests(
    skill: Skill, sandbox: Sandbox, asked: Stages, programs: Programs
) -> tuple[StageResult, Occasion]:
    declared = declared_tests(skill)
    tests = [test for test in declared if not test.problem]
    trials = [Trial(test.line, problem=test.problem) for test in declared if test.problem]
    not_run, tried = [], []
    for test in tests:
        runs = [execute(skill, sandbox, test.command, test.seconds) for _ in range(asked.runs)]
        failures = [_failure(skill, test, execution) for execution in runs]
        failed = list(filter(None, failures))
        if failed and (unseen := _out_of_sight(failed[0].cause, programs)):
            not_run.append(unseen)
            continue
        tried.append(failures)
        score = agreement.score(runs) if asked.runs > 1 else None
        trials.append(Trial(test.line, test.command, test.expected, asked.runs, failed, score))
    worst = min((t.consistency for t in trials if t.consistency is not None), default=None)
    summary = f"{counted(len(tried), 'test')} run"
    if worst is not None:
        summary += f" {asked.runs} times, consistency {worst:.2f}"
    result = StageResult(
        "tests",
        summary if trials else "",
        not_run=tuple(dict.fromkeys(not_run)),
        missed=bool(not_run),
        runs=tuple(map(_outcome, zip(*tried, strict=True))),
        consistency=worst,
        programs={name: programs.identity(name) for name in _programs_called(skill, tests)},
    )
    return result, Occasion(trials=trials, strict=asked.strict)


def execute(skill: Skill, sandbox: Sandbox, command: str, seconds: float) -> Execution:
    """The output is as a person would read it, without colours or carriage returns."""
    execution = sandbox.run(skill.files, in_the_copy(command, skill.folder), seconds)
    return replace(execution, output=_COLOUR.sub("", execution.output).replace("\r\n", "\n"))


def _failure(skill: Skill, test: Declared, execution: Execution) -> FailedRun | None:
    if execution.stopped:
        fault = _CAPS.get(execution.stopped, f"did not end within {test.seconds:g} s")
    elif execution.status:
        fault = f"ended with status {execution.status}"
    elif absent := [text for text in test.expected if text not in execution.output]:
        fault = f"did not print {quoted(absent[0])}"
    else:
        return None
    return FailedRun(fault, cause_of(skill, test.command, execution), execution)


def _out_of_sight(cause: Cause, programs: Programs) -> str:
    if cause.kind == "program" and programs.installed(cause.subject):
        return f"`{cause.subject}` is installed, but not in the sandbox; see `sandbox_paths`"
    return ""


def _outcome(failures: Sequence[FailedRun | None]) -> TestOutcome:
    if not any(failures):
        return "passed"
    return "lacking" if all(f.cause.is_outside for f in failures if f) else "failed"


def _programs_called(skill: Skill, tests: Sequence[Declared]) -> list[str]:
    scripts = [text for path, text in skill.bundled_texts() if path.endswith((".sh", ".bash"))]
    scripts += [test.command for test in tests]
    names = {command.program for text in scripts for command in parse_shell(text).commands}
    names |= {command.program for command in commands_of(skill)}
    return sorted(name for name in names if re.fullmatch(r"[\w.+-]{1,40}", name))
