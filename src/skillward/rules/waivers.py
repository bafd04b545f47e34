"""Findings that a person has decided to live with."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from skillward.profile import section
from skillward.rules.context import Subject
from skillward.rules.finding import Finding
from skillward.store.verdicts import Verdicts
from skillward.workspace import Workspace


@dataclass(frozen=True)
class Waiver:
    rule: str
    match: str = ""
    """If given, only findings whose message or file contains this are waived."""
    reason: str = ""

    @property
    def key(self) -> str:
        """What an approval covers. Rewording the reason needs none; widening the waiver does."""
        return f"{self.rule} {self.match}".strip()

    def covers(self, finding: Finding) -> bool:
        unloadable = finding.rule == "frontmatter" and finding.blocking
        matches = self.match in finding.message or self.match in finding.file
        return finding.rule == self.rule and matches and not unloadable


def declared_waivers(fields: Mapping[str, Any]) -> list[Waiver]:
    """Those under `metadata.skillward.waive`. One without a reason is not a waiver."""
    written = section(fields, "metadata", "skillward").get("waive")
    if not written:
        return []
    entries = map(section, written if isinstance(written, list) else [written])
    waivers = (
        Waiver(*(str(entry.get(key) or "").strip() for key in ("rule", "match", "reason")))
        for entry in entries
    )
    return [waiver for waiver in waivers if waiver.rule and waiver.reason]


class Waivers:
    """Those of a library, at one moment."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def of(self, skill: Subject, doubted: Collection[str] = ()) -> list[Waiver]:
        """From the settings, the store and the skill, less those unapproved or `doubted`."""
        workspace = self._workspace
        target = workspace.profile.key(skill.path)
        entries = (entry.rpartition(":") for entry in workspace.settings.waive)
        waivers = [
            Waiver(rule.strip())
            for name, _, rule in entries
            if fnmatchcase(skill.name, name or "*")
        ]
        waivers += [Waiver(*row) for row in self._stored.get(target, ())]
        if declared := declared_waivers(skill.fields):
            void = {*doubted, *Verdicts(workspace.records).unapproved_waivers(target)}
            waivers += [waiver for waiver in declared if waiver.key not in void]
        return waivers

    @cached_property
    def _stored(self) -> dict[str, list[tuple[str, str, str]]]:
        return Verdicts(self._workspace.records).waivers()


def split_waived(
    findings: Iterable[Finding], waivers: Collection[Waiver]
) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
    """The findings that count, and those that are waived."""
    counted: list[Finding] = []
    waived: list[Finding] = []
    for finding in findings:
        (waived if any(waiver.covers(finding) for waiver in waivers) else counted).append(finding)
    return tuple(counted), tuple(waived)
