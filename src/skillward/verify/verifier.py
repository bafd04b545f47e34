"""Runs the static checks, reusing a verdict for as long as all that it rested on stands."""

from __future__ import annotations

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillward import checks
from skillward.checks.finding import Finding, Repair
from skillward.library import Library
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE, tree_digest
from skillward.store.database import StoreError
from skillward.text import excerpt
from skillward.verify.facts import Fact, Subject, Witness, World
from skillward.verify.twins import Twins
from skillward.verify.verdict import Verdict
from skillward.verify.waivers import split_waived, waivers_in_force

if TYPE_CHECKING:
    from skillward.skills.skill import Skill


@dataclass(frozen=True)
class Examination:
    """What the rules found, before waivers, and what they asked on the way."""

    findings: Sequence[Finding]
    facts: Sequence[Fact]
    not_run: tuple[str, ...] = ()


class Verifier:
    """Keep one for as long as the library: it holds the index of descriptions."""

    def __init__(self, library: Library, *, wait_for_probes: bool = True) -> None:
        self.library = library
        self._twins = Twins(library)
        self._wait_for_probes = wait_for_probes

    def world(self) -> World:
        return World(self.library, self._twins, wait_for_probes=self._wait_for_probes)

    def examine(
        self,
        skill: Skill,
        world: World | None = None,
        *,
        from_review: bool | None = None,
        removed: Collection[str] = (),
    ) -> Examination:
        """Run every rule on a skill, which need not be on disk. Nothing is recorded."""
        subject = Subject(str(skill.folder), skill.name, skill.description, from_review, removed)
        witness = Witness(world or self.world(), subject)
        findings: list[Finding] = []
        not_run = []
        for rule in ("frontmatter",) if skill.unreadable else checks.STATIC_RULES:
            try:
                findings += checks.rule_module(rule).check(skill, witness)
            except Exception as error:  # one odd skill must not cost the verdicts on all the rest
                not_run.append(f"{rule}: internal error: {excerpt(repr(error))}")
        findings.sort(key=lambda f: (f.file != SKILL_FILE, f.file, f.line))
        return Examination(findings, witness.facts, tuple(not_run))

    def verdict(
        self, skill: Skill, examination: Examination, doubted: Collection[str] = ()
    ) -> Verdict:
        """Apply the waivers, except those whose keys are `doubted`."""
        return self._waived(skill.name, skill.folder, skill.frontmatter.data, examination, doubted)

    def verify(self, entries: Iterable[Entry], model: str | None = None) -> list[Verdict]:
        """Judge these skills as they are on disk, and record the verdicts."""
        world, verdicts, rows = self.world(), [], []
        for entry in entries:
            digest, examination = self._current(entry, world)
            verdict = self._waived(entry.name, entry.folder, entry.fields, examination, ())
            verdicts.append(verdict)
            rows.append(self._row(verdict, examination, digest, entry.stamp, model))
        self._save(rows)
        return verdicts

    def record(
        self, verdict: Verdict, examination: Examination, digest: str, model: str | None
    ) -> None:
        """Keep the verdict on a write, which was examined before it was made."""
        self._save([self._row(verdict, examination, digest, 0, model)])

    def _current(self, entry: Entry, world: World) -> tuple[str, Examination]:
        row = self.library.records.row(
            "SELECT digest, stamp, facts, findings FROM verdicts WHERE target = ? AND rules = ?",
            self.library.profile.key(entry.path),
            _rules_version(),
        )
        skill = None
        if row and row["stamp"] == entry.stamp:
            digest = row["digest"]
        else:
            skill = self.library.catalog.load(entry)
            digest = tree_digest(skill.files)
        if row and row["digest"] == digest:
            known = _examination(row)
            witness = Witness(world, Subject(entry.path, entry.name, entry.description))
            if not witness.changed(known.facts):
                return digest, known
        return digest, self.examine(skill or entry.load(), world)

    def _waived(
        self,
        name: str,
        folder: Path,
        fields: Mapping[str, Any],
        examination: Examination,
        doubted: Collection[str],
    ) -> Verdict:
        target = self.library.profile.key(folder)
        waivers = waivers_in_force(self.library, name, target, fields, doubted)
        counted, waived = split_waived(examination.findings, waivers)
        return Verdict(name, folder, counted, waived, examination.not_run)

    def _row(
        self, verdict: Verdict, examination: Examination, digest: str, stamp: int, model: str | None
    ) -> tuple[object, ...]:
        return (
            self.library.profile.key(verdict.folder),
            digest,
            stamp,
            "" if examination.not_run else _rules_version(),
            json.dumps(examination.facts),
            json.dumps([asdict(finding) for finding in examination.findings]),
            verdict.status,
            json.dumps([f"{finding.rule}: {finding.message}" for finding in verdict.warnings]),
            verdict.success,
            not verdict.success,
            time.time(),
            model,
        )

    def _save(self, rows: Sequence[tuple[object, ...]]) -> None:
        try:
            self.library.records.run_many(_SAVE, rows)
        except StoreError as error:  # the verdicts hold whether or not they can be kept
            self.library.report(str(error))


_SAVE = """
INSERT INTO verdicts (
    target, digest, stamp, rules, facts, findings, status, warnings,
    passed, failed, verified_at, model
) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (target) DO UPDATE SET
    digest = excluded.digest, stamp = excluded.stamp, rules = excluded.rules,
    facts = excluded.facts, findings = excluded.findings, status = excluded.status,
    warnings = excluded.warnings, verified_at = excluded.verified_at,
    passed = passed + excluded.passed, failed = failed + excluded.failed,
    model = coalesce(excluded.model, iif(digest = excluded.digest, model, NULL))
"""


def _examination(row: sqlite3.Row) -> Examination:
    findings = [
        Finding(**{**fields, "repair": fields["repair"] and Repair(**fields["repair"])})
        for fields in json.loads(row["findings"])
    ]
    return Examination(findings, [(q, tuple(args), a) for q, args, a in json.loads(row["facts"])])


@cache
def _rules_version() -> str:
    """Changes with the code of the rules, which an install from git updates between releases."""
    package = Path(checks.__file__).parent.parent
    sources = sorted(p for part in ("checks", "skills") for p in (package / part).rglob("*.py"))
    stamps = [(status.st_size, status.st_mtime_ns) for status in map(os.stat, sources)]
    return f"{zlib.crc32(repr(stamps).encode()):08x}"
