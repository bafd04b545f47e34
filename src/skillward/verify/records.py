"""What is on record about each skill: its last verdict, its test runs, and a summary of them."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from skillward.cache import stamp
from skillward.rules.context import Environment, Examination, Fact, Subject
from skillward.rules.finding import Finding
from skillward.rules.stage import StageResult
from skillward.services.git import is_watched
from skillward.skills.catalog import Entry
from skillward.skills.files import list_files, tree_digest
from skillward.skills.roots import is_within
from skillward.store.database import StoreError
from skillward.store.verdicts import Status, TestRun, VerdictRow, Verdicts
from skillward.text.display import timestamp
from skillward.verify.verdict import Verdict
from skillward.workspace import Workspace

_FINDINGS = msgspec.json.Decoder(tuple[Finding, ...])
_FACTS = msgspec.json.Decoder(tuple[Fact, ...])
_RESULT = msgspec.json.Decoder(StageResult)
_RESULTS = {"verified": "pass", "degraded": "pass", "failed": "fail"}


class Judged(NamedTuple):
    """A verdict to save, with what it rests on. The schema says what that is."""

    verdict: Verdict
    examination: Examination
    digest: str
    stamp: int = 0
    peers: str = ""
    saved: Saved | None = None
    """The last verdict on the same content."""

    @property
    def is_on_record(self) -> bool:
        """Whether the store holds this very verdict already, which is quicker to confirm."""
        if not self.saved or self.examination is not self.saved.examination:
            return False
        row, verdict = self.saved.row, self.verdict
        now = (self.stamp, self.peers, verdict.recorded_status, _warnings(verdict))
        return now == (row.stamp, row.peers, row.status, row.warnings)


class Saved(NamedTuple):
    """The last verdict on a skill."""

    row: VerdictRow
    examination: Examination
    results: Sequence[StageResult]

    @property
    def same_rules(self) -> bool:
        return self.row.rules == _rules_version()

    def changed(self, skill: Subject, environment: Environment) -> list[Fact]:
        """The facts under it that no longer hold."""
        return environment.changed(skill, self.examination.facts, self.row.peers)

    def holds(self, digest: str, skill: Subject, environment: Environment) -> bool:
        """Whether the rules would find just the same in the content with this digest."""
        is_same = self.row.digest == digest and self.same_rules
        return is_same and not self.changed(skill, environment)


@dataclass(frozen=True)
class Record:
    """The status, result and warnings belong to one content: after an edit they are gone."""

    verification_status: Status = "unverified"
    verifications_passed: int = 0
    verifications_failed: int = 0
    last_verified_at: str | None = None
    last_verification_result: str | None = None
    verification_warnings: tuple[str, ...] = ()
    verified_content_hash: str | None = None
    model_created_by: str | None = None
    """The model that wrote the skill."""
    model_version: str | None = None
    """The model that wrote its current version."""
    last_verified_with_model: str | None = None
    consistency_score: float | None = None
    consistency_last_checked: str | None = None


def saved_verdicts(workspace: Workspace, folders: Iterable[str]) -> dict[str, Saved]:
    """By folder, for those that have one."""
    table, targets = Verdicts(workspace.records), {workspace.profile.key(f): f for f in folders}
    results: dict[str, list[StageResult]] = {}
    for target, result in table.stage_results([*targets]):
        results.setdefault(target, []).append(_RESULT.decode(result))
    return {
        targets[row.target]: Saved(
            row,
            Examination(_FINDINGS.decode(row.findings), _FACTS.decode(row.facts)),
            results.get(row.target, ()),
        )
        for row in table.of([*targets])
    }


def save(workspace: Workspace, judged: Sequence[Judged], model: str | None, began: float) -> None:
    """A verdict that was recorded since `began` is newer than these, and stays."""
    table = Verdicts(workspace.records)
    try:
        with table.store.transaction():
            newer, rows, confirmed = table.recorded_since(began), [], []
            for one in judged:
                target = workspace.profile.key(one.verdict.folder)
                if one.is_on_record:
                    confirmed.append(target)
                elif target not in newer or one.verdict.results:
                    rows.append(_row(target, one, model))
                for result in one.verdict.results:
                    table.save_stage_result(target, one.digest, result.stage, _encoded(result))
                    table.add_test_runs(target, one.digest, result.runs)
                    if result.consistency is not None:
                        table.save_consistency(target, one.digest, result.consistency, result.at)
            table.save(rows)
            table.confirm([target for target in confirmed if target not in newer], model)
    except StoreError as error:  # the verdicts hold whether or not they can be kept
        workspace.report(str(error))


def runs_of(workspace: Workspace, folder: Path | str) -> list[TestRun]:
    """The latest runs of a skill's tests, newest first."""
    return Verdicts(workspace.records).test_runs(workspace.profile.key(folder))


