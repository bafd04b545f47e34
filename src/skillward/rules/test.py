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

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.services.sandbox import Execution
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.secrets import masked_excerpt, redact


class Cause(NamedTuple):
    """Why a test failed, with its remedy."""

    kind: Literal["file", "program", "module", "network", "other"]
    subject: str
    fix: str

    @property
    def is_outside(self) -> bool:
        """Whether the sandbox lacks something, which says nothing against the skill."""
        return self.kind in ("program", "module", "network")


class FailedRun(NamedTuple):
    fault: str
    cause: Cause
    execution: Execution


class Trial(NamedTuple):
    """One declared test, and how its runs went."""

    line: int
    command: str = ""
    expected: Sequence[str] = ()
    runs: int = 0
    failed: Sequence[FailedRun] = ()
    consistency: float | None = None
    problem: str = ""
    """Why it cannot be run as it is written."""


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for trial in context.occasion.trials:
        if trial.problem:
            yield _malformed(trial)
        elif trial.failed:
            yield _failed(
                trial, certain=context.occasion.strict and len(trial.failed) == trial.runs
            )


def quoted(text: str, limit: int = 120) -> str:
    return f"`{masked_excerpt(text, limit)}`"


def last_words(execution: Execution) -> str:
    """The end of the output, where a program says what went wrong."""
    tail = excerpt(redact(execution.output[-4000:]), 4000)
    return (
        f"It printed: `{'…' * (len(tail) > 240)}{tail[-240:]}`" if tail else "It printed nothing."
    )


def _failed(trial: Trial, *, certain: bool) -> Finding:
    fault, cause, execution = trial.failed[0]
    often = f" in {len(trial.failed)} of {trial.runs} runs" if trial.runs > 1 else ""
    finding = Finding(
        rule="test",
        line=trial.line,
        message=f"The test {quoted(trial.command)} {fault}{often}. {last_words(execution)}",
        fix=redact(cause.fix),
        subject=excerpt(redact("\n".join([trial.command, *trial.expected])), 2000),
        level="error" if certain else "warning",
    )
    if cause.kind == "file":
        return replace(finding, rule="missing-file", subject=cause.subject)
    return finding


def _malformed(trial: Trial) -> Finding:
    return Finding(
        rule="test",
        line=trial.line,
        message=f"The test cannot be run: {trial.problem}",
        fix="Write `verification: {test_command: sh scripts/test.sh, expected_output_contains: "
        "ok, timeout_seconds: 10}`, or a list of those.",
        subject=trial.problem,
    )
