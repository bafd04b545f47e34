"""What is on record about each skill, and its mirror in Hermes's `.usage.json`."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from skillward.services.git import is_watched
from skillward.skills.catalog import Entry
from skillward.skills.files import list_files, tree_digest
from skillward.skills.roots import is_within
from skillward.store.verdicts import Status, Verdicts
from skillward.text.display import timestamp
from skillward.workspace import Workspace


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


_RESULTS = {"verified": "pass", "degraded": "pass", "failed": "fail"}


def record_of(workspace: Workspace, entry: Entry) -> Record:
    table, target = Verdicts(workspace.records), workspace.profile.key(entry.path)
    creator, writer = table.authors(target)
    if (row := next(iter(table.of([target])), None)) is None:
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


def mirror(workspace: Workspace, entries: Iterable[Entry], *, erasing: bool = False) -> None:
    """Copy the records of Hermes's own skills to where Hermes keeps its records. Best effort.

    Where git would see that file change, it is left alone, unless what it quotes must go.
    """
    root = workspace.hermes_root
    if root and (tops := workspace.hermes_own) and (erasing or not is_watched(root, ".usage.json")):
        own = (entry for entry in entries if any(is_within(entry.path, top) for top in tops))
        workspace.update_usage({entry.folder: asdict(record_of(workspace, entry)) for entry in own})
