"""The later stages, for a write that has not been made yet."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from skillward.rules.finding import Finding
from skillward.verify.context import Environment
from skillward.verify.stages import StageResult, Stages
from skillward.verify.verdict import Examination

if TYPE_CHECKING:
    from skillward.skills.skill import Skill

_WAITING = (StageResult("tests", not_run=("files are still to come",)),)


def examine_further(
    environment: Environment,
    before: Skill | None,
    after: Skill,
    examination: Examination,
    model: str | None,
) -> tuple[Examination, list[Finding]]:
    """Add the stages that the settings allow. Also gives the findings that `before` had too."""
    asked = Stages.for_agent(environment.workspace.settings)
    if not asked:
        return examination, []
    from skillward.verify.stages.runner import StageRunner

    # A new skill is built in steps, and is judged whole by the write that completes it.
    if str(after.folder) in environment.workspace.unfinished():
        before = None
    if before is None and any(
        f.rule == "missing-file" and f.blocking for f in examination.findings
    ):
        return replace(examination, results=_WAITING, asked=asked), []
    results = StageRunner(environment, after, examination.findings, model).run(asked)
    found = [finding for result in results for finding in result.findings]
    lacking = [replace(f, level="error") for f in found if f.rule == "missing-file"]
    if before is None and lacking:
        findings = [*examination.findings, *lacking]
        return replace(examination, findings=findings, results=_WAITING, asked=asked), []
    inherited = _inherited(environment, before, after, found) if before and found else []
    return replace(examination, results=results, asked=asked), inherited


def _inherited(
    environment: Environment, before: Skill, after: Skill, found: list[Finding]
) -> list[Finding]:
    from skillward.verify.stages.runner import StageRunner

    rules = {finding.rule for finding in found}
    again = Stages(tests=bool(rules & {"test", "missing-file"}), examples="example" in rules)
    old = {
        f.identity
        for result in StageRunner(environment, before, ()).run(again)
        for f in result.findings
    }
    old_lines, lines = set(before.text.split("\n")), after.text.split("\n")
    return [
        finding
        for finding in found
        if finding.identity in old
        or (finding.rule == "review" and lines[finding.line - 1] in old_lines)
    ]
