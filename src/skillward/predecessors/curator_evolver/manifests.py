"""curator-evolver's manifests: written for its tools, and read to take a change back.

A manifest of ours points at a change in history. Its own, and those of a change that history no
longer has, rest on the copies beside them.
"""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from skillward.atomic import replace_file
from skillward.curation.applying import Applied, Applier, sha256, skills_of
from skillward.curation.block import SPILLED
from skillward.errors import SkillwardError, UsageError
from skillward.history.target import Target
from skillward.history.transaction import Transaction
from skillward.profile import section
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.display import excerpt, timestamp
from skillward.workspace import Workspace
from skillward.writes.decision import Decision
from skillward.writes.turn import Turn

FILE_NAME = "manifest.json"
STATE_FILE = "restore-drill-state.json"
_KEPT = 500


@dataclass(frozen=True)
class SupportFile:
    """A reference file that the change wrote or removed. A hash is None where there was no file."""

    path: str
    sha256: str | None = None
    original_sha256: str | None = None
    backup_path: str | None = None
    original_path: str | None = None
    kind: str = "reference"


@dataclass(frozen=True)
class Manifest:
    """The fields that a rollback rests on. The file has more, which are kept as they are."""

    target_path: str
    backup_path: str
    original_sha256: str | None = None
    new_sha256: str | None = None
    rolled_back: bool = False
    support_files: list[SupportFile] = field(default_factory=list)
    change: int | None = None


class RollbackError(SkillwardError):
    """Why a change cannot be taken back. `reason` is curator-evolver's word for it."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True, kw_only=True)
class ManifestApplier(Applier):
    """Leaves a manifest of each attempt, and a copy of the file as it was."""

    root: Path
    state: Path
    """The file that says which change was the last, and how its drill went."""
    requires_drill: bool = False

    def objection(self) -> str | None:
        try:
            state = read_json(self.state) if self.requires_drill and self.state.exists() else {}
        except UsageError:
            return "restore-drill-state-unreadable"
        applied, drill = section(state, "last_apply"), section(state, "last_drill")
        if not applied:
            return None
        if drill.get("manifest_path") != applied.get("manifest_path"):
            return "restore-drill-stale" if drill else "restore-drill-missing"
        return None if drill.get("status") == "pass" else "restore-drill-failed"

    def apply(
        self,
        turn: Turn,
        decision: Decision,
        file: str = SKILL_FILE,
        given: Mapping[str, object] = {},
    ) -> Applied:
        folder = self.root / datetime.now(UTC).strftime("%Y%m%dT%H%M%S%fZ")
        path = folder / FILE_NAME
        copy = folder / Path(file).name.replace(FILE_NAME, f"{FILE_NAME}.orig")
        try:
            _begin(turn, decision, file, copy)
        except OSError as error:
            return Applied(False, "backup-failed", f"No manifest could be written: {error}")
        given = {**given, "BACKUP_PATH": copy, "MANIFEST_PATH": path}
        done = super().apply(turn, decision, file, given)
        try:
            self._end(path, done)
        except (OSError, SkillwardError) as error:  # the change stands, and is in history
            turn.workspace.report(str(error))
        for old in sorted(default_root(turn.workspace).glob(f"*Z/{FILE_NAME}"))[:-_KEPT]:
            shutil.rmtree(old.parent, ignore_errors=True)
        return replace(done, manifest_path=path, backup_path=str(copy))

    def _end(self, path: Path, done: Applied) -> None:
        if done.applied:
            written = amend(path, verify=done.verify, change=done.change)
            about = {key: written[key] for key in ("target_path", "skill_name", "applied_at")}
            amend(self.state, last_apply={"manifest_path": path.resolve(), **about})
        else:
            stage = done.verify and done.verify.failed_stage
            why = {"rollback_reason": done.reason, "rollback_failed_stage": stage}
            amend(path, verify=done.verify, rolled_back=True, **why)


def _begin(turn: Turn, decision: Decision, file: str, copy: Path) -> None:
    """Write the `copy` of a file that is about to change, and beside it the manifest."""
    before, after = skills_of(decision)
    copy.parent.mkdir(mode=0o700, parents=True)
    replace_file(copy, before.content(file) or b"")
    support = [
        SupportFile(path, sha256(after.content(path)), sha256(before.content(path)))
        for path in sorted(filter(SPILLED.fullmatch, {*before.files, *after.files} - {file}))
        if before.content(path) != after.content(path)
    ]
    hashes = sha256(before.content(file)), sha256(after.content(file))
    manifest = Manifest(str(before.folder / file), str(copy), *hashes, support_files=support)
    source = "local-agent-created" if turn.author.is_agent else "user"
    amend(
        copy.with_name(FILE_NAME),
        schema_version="0.6",
        skill_name=before.name,
        applied_at=timestamp(time.time()),
        **vars(manifest),
        verify=None,
        provenance={"source": source, "writable": True},
        batch=turn.author.batch,
        evidence={"db_path": turn.workspace.store.path},
        scheduler=None,
    )


def originals(
    workspace: Workspace, path: Path, manifest: Manifest, target: Target, file: str
) -> dict[str, bytes | None]:
    """What each file that the change touched held before it; None where it did not exist."""
    spills = [entry for entry in manifest.support_files if SPILLED.fullmatch(entry.path)]
    history = workspace.part(Transaction).settled_history()
    change = next((c for c in history.find([target]) if c.id == manifest.change), None)
    before = Skill(target.path, (change and history.tree(change.before)) or {})

    def original(name: str, expected: str | None, copy: str | None) -> bytes | None:
        if expected and sha256(content := before.content(name)) == expected:
            return content
        return _checked_copy(path, copy or name, expected) if expected or copy else None

    return {
        **{s.path: original(s.path, s.original_sha256, s.original_path) for s in spills},
        file: original(file, manifest.original_sha256, manifest.backup_path),
    }


def _checked_copy(manifest: Path, named: str, expected: str | None) -> bytes:
    """A file that a manifest names. Its folder may have been moved since, as in a takeover."""
    parts, folder = Path(named).parts, manifest.parent
    start = parts.index(folder.name) + 1 if folder.name in parts else -1
    copy = next(filter(Path.is_file, (folder.joinpath(*parts[start:]), Path(named))), None)
    if not copy:
        raise RollbackError("backup-not-found", f"The backup {named} is missing.")
    if expected and sha256(copy.read_bytes()) != expected:
        raise RollbackError("backup-damaged", f"The backup {named} is damaged.")
    return copy.read_bytes()


def default_root(workspace: Workspace) -> Path:
    return workspace.profile.home / "backups"


def refuse_among_skills(workspace: Workspace, folder: Path) -> None:
    if any(folder.resolve().is_relative_to(root.path.resolve()) for root in workspace.roots):
        raise UsageError(f"{folder} is among the skills, where a copy would be loaded as one.")


def read(path: Path) -> Manifest:
    try:
        return msgspec.convert(read_json(path), Manifest)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path} is not a manifest: {error}.") from error


def amend(path: Path, **fields: object) -> dict[str, Any]:
    """Set these fields in a JSON file, which need not exist. Returns all of its fields."""
    data = {**(read_json(path) if path.exists() else {}), **fields}
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(msgspec.to_builtins(data, enc_hook=str), indent=2)
    replace_file(path, f"{text}\n".encode())
    return data


def read_json(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not JSON: {excerpt(str(error))}.") from error
    if not isinstance(data, dict):
        raise UsageError(f"{path} must hold a JSON object.")
    return data
