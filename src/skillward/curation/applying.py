"""Makes one change with every guard: a backup, staged verification, a matching hash, the ledger."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from skillward.curation import drills, manifests
from skillward.curation.staging import Commands, Verification, verify_staged
from skillward.errors import RefusedError, SkillwardError, UsageError
from skillward.history.change import Author, Change, Edit
from skillward.history.target import Target
from skillward.history.transaction import Transaction
from skillward.skills.files import SKILL_FILE, tree_digest
from skillward.skills.skill import Skill
from skillward.verify.verifier import Verifier
from skillward.workspace import Workspace
from skillward.writes.gate import Ruling


@dataclass(frozen=True)
class Rewrite:
    before: Skill
    after: Skill
    ruling: Ruling
    action: str
    note: str = ""
    file: str = SKILL_FILE


@dataclass(frozen=True)
class Guards:
    commands: Commands = field(default_factory=Commands)
    backups: Path | None = None
    drill_state: Path | None = None

    def backup_root(self, workspace: Workspace) -> Path:
        root = self.backups or manifests.default_root(workspace)
        if self.backups and any(
            root.resolve().is_relative_to(r.path.resolve()) for r in workspace.roots
        ):
            raise UsageError(f"{root} is among the skills, where a backup would be loaded as one.")
        return root

    def state_file(self, workspace: Workspace) -> Path:
        return self.drill_state or self.backup_root(workspace) / drills.STATE_FILE


@dataclass(frozen=True)
class Applied:
    """In curator-evolver's words."""

    applied: bool
    reason: str
    message: str = ""
    manifest_path: Path | None = None
    backup_path: str | None = None
    new_sha256: str | None = None
    verify: Verification | None = None
    change: int | None = None


def apply(
    transaction: Transaction,
    edit: Rewrite,
    author: Author,
    guards: Guards,
    still_allowed: Callable[[], bool] = lambda: True,
) -> Applied:
    """The commands run without the write lock, so what they rest on is checked again after them."""
    workspace, source = (
        transaction.workspace,
        "user" if author.actor == "user" else "local-agent-created",
    )
    about = {"provenance": {"source": source, "writable": True}, "batch": author.batch}
    about |= {"evidence": {"db_path": str(workspace.store.path)}, "scheduler": None}
    path = manifests.back_up(
        guards.backup_root(workspace), edit.before, edit.after, edit.file, **about
    )
    manifest = manifests.read(path)
    variables = {
        "HERMES_CURATOR_BACKUP_PATH": manifest.backup_path,
        "HERMES_CURATOR_MANIFEST_PATH": str(path),
        "HERMES_CURATOR_ORIGINAL_SHA256": manifest.original_sha256 or "",
        "HERMES_CURATOR_NEW_SHA256": manifest.new_sha256 or "",
    }
    verify = verify_staged(edit.after, edit.ruling, guards.commands, edit.file, variables)
    manifests.amend(path, verify=verify)

    def given_up(reason: str, message: str) -> Applied:
        why = {"rollback_reason": reason, "rollback_failed_stage": verify.failed_stage}
        manifests.amend(path, rolled_back=True, **why)
        return Applied(False, reason, message, path, manifest.backup_path, verify=verify)

    if not verify.passed:
        return given_up("verify-failed", verify.complaint)
    try:
        change = _write(transaction, edit, author, still_allowed)
    except RefusedError as error:
        return given_up("hash-mismatch", str(error))
    except (OSError, SkillwardError) as error:
        return given_up("write-failed", str(error))
    try:
        digest = tree_digest(edit.after.files)
        Verifier(workspace).record(edit.ruling.verdict, edit.ruling.examination, digest, None)
        manifests.amend(path, change=change.id)
        drills.note_apply(guards.state_file(workspace), path, manifest, edit.before.name)
        manifests.trim(manifests.default_root(workspace))
    except (OSError, SkillwardError) as error:  # the change stands, and is in history
        workspace.report(str(error))
    return Applied(
        True, "applied", "", path, manifest.backup_path, manifest.new_sha256, verify, change.id
    )


def _write(
    transaction: Transaction, edit: Rewrite, author: Author, still_allowed: Callable[[], bool]
) -> Change:
    target, paths = (
        Target("skill", edit.before.folder),
        manifests.differing(edit.before, edit.after),
    )
    with transaction.lock():
        now = target.skill(transaction.history.look(target).tree)
        if not now or any(now.content(p) != edit.before.content(p) for p in (edit.file, *paths)):
            raise RefusedError("The skill changed while the change was being verified.")
        if not still_allowed():
            raise RefusedError("The skill became protected while the change was being verified.")
        tree = now.with_files({path: edit.after.content(path) for path in paths}).files
        write = Edit(target, edit.action, tree, edit.ruling.added, edit.note)
        return transaction.apply([write], author)[0]
