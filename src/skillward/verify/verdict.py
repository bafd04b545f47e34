"""The outcome of verifying one skill."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillward.rules import rules_of
from skillward.rules.context import Examination, Subject
from skillward.rules.finding import Finding
from skillward.rules.stage import StageResult, declares_tests
from skillward.rules.waivers import Waiver, split_waived
from skillward.store.verdicts import Status

_COUNTED_RULES = frozenset(rules_of("skill")) - {"failing-command"}  # which needs uses to judge by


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
    """Whether the consistency of its tests was asked for."""
    incomplete: bool = False
    """Whether a stage that was asked for could not run, which is never a pass."""
    notes: tuple[Finding, ...] = ()

    @classmethod
    def of(
        cls,
        skill: Subject,
        found: Examination,
        waivers: Collection[Waiver],
        in_force: Sequence[Finding] = (),
        earlier: Sequence[Finding] = (),
    ) -> Verdict:
        """`in_force` are findings on record that count now. `earlier` ones are only mentioned."""
        earlier = split_waived(earlier, waivers)[0]
        earlier = tuple(f for f in earlier if f not in in_force and f.level != "note")
        not_run = [*found.not_run]
        not_run += [f"{result.stage}: {why}" for result in found.results for why in result.not_run]
        if all(r.stage != "tests" for r in found.results) and declares_tests(skill.fields):
            not_run.append("tests: not asked for (`skillward verify --run`, or `run_tests`)")
        shown = {finding.identity for finding in in_force}
        not_run += [
            f"{finding.rule}: still on record from an earlier run: {finding.message}"
            for finding in earlier
            if finding.identity not in shown
        ]
        counted, waived = split_waived([*found.with_stages, *in_force], waivers)
        return cls(
            skill.name,
            Path(skill.path),
            findings=tuple(finding for finding in counted if finding.level != "note"),
            notes=tuple(finding for finding in counted if finding.level == "note"),
            waived=waived,
            not_run=tuple(not_run),
            results=tuple(result for result in found.results if result.summary),
            earlier=earlier,
            incomplete=any(result.missed for result in found.results),
        )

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

    def joined(self, other: Verdict) -> Verdict:
        """With the findings of `other` too, each in the place of the same one if it has that."""
        again = {finding.identity for finding in other.findings + other.notes + other.waived}
        findings, notes, waived = (
            tuple(finding for finding in some if finding.identity not in again)
            for some in (self.findings, self.notes, self.waived)
        )
        return replace(
            self,
            findings=findings + other.findings,
            notes=notes + other.notes,
            waived=waived + other.waived,
        )

    def to_json(self) -> dict[str, object]:
        clean_stages = sum(not result.findings for result in self.results)
        data: dict[str, object] = {
            "skill": self.skill,
            "path": str(self.folder),
            "success": self.success,
            "status": self.status,
            "passed": len(_COUNTED_RULES - {f.rule for f in self.findings}) + clean_stages,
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
