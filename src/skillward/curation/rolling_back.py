"""Takes back the change that a manifest describes, ours or curator-evolver's."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from pathlib import Path

from skillward.curation import manifests
from skillward.curation.lessons.block import SPILLED
from skillward.curation.manifests import Manifest, sha256
from skillward.errors import SkillwardError
from skillward.history.change import Edit
from skillward.history.target import Target
from skillward.history.transaction import Transaction
from skillward.history.undo import by_user
from skillward.skills.files import SKILL_FILE, Tree
from skillward.skills.locating import skill_holding
from skillward.skills.skill import Skill
from skillward.text.display import timestamp
from skillward.workspace import Workspace


@dataclass(frozen=True)
class RolledBack:
    rolled_back: bool
    reason: str
    message: str
    target_path: str
    change: int | None = None


class BackupError(SkillwardError):
    """A backup is missing or is not what its manifest says."""

    def __init__(self, reason: str, path: str) -> None:
        super().__init__(f"The backup {path} is missing or damaged.")
        self.reason = reason


def roll_back(transaction: Transaction, path: Path, *, force: bool = False) -> RolledBack:
    manifest = manifests.read(path)

    def outcome(reason: str, message: str, change: int | None = None) -> RolledBack:
        return RolledBack(reason == "rolled-back", reason, message, manifest.target_path, change)

    if not (place := locate(transaction.workspace, Path(manifest.target_path))):
        return outcome("target-not-found", f"{manifest.target_path} is not part of a skill.")
    target, file = place
    try:
        wanted = _originals(path, manifest, file)
    except BackupError as error:
        return outcome(error.reason, str(error))
    written = {file: manifest.new_sha256, **{s.path: s.sha256 for s in manifest.support_files}}
    with transaction.lock():
        now = Skill(target.path, transaction.history.look(target).tree or {})
        stale = {name: content for name, content in wanted.items() if now.content(name) != content}
        if not force and any(sha256(now.content(name)) != written[name] for name in stale):
            advice = "Pass `--force` to overwrite it; it stays in history."
            return outcome("target-changed", f"{target.path} has changed since. {advice}")
        write = Edit(target, "rollback", _tidied(now.with_files(stale)), note=f"from {path}")
        changes = transaction.apply([write], by_user()) if stale else []
    manifests.amend(path, rolled_back=True, rolled_back_at=timestamp(time.time()))
    said = "is as it was before" if changes else "already was as it was before"
    return outcome(
        "rolled-back", f"{manifest.target_path} {said}.", next((c.id for c in changes), None)
    )


def _originals(path: Path, manifest: Manifest, file: str) -> dict[str, bytes | None]:
    """What each file that the change touched held before it; None where it did not exist."""

    spills = (entry for entry in manifest.support_files if SPILLED.fullmatch(entry.path))
    return {
        **{
            s.path: checked_copy(path, s.original_path, s.original_sha256)
            if s.original_path
            else None
            for s in spills
        },
        file: checked_copy(path, manifest.backup_path, manifest.original_sha256),
    }


def checked_copy(manifest: Path, named: str, expected: str | None) -> bytes:
    """A file that a manifest names. Its folder may have been moved since, as in a takeover."""
    parts, folder = Path(named).parts, manifest.parent
    start = parts.index(folder.name) + 1 if folder.name in parts else -1
    copy = next(filter(Path.is_file, (folder.joinpath(*parts[start:]), Path(named))), None)
    if not copy:
        raise BackupError("backup-not-found", named)
    if expected and sha256(copy.read_bytes()) != expected:
        raise BackupError("backup-damaged", named)
    return copy.read_bytes()


def locate(workspace: Workspace, path: Path) -> tuple[Target, str] | None:
    """The skill that a file belongs to, in this library or not, and the file's path in it."""
    if held := skill_holding(workspace.catalog, path):
        return Target("skill", held[0]), held[1]
    path = Path(os.path.abspath(path))
    for folder in path.parents:
        if os.path.lexists(folder / SKILL_FILE):
            return Target("skill", folder), path.relative_to(folder).as_posix()
    return None


def _tidied(skill: Skill) -> Tree:
    """Without the `references` folder, if nothing is left in it."""
    is_used = any(path.startswith("references/") for path in skill.files)
    return {p: f for p, f in skill.files.items() if is_used or p != "references" or not f.is_folder}
