"""After a failed write, a delete of what it was to change or take in is refused for a while.

Failures are in the store, so the guard is per profile and holds across processes. None of the
failed text is stored: only short hashes of its wording, and digests of memory entries.
"""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Collection
from dataclasses import dataclass, replace

from skillward.history import memory
from skillward.skills.files import SKILL_FILE
from skillward.store.guard import FailedWrite, Failures
from skillward.text.display import excerpt
from skillward.text.names import folded, normal
from skillward.text.secrets import redact
from skillward.text.wording import names_any, share_in, wording_of
from skillward.workspace import Workspace
from skillward.writes.operation import Operation


@dataclass(frozen=True)
class Deletion:
    """An operation that destroys something, or an edit that counts on files still to come."""

    operation: Operation
    keys: frozenset[str]
    text: str = ""
    """What would be gone."""
    awaited: Collection[str] = ()


def deletion_of(workspace: Workspace, operation: Operation) -> Deletion:
    target, text = operation.target, ""
    if target and target.kind == "memory":
        text = memory.entry_with(target.read(), operation.old)
    elif target and (skill := target.skill(target.read())):
        whole = operation.file == SKILL_FILE
        text = skill.body if whole else dict(skill.bundled_texts()).get(operation.file, "")
    return Deletion(operation, scopes(workspace, operation.name), text)


def scopes(workspace: Workspace, name: str) -> frozenset[str]:
    """Every key of what `name` stands for: a skill has a name, and a folder that may differ."""
    entry = workspace.catalog.find(name) if name.strip() else None
    return frozenset(map(normal, (name, entry.name, entry.folder_name) if entry else (name,)))


def carries(workspace: Workspace, name: str, wording: set[int], deletion: Deletion) -> bool:
    """Whether a write of this wording to `name` brings in the text or name of what is deleted."""
    entry = workspace.catalog.find(name)
    had = entry.load().text if entry else ""
    enough = 0.4 if deletion.operation.kind == "memory" else 0.7  # memory is merged by rewording
    if share_in(deletion.text, wording, besides=had) >= enough:
        return True
    is_skill = deletion.operation.action == "delete"
    return is_skill and names_any(wording - wording_of(had), deletion.keys)


def failure_of(operation: Operation, error: str, batch: str | None) -> FailedWrite:
    reason = excerpt(redact(error[:2000]), 200)
    return FailedWrite(time.time(), operation.name[:300], str(operation), reason, batch)


def arm(workspace: Workspace, operation: Operation, failure: FailedWrite) -> None:
    if operation.kind == "skill":
        failure = replace(failure, wording=json.dumps(sorted(wording_of(operation.text))))
    expire(workspace)
    Failures(workspace.records).add(
        replace(failure, scope=scope[:300], part=part)
        for scope in scopes(workspace, operation.name)
        for part in _parts(operation)
    )


def expire(workspace: Workspace) -> None:
    Failures(workspace.records).expire(time.time() - workspace.settings.delete_guard_seconds)


def lift(workspace: Workspace, operation: Operation, unanswered: str | None = None) -> None:
    """A write succeeded. It is no answer to what failed in the batch `unanswered`."""
    if not (recent := _recent(workspace)):
        return
    keys, failures = scopes(workspace, operation.name), Failures(workspace.records)
    for failure in (failure for failure in recent if failure.scope in keys):
        if operation.kind == "skill" and unanswered and failure.batch == unanswered:
            failures.lift(failure)
        elif operation.kind == "skill" or failure.part in ("", *_parts(operation)):
            failures.remove(failure)


def failure_before(
    workspace: Workspace, deletion: Deletion, *, retried: bool = False
) -> FailedWrite | None:
    """The recent failure that makes this deletion suspect, if there is one.

    `retried` says that it is rolled back unless a later write of its batch succeeds.
    """
    operation = deletion.operation
    into = scopes(workspace, operation.into) if operation.into else frozenset()

    def guards(failure: FailedWrite) -> bool:
        if failure.scope not in deletion.keys:
            if operation.into or operation.action != "delete":
                return failure.scope in into
            return carries(workspace, failure.name, set(json.loads(failure.wording)), deletion)
        if operation.action == "remove":
            # After an add that found memory full, the agent is told to remove entries.
            making_room = retried and failure.action.startswith("add ")
            return failure.part in ("", _digest(deletion.text)) and not making_room
        whole = operation.file == SKILL_FILE
        return not failure.lifted and (whole or failure.part in _parts(operation))

    return next(filter(guards, _recent(workspace)), None)


def _recent(workspace: Workspace) -> list[FailedWrite]:
    return Failures(workspace.records).since(time.time() - workspace.settings.delete_guard_seconds)


def _parts(operation: Operation) -> list[str]:
    """What in its target it is about. An empty part is all of it."""
    from rapidfuzz import fuzz

    if operation.kind == "skill":
        return [folded(operation.file)[:300]]
    piece = folded(operation.old or operation.text)[:300]
    if operation.action not in memory.ACTIONS or not piece or not operation.target:
        return [""]
    # A selector that missed is usually a near copy of the entry that it was meant for.
    entries = memory.entries(operation.target.read())
    return [_digest(entry) for entry in entries if fuzz.partial_ratio(piece, folded(entry)) >= 90]


def _digest(entry: str) -> str:
    return hashlib.sha256(entry.encode("utf-8", "replace")).hexdigest()[:16]
