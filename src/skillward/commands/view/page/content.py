"""What the report says of each skill, each change and each group of duplicates."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from skillward.commands.verify.findings import in_context
from skillward.curation.concerns import Survey, Surveyed
from skillward.errors import SkillwardError
from skillward.history.change import Change
from skillward.library import Library
from skillward.proof.records import Proof
from skillward.rules.finding import Finding
from skillward.rules.waivers import Waiver
from skillward.skills.catalog import Entry
from skillward.text.display import counted, excerpt
from skillward.text.secrets import redact

_FINDINGS_SHOWN = 20


@dataclass(frozen=True)
class SkillRow:
    anchor: str
    skill: Surveyed
    findings: list[tuple[Finding, list[tuple[int, str]], str]]
    """Each with the lines around it, and the command that waives it."""
    waivers: list[Waiver]
    proof: Proof | None

    @property
    def rules(self) -> list[str]:
        return sorted({finding.rule for finding in self.skill.findings})


@dataclass(frozen=True)
class ChangeRow:
    change: Change
    diff: str
    effect: str
    """What its undo does, or why there is none."""
    command: str


@dataclass(frozen=True)
class DuplicateRow:
    members: list[Entry]
    similarity: float
    survivor: Entry | None
    """None where fewer than two of them may be merged."""
    command: str


def skill_rows(library: Library, survey: Survey) -> list[SkillRow]:
    """A skill's address is its name, so that it is the same in the next report."""
    rows, seen = [], Counter[str]()
    for skill in survey.skills:
        entry, slug = skill.entry, re.sub(r"[^\w-]+", "-", skill.entry.name[:64])
        seen[slug] += 1
        shown = in_context(skill.findings[:_FINDINGS_SHOWN], entry.folder, around=2)
        rows.append(
            SkillRow(
                f"skill-{slug}" + f".{seen[slug]}" * (seen[slug] > 1),
                skill,
                [(finding, lines, _waiving(survey, entry, finding)) for finding, lines in shown],
                library.waivers(entry) if skill.verdict.waived else [],
                library.proof(entry),
            )
        )
    return rows


def change_rows(library: Library, survey: Survey) -> list[ChangeRow]:
    rows = []
    for change, undo in zip(survey.changes, library.undo_plans(survey.changes), strict=True):
        try:
            diff = library.span(change).diff
        except SkillwardError as error:
            diff = f"The diff could not be read. {error}"
        if isinstance(undo, str) or not undo.edits:
            why = undo if isinstance(undo, str) else " ".join(undo.missing)
            rows.append(ChangeRow(change, diff, why or "It is no longer in effect.", ""))
            continue
        names = [edit.target.path.name for edit in undo.edits]
        effect = f"Undo this {change.action} of {names[0]}:"
        if len(names) > 1:
            listed = f"{counted(len(names), 'item')} ({excerpt(', '.join(names), 300)})"
            effect = f"Undo the whole {change.action}, which changes {listed}:"
        rows.append(ChangeRow(change, diff, effect, survey.command("undo", change.id)))
    return rows


def duplicate_rows(library: Library, survey: Survey) -> list[DuplicateRow]:
    """The most used skill of a group survives."""
    uses, rows = {s.entry.path: s.tally.execution_count for s in survey.skills}, []
    for cluster in library.duplicates():
        members = sorted(cluster.members, key=lambda entry: -uses.get(entry.path, 0))
        free = [entry for entry in members if not survey.origins.why_untouchable(entry)]
        names = [*map(survey.spelled, free)]
        command = survey.command("merge", *names, "--into", *names[:1], "--dry-run")
        rows.append(
            DuplicateRow(members, cluster.similarity, free[0] if free[1:] else None, command)
        )
    return rows


def _waiving(survey: Survey, entry: Entry, finding: Finding) -> str:
    """Of this finding alone, where its message names the value that it is about."""
    if not Waiver(finding.rule).covers(finding):
        return ""
    is_named = finding.subject in redact(finding.message) and finding.subject.isprintable()
    match = [f"--match={finding.subject}"] * is_named
    return survey.command(
        "waive", survey.spelled(entry), finding.rule, *match, "--reason", "intended"
    )
