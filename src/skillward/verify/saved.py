"""Keeps verdicts in the store, with all that they rested on, and reads them back."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from skillward.cache import stamp
from skillward.rules.finding import Finding
from skillward.store.database import StoreError
from skillward.store.verdicts import VerdictRow, Verdicts
from skillward.verify.stages import StageResult
from skillward.verify.verdict import Examination, Fact, Verdict
from skillward.workspace import Workspace

_FINDINGS = msgspec.json.Decoder(tuple[Finding, ...])
_FACTS = msgspec.json.Decoder(tuple[Fact, ...])
_RESULT = msgspec.json.Decoder(StageResult)


class Saved(NamedTuple):
    """The last verdict on a skill."""

    row: VerdictRow
    examination: Examination
    results: Sequence[StageResult]

    @property
    def same_rules(self) -> bool:
        return self.row.rules == _rules_version()


class Judged(NamedTuple):
    verdict: Verdict
    examination: Examination
    digest: str
    stamp: int = 0
    peers: str = ""
    unchanged: bool = False
    """Whether the store holds this very verdict already."""


def saved_verdicts(workspace: Workspace, targets: Sequence[str]) -> dict[str, Saved]:
    table = Verdicts(workspace.records)
    results: dict[str, list[StageResult]] = {}
    for target, result in table.stage_results(targets):
        results.setdefault(target, []).append(_RESULT.decode(result))
    return {
        row.target: Saved(
            row,
            Examination(_FINDINGS.decode(row.findings), _FACTS.decode(row.facts)),
            results.get(row.target, ()),
        )
        for row in table.of(targets)
    }


def save(workspace: Workspace, judged: Sequence[Judged], model: str | None, began: float) -> None:
    """A verdict that was recorded since `began` is newer than these, and stays."""
    table = Verdicts(workspace.records)
    try:
        with table.store.transaction():
            newer, rows, confirmed = table.recorded_since(began), [], []
            for one in judged:
                target = workspace.profile.key(one.verdict.folder)
                if one.unchanged:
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


def warning_lines(verdict: Verdict) -> str:
    findings = (*verdict.findings, *verdict.earlier)
    return _encoded([f"{f.rule}: {f.message}" for f in findings if not f.blocking])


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
        warnings=warning_lines(verdict),
        passed=verdict.success and not verdict.incomplete,
        failed=not verdict.success,
        verified_at=time.time(),
        model=model,
    )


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
