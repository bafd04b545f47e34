"""Keeps verdicts in the store, with all that they rested on, and reads them back."""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from skillward.rules.finding import Finding
from skillward.store.database import StoreError
from skillward.verify.runs import note_runs
from skillward.verify.stages import StageResult
from skillward.verify.verdict import Examination, Fact, Status, Verdict
from skillward.workspace import Workspace

_FINDINGS = msgspec.json.Decoder(tuple[Finding, ...])
_FACTS = msgspec.json.Decoder(tuple[Fact, ...])
_RESULT = msgspec.json.Decoder(StageResult)


class Saved(NamedTuple):
    """The last verdict on a skill."""

    digest: str
    stamp: int
    examination: Examination
    same_rules: bool
    results: Sequence[StageResult]
    peers: str
    """The state of all the library's descriptions, when the facts were last seen to hold."""
    status: Status
    warnings: str
    renewed_at: float | None
    model: str | None


class Judged(NamedTuple):
    verdict: Verdict
    examination: Examination
    digest: str
    stamp: int = 0
    peers: str = ""
    unchanged: bool = False
    """Whether the store holds this very verdict already."""


def saved_verdicts(workspace: Workspace, targets: Sequence[str]) -> dict[str, Saved]:
    store, wanted = workspace.records, json.dumps(targets)
    chosen = "WHERE target IN (SELECT value FROM json_each(?))"
    results: dict[str, list[StageResult]] = {}
    for target, result in store.rows(
        f"SELECT target, result FROM stage_results JOIN verdicts USING (target, digest) {chosen}",
        wanted,
    ):
        results.setdefault(target, []).append(_RESULT.decode(result))
    columns = "target, digest, stamp, findings, facts, rules"
    columns += ", peers, status, warnings, renewed_at, model"
    return {
        target: Saved(
            digest,
            stamp,
            Examination(_FINDINGS.decode(findings), _FACTS.decode(facts)),
            rules == _rules_version(),
            results.get(target, ()),
            *rest,
        )
        for target, digest, stamp, findings, facts, rules, *rest in store.rows(
            f"SELECT {columns} FROM verdicts {chosen}", wanted
        )
    }


def save(workspace: Workspace, judged: Sequence[Judged], model: str | None, began: float) -> None:
    """A verdict that was recorded since `began` is newer than these, and stays."""
    store = workspace.records
    try:
        with store.transaction():
            since = "SELECT target FROM verdicts WHERE verified_at > ? AND verified_at <= ?"
            newer = {row["target"] for row in store.rows(since, began, time.time())}
            rows, confirmed = [], []
            for one in judged:
                target = workspace.profile.key(one.verdict.folder)
                if one.unchanged:
                    confirmed.append(target)
                elif target not in newer or one.verdict.results:
                    rows.append(_row(target, one, model))
                for result in one.verdict.results:
                    _save_result(workspace, target, one, result)
            store.run_many(_SAVE, rows)
            if confirmed := [target for target in confirmed if target not in newer]:
                store.run(_CONFIRM, time.time(), model, json.dumps(confirmed))
    except StoreError as error:  # the verdicts hold whether or not they can be kept
        workspace.report(str(error))


def warning_lines(verdict: Verdict) -> str:
    findings = (*verdict.findings, *verdict.earlier)
    return _encoded([f"{f.rule}: {f.message}" for f in findings if not f.blocking])


def _save_result(workspace: Workspace, target: str, one: Judged, result: StageResult) -> None:
    store, content = workspace.records, {"target": target, "digest": one.digest}
    store.insert("stage_results", stage=result.stage, result=_encoded(result), **content)
    if result.runs:
        note_runs(workspace, one.verdict.folder, one.digest, result.runs)
    if result.consistency is not None:
        store.insert("consistency", score=result.consistency, at=result.at, **content)


def _row(target: str, one: Judged, model: str | None) -> tuple[object, ...]:
    verdict, examination = one.verdict, one.examination
    return (
        *(target, one.digest, one.stamp, "" if examination.not_run else _rules_version()),
        *(one.peers, _encoded(examination.facts), _encoded(examination.findings)),
        *(
            verdict.recorded_status,
            warning_lines(verdict),
            verdict.success and not verdict.incomplete,
            not verdict.success,
        ),
        *(time.time(), model),
    )


def _encoded(value: object) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # a file's name need not be UTF-8
        text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
        return text.encode(errors="replace").decode()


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
_CONFIRM = """
UPDATE verdicts SET
    verified_at = ?, model = coalesce(?, model),
    passed = passed + (status != 'failed'), failed = failed + (status = 'failed')
WHERE target IN (SELECT value FROM json_each(?))
"""


@cache
def _rules_version() -> str:
    """Changes with the code of the rules, which an install from git updates between releases."""
    package = Path(__file__).parent.parent
    sources = sorted(
        f"{folder}/{name}"
        for part in ("rules", "skills", "text")
        for folder, _, names in os.walk(package / part)
        for name in names
        if not name.endswith(".pyc")
    )
    stamps = [(status.st_size, status.st_mtime_ns) for status in map(os.stat, sources)]
    return f"{zlib.crc32(repr(stamps).encode()):08x}"
