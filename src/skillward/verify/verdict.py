"""The outcome of verifying one skill."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skillward.checks import STATIC_RULES
from skillward.checks.finding import Finding

Status = Literal["unverified", "verified", "degraded", "failed"]


@dataclass(frozen=True)
class Verdict:
    skill: str
    folder: Path
    findings: tuple[Finding, ...]
    """Those that count."""
    waived: tuple[Finding, ...] = ()
    not_run: tuple[str, ...] = ()
    """Each check or stage that could have run and did not, with the reason."""

    @property
    def issues(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocking]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.blocking]

    @property
    def status(self) -> Status:
        return "failed" if self.issues else "degraded" if self.findings else "verified"

    @property
    def success(self) -> bool:
        return self.status != "failed"

    def to_json(self) -> dict[str, object]:
        return {
            "skill": self.skill,
            "path": str(self.folder),
            "success": self.success,
            "status": self.status,
            "passed": len(set(STATIC_RULES) - {finding.rule for finding in self.findings}),
            "failed": len({finding.rule for finding in self.issues}),
            "issues": [finding.to_json() for finding in self.issues],
            "warnings": [finding.to_json() for finding in self.warnings],
            "waived": [finding.to_json() for finding in self.waived],
            "not_run": list(self.not_run),
        }
