"""curator-evolver's manifests: written for its tools, and read to take a change back.

A manifest of ours points at a change in history. Its own, and those of a change that history no
longer has, rest on the copies beside them.
"""

from __future__ import annotations

import json
import shutil
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from skillward.atomic import replace_file
from skillward.curation.applying import Applied, sha256
from skillward.curation.lessons.block import SPILLED
from skillward.errors import SkillwardError, UsageError
from skillward.history.change import Author, Edit
from skillward.history.target import Target
from skillward.history.transaction import Transaction
from skillward.profile import section
from skillward.skills.skill import Skill
from skillward.text.display import excerpt, timestamp
from skillward.workspace import Workspace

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


class BackupError(SkillwardError):
    """A backup is missing or is not what its manifest says."""

    def __init__(self, reason: str, path: str) -> None:
        super().__init__(f"The backup {path} is missing or damaged.")
        self.reason = reason


class ManifestExporter:
    def __init__(
        self,
        workspace: Workspace,
        root: Path | None,
        state: Path | None = None,
        *,
        require_drill: bool = False,
    ) -> None:
        if root:
            refuse_among_skills(workspace, root)
        self._workspace, self._root = workspace, root or default_root(workspace)
        self._state, self._require_drill = state or self._root / STATE_FILE, require_drill

    def objection(self) -> str | None:
        try:
            state = read_json(self._state) if self._require_drill and self._state.exists() else {}
        except UsageError:
            return "restore-drill-state-unreadable"
        applied, drill = section(state, "last_apply"), section(state, "last_drill")
        if not applied:
            return None
        if drill.get("manifest_path") != applied.get("manifest_path"):
            return "restore-drill-stale" if drill else "restore-drill-missing"
        return None if drill.get("status") == "pass" else "restore-drill-failed"

    def begin(self, edit: Edit, file: str, author: Author) -> tuple[Path, str]:
        before, after = (Skill(edit.target.path, tree or {}) for tree in (edit.before, edit.tree))
        folder = self._root / datetime.now(UTC).strftime("%Y%m%dT%H%M%S%fZ")
        folder.mkdir(mode=0o700, parents=True)
        copy = folder / Path(file).name.replace(FILE_NAME, f"{FILE_NAME}.orig")
        replace_file(copy, before.content(file) or b"")
        support = [
            SupportFile(path, sha256(after.content(path)), sha256(before.content(path)))
            for path in sorted(filter(SPILLED.fullmatch, {*before.files, *after.files} - {file}))
            if before.content(path) != after.content(path)
        ]
        hashes = sha256(before.content(file)), sha256(after.content(file))
        manifest = Manifest(str(before.folder / file), str(copy), *hashes, support_files=support)
        source = "user" if author.actor == "user" else "local-agent-created"
        amend(
            folder / FILE_NAME,
            schema_version="0.6",
            skill_name=before.name,
            applied_at=timestamp(time.time()),
            **vars(manifest),
            verify=None,
            provenance={"source": source, "writable": True},
            batch=author.batch,
            evidence={"db_path": self._workspace.store.path},
            scheduler=None,
        )
        return folder / FILE_NAME, str(copy)

    def end(self, edit: Edit, outcome: Applied) -> None:
        assert outcome.manifest_path and outcome.verify
        path, stage = outcome.manifest_path, outcome.verify.failed_stage
        if outcome.applied:
            written = amend(path, verify=outcome.verify, change=outcome.change)
            about = {key: written[key] for key in ("target_path", "skill_name", "applied_at")}
            amend(self._state, last_apply={"manifest_path": path.resolve(), **about})
        else:
            why = {"rollback_reason": outcome.reason, "rollback_failed_stage": stage}
            amend(path, verify=outcome.verify, rolled_back=True, **why)
        for old in sorted(default_root(self._workspace).glob(f"*Z/{FILE_NAME}"))[:-_KEPT]:
            shutil.rmtree(old.parent, ignore_errors=True)


def originals(
    workspace: Workspace, path: Path, manifest: Manifest, target: Target, file: str
) -> dict[str, bytes | None]:
    """What each file that the change touched held before it; None where it did not exist."""
    spills = [entry for entry in manifest.support_files if SPILLED.fullmatch(entry.path)]
    history = workspace.part(Transaction).settled_history()
    change = next((c for c in history.of([target]) if c.id == manifest.change), None)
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
        raise BackupError("backup-not-found", named)
    if expected and sha256(copy.read_bytes()) != expected:
        raise BackupError("backup-damaged", named)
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
