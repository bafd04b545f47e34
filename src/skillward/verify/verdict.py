"""The outcome of verifying one skill."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillward.rules import rules_of
from skillward.rules.finding import Finding
from skillward.store.verdicts import Status
from skillward.verify.stages import STATIC_ONLY, StageResult, Stages

Fact = tuple[str, tuple[str, ...], str]
"""A method of `Context`, its arguments, and its answer in short."""


@dataclass(frozen=True)
class Examination:
    """What the rules found, before waivers, and what they asked on the way."""

    findings: Sequence[Finding]
    facts: Sequence[Fact]
    not_run: tuple[str, ...] = ()
    results: tuple[StageResult, ...] = ()
    """Of the later stages. Their findings are not among `findings`."""
    asked: Stages = STATIC_ONLY


@dataclass(frozen=True)
class Verdict:
    skill: str
    folder: Path
    findings: tuple[Finding, ...]
    """The errors and warnings that count."""
    waived: tuple[Finding, ...] = ()
    not_run: tuple[str, ...] = ()
    """Each check or stage that could have run and did not, with the reason."""
    results: tuple[StageResult, ...] = ()
    """Of the later stages that did run."""
    earlier: tuple[Finding, ...] = ()
    """What stages that did not run now once found in this content. The record keeps them."""
    repeated: bool = False
    incomplete: bool = False
    """Whether a stage that was asked for could not run, which is never a pass."""
    notes: tuple[Finding, ...] = ()

    @property
    def issues(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocking]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.blocking]

    @property
    def status(self) -> Status:
        return "unverified" if self.incomplete and not self.findings else _status_of(self.findings)

    @property
    def recorded_status(self) -> Status:
        """With what earlier stages found in the same content."""
        return _status_of([*self.findings, *self.earlier]) if self.earlier else self.status

    @property
    def success(self) -> bool:
        return self.status != "failed"

    def only(self, rules: Collection[str]) -> Verdict:
        """As it would be if there were no other rules."""
        findings, notes, waived = (
            tuple(finding for finding in some if finding.rule in rules)
            for some in (self.findings, self.notes, self.waived)
        )
        return replace(self, findings=findings, notes=notes, waived=waived)

    def with_findings(self, counted: Sequence[Finding], waived: Sequence[Finding]) -> Verdict:
        """With these too, each in the place of the same finding if it has that already."""
        again = {finding.identity for finding in counted}
        every = [*(f for f in self.findings + self.notes if f.identity not in again), *counted]
        return replace(
            self,
            findings=tuple(finding for finding in every if finding.level != "note"),
            notes=tuple(finding for finding in every if finding.level == "note"),
            waived=(*self.waived, *waived),
        )

    def to_json(self) -> dict[str, object]:
        checked = set(rules_of("skill")) - {"failing-command"}  # which needs uses to judge by
        clean_stages = sum(not result.findings for result in self.results)
        data: dict[str, object] = {
            "skill": self.skill,
            "path": str(self.folder),
            "success": self.success,
            "status": self.status,
            "passed": len(checked - {finding.rule for finding in self.findings}) + clean_stages,
            "failed": len({finding.rule for finding in self.issues}),
            "issues": [finding.to_json() for finding in self.issues],
            "warnings": [finding.to_json() for finding in self.warnings],
            "notes": [finding.to_json() for finding in self.notes],
            "waived": [finding.to_json() for finding in self.waived],
            "not_run": list(self.not_run),
        }
        if self.results:
            data["stages"] = [result.to_json() for result in self.results]
        if self.repeated:
            scores = (result.consistency for result in self.results if result.stage == "tests")
            data["consistency_score"] = next(scores, None)
        return data


def _status_of(findings: Sequence[Finding]) -> Status:
    if any(finding.blocking for finding in findings):
        return "failed"
    return "degraded" if findings else "verified"
