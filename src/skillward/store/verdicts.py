"""Verdicts, the results of later stages, and the runs of declared tests."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from skillward.store.table import IN_LIST, Table

Status = Literal["unverified", "verified", "degraded", "failed"]
TestOutcome = Literal["passed", "failed", "lacking"]
"""`lacking` is a failure for want of a program, a module or the network: no fault of the skill."""

_RUNS_KEPT = 200


class VerdictRow(NamedTuple):
    """The schema says what each column holds. When a row is saved, its counts are added."""

    target: str
    digest: str
    stamp: int
    rules: str
    peers: str
    facts: str
    findings: str
    status: Status
    warnings: str
    passed: int
    failed: int
    verified_at: float
    model: str | None
    renewed_at: float | None = None


class TestRun(NamedTuple):
    """All of a skill's declared tests, once."""

    at: float
    digest: str
    outcome: TestOutcome


class Verdicts(Table):
    def of(self, targets: Sequence[str]) -> list[VerdictRow]:
        return self.store.select(VerdictRow, f"verdicts WHERE target {IN_LIST}", targets)

    def find(self, target: str) -> VerdictRow | None:
        return self.store.first(VerdictRow, "verdicts WHERE target = ?", target)

    def recorded_since(self, moment: float) -> set[str]:
        since = "SELECT target FROM verdicts WHERE verified_at > ? AND verified_at <= ?"
        return set(self.store.column(since, moment, time.time()))

    def save(self, rows: Iterable[VerdictRow]) -> None:
        self.store.run_many(_SAVE, (row[:-1] for row in rows))

    def confirm(self, targets: Sequence[str], model: str | None) -> None:
        """These were verified again, with the same verdict."""
        self.store.run(_CONFIRM, time.time(), model, targets)

    def renew(self, targets: Sequence[str]) -> None:
        renewal = f"UPDATE verdicts SET renewed_at = ? WHERE target {IN_LIST}"
        self.store.run(renewal, time.time(), targets)

    def stage_results(self, targets: Sequence[str]) -> list[tuple[str, str]]:
        """Each target with a result, as JSON, that is about the content of its verdict."""
        joined = "SELECT target, result FROM stage_results JOIN verdicts USING (target, digest)"
        return [(t, r) for t, r in self.store.rows(f"{joined} WHERE target {IN_LIST}", targets)]

    def save_stage_result(self, target: str, digest: str, stage: str, result: str) -> None:
        self.store.insert("stage_results", target=target, digest=digest, stage=stage, result=result)

    def consistency(self, target: str, digest: str) -> tuple[float, float] | None:
        """The score of this content, and when it was taken."""
        query = "SELECT score, at FROM consistency WHERE target = ? AND digest = ?"
        return (row["score"], row["at"]) if (row := self.store.row(query, target, digest)) else None

    def save_consistency(self, target: str, digest: str, score: float, at: float) -> None:
        self.store.insert("consistency", target=target, digest=digest, score=score, at=at)

    def test_runs(self, target: str) -> list[TestRun]:
        """Newest first."""
        return self.store.select(TestRun, "test_runs WHERE target = ? ORDER BY id DESC", target)

    def add_test_runs(self, target: str, digest: str, outcomes: Iterable[TestOutcome]) -> None:
        for outcome in outcomes:
            self.store.insert("test_runs", TestRun(time.time(), digest, outcome), target=target)
        self.store.trim("test_runs", _RUNS_KEPT, target=target)

    def authors(self, target: str) -> tuple[str | None, str | None]:
        """The model that created the skill, and the one that wrote its current version."""
        ((creator, writer),) = self.store.rows(
            "SELECT (SELECT model FROM births WHERE target = ?1), "
            "(SELECT model FROM heads WHERE target = ?1)",
            target,
        )
        return creator, writer

    def created_by_review(self) -> list[str]:
        return self.store.column("SELECT target FROM births WHERE actor = 'review'")

    def archived_descriptions(self) -> dict[str, str]:
        """By the name of each skill that history holds as archived."""
        return self.store.pairs("SELECT name, description FROM heads WHERE archived")

    def waivers(self) -> dict[str, list[tuple[str, str, str]]]:
        """By target: the rule, the text to match and the reason of each that a person gave."""
        found: dict[str, list[tuple[str, str, str]]] = {}
        for row in self.store.rows("SELECT target, rule, matching, reason FROM waivers"):
            found.setdefault(row[0], []).append(row[1:])
        return found

    def waive(self, target: str, rule: str, matching: str, reason: str) -> None:
        self.store.insert("waivers", target=target, rule=rule, matching=matching, reason=reason)

    def unwaive(self, target: str, rule: str) -> bool:
        deletion = "DELETE FROM waivers WHERE target = ? AND rule = ? RETURNING rule"
        return bool(self.store.rows(deletion, target, rule))

    def unapproved_waivers(self, target: str) -> list[str]:
        return self.store.column("SELECT waiver FROM unapproved_waivers WHERE target = ?", target)


_SAVE = """
INSERT INTO verdicts (
    target, digest, stamp, rules, peers, facts, findings, status, warnings,
    passed, failed, verified_at, model
) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (target) DO UPDATE SET
    digest = excluded.digest, stamp = excluded.stamp, rules = excluded.rules,
    peers = excluded.peers, facts = excluded.facts, findings = excluded.findings,
    warnings = excluded.warnings, verified_at = excluded.verified_at,
    -- A stage that could not run this time takes nothing from what was verified before.
    status = iif(
        excluded.status = 'unverified' AND status = 'verified' AND digest = excluded.digest,
        status, excluded.status
    ),
    passed = passed + excluded.passed, failed = failed + excluded.failed,
    model = coalesce(excluded.model, iif(digest = excluded.digest, model, NULL))
"""
_CONFIRM = f"""
UPDATE verdicts SET
    verified_at = ?, model = coalesce(?, model),
    passed = passed + (status != 'failed'), failed = failed + (status = 'failed')
WHERE target {IN_LIST}
"""