def record_of(workspace: Workspace, entry: Entry) -> Record:
    table, target = Verdicts(workspace.records), workspace.profile.key(entry.path)
    creator, writer = table.authors(target)
    if (row := table.find(target)) is None:
        return Record(model_created_by=creator, model_version=writer)
    current = row.stamp == entry.stamp or row.digest == tree_digest(list_files(entry.path))
    consistency = table.consistency(target, row.digest) if current else None
    return Record(
        verification_status=row.status if current else "unverified",
        verifications_passed=row.passed,
        verifications_failed=row.failed,
        last_verified_at=timestamp(row.verified_at),
        last_verification_result=_RESULTS.get(row.status) if current else None,
        verification_warnings=tuple(json.loads(row.warnings)) if current else (),
        verified_content_hash=row.digest,
        model_created_by=creator,
        model_version=writer,
        last_verified_with_model=row.model,
        consistency_score=consistency[0] if consistency else None,
        consistency_last_checked=timestamp(consistency[1]) if consistency else None,
    )


def update_hermes_usage(
    workspace: Workspace, entries: Iterable[Entry], *, erasing: bool = False
) -> None:
    """Copy the records of Hermes's own skills to where Hermes keeps its records. Best effort.

    Where git would see that file change, it is left alone, unless what it quotes must go.
    """
    root = workspace.hermes_root
    if root and (tops := workspace.hermes_own) and (erasing or not is_watched(root, ".usage.json")):
        own = (entry for entry in entries if any(is_within(entry.path, top) for top in tops))
        workspace.update_usage({entry.folder: asdict(record_of(workspace, entry)) for entry in own})


def _row(target: str, one: Judged, model: str | None) -> VerdictRow:
    verdict, examination = one.verdict, one.examination
    return VerdictRow(
        target=target,
        digest=one.digest,
        stamp=one.stamp,
        rules="" if examination.not_run else _rules_version(),
        peers=one.peers,
        facts=_encoded(examination.facts),
        findings=_encoded(examination.findings),
        status=verdict.recorded_status,
        warnings=_warnings(verdict),
        passed=verdict.success and not verdict.incomplete,
        failed=not verdict.success,
        verified_at=time.time(),
        model=model,
    )


def _warnings(verdict: Verdict) -> str:
    findings = (*verdict.findings, *verdict.earlier)
    return _encoded([f"{f.rule}: {f.message}" for f in findings if not f.blocking])


def _encoded(value: object) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # a file's name need not be UTF-8
        text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
        return text.encode(errors="replace").decode()


@cache
def _rules_version() -> str:
    """Changes with the rules' code and data, which an install from git updates between releases."""
    package = Path(__file__).parent.parent
    sources = sorted(
        f"{folder}/{name}"
        for part in ("rules", "skills", "text")
        for folder, _, names in os.walk(package / part)
        for name in names
        if not name.endswith(".pyc")
    )
    return f"{hash(tuple(map(stamp, sources))):x}"
