"""The later stages, for a write that has not been made yet."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from skillward.checks.finding import Finding
from skillward.verify.facts import World
from skillward.verify.stages import StageResult, Stages
from skillward.verify.verdict import Examination

if TYPE_CHECKING:
    from skillward.skills.skill import Skill


def examine_further(
    world: World, before: Skill | None, after: Skill, examination: Examination, model: str | None
) -> tuple[Examination, list[Finding]]:
    """Add the stages that the settings allow. Also gives the findings that `before` had too."""
    asked = Stages.for_agent(world.library.settings)
    if not asked:
        return examination, []
    from skillward.verify.stages.runner import Runner

    # A new skill is built in steps, and is judged whole by the write that completes it.
    if str(after.folder) in world.library.unfinished():
        before = None
    if before is None:
        named = {finding.subject for finding in examination.findings}
        scripts = [f for f in _awaited(after) if asked.tests and f.subject not in named]
        static = [*examination.findings, *scripts]
        if any(finding.rule == "missing-file" and finding.blocking for finding in static):
            waiting = StageResult("tests", not_run=("files are still to come",))
            return replace(examination, findings=static, results=(waiting,), asked=asked), []
    results = Runner(world, after, examination.findings, model).run(asked)
    found = [finding for result in results for finding in result.findings]
    inherited = _inherited(world, before, after, found) if before and found else []
    return replace(examination, results=results, asked=asked), inherited


def _awaited(skill: Skill) -> list[Finding]:
    from skillward.verify.stages.declared import declared_tests, missing_script

    return [
        Finding(
            rule="missing-file",
            line=test.line,
            message=f"The test runs `{script}`, which is not in the skill.",
            fix=f"Write `{script}`, or change `test_command`.",
            subject=script,
            blocking=True,
        )
        for test in declared_tests(skill)
        if (script := missing_script(skill, test))
    ]


def _inherited(world: World, before: Skill, after: Skill, found: list[Finding]) -> list[Finding]:
    from skillward.verify.stages.runner import Runner

    rules = {finding.rule for finding in found}
    again = Stages(tests="test" in rules, examples="example" in rules)
    old = {f.identity for result in Runner(world, before, ()).run(again) for f in result.findings}
    old_lines, lines = set(before.text.split("\n")), after.text.split("\n")
    return [
        finding
        for finding in found
        if finding.identity in old
        or (finding.rule == "review" and lines[finding.line - 1] in old_lines)
    ]
