"""The commands that write or read a manifest, among them our own `auto-run` and `rollback`."""

from __future__ import annotations

import os
import tempfile
import time
from pathlib import Path

from skillward.atomic import replace_file
from skillward.commands import curator
from skillward.commands.interface import Call, Reply, option, options
from skillward.curation.applying import Applied, checked, sha256
from skillward.errors import UsageError
from skillward.history.change import Edit
from skillward.history.target import Target
from skillward.history.undo import by_user
from skillward.predecessors.curator_evolver import manifests
from skillward.predecessors.curator_evolver.manifests import (
    Manifest,
    ManifestApplier,
    RollbackError,
)
from skillward.predecessors.curator_evolver.verbs import (
    add_ordering,
    always_json,
    output_format,
    skills_dir,
)
from skillward.skills.files import SKILL_FILE, Tree
from skillward.skills.locating import skill_holding
from skillward.skills.skill import Skill
from skillward.text.display import timestamp
from skillward.workspace import Workspace
from skillward.writes.turn import Turn

_manifest = option(
    "--manifest", type=curator.path, required=True, metavar="FILE", help="a manifest.json"
)
_force = option("--force", action="store_true", help="overwrite later work")
_staged = option("--staged-verify", action="store_true", help="always on")


@options(curator.add_auto_run)
def own_auto_run(call: Call) -> Reply:
    """`skillward auto-run`."""
    return curator.auto_run(call, _applier(call))


@options(curator.add_auto_run)
@options(lambda parser: parser.set_defaults(days=7, max_skills=3))
@option("--require-restore-drill", action="store_true", help="of the last change, to write")
@option("--restore-drill-state-file", type=curator.path, metavar="FILE")
@options(add_ordering)
@skills_dir
@output_format
@_staged
def auto_run(call: Call) -> Reply:
    args = call.args
    applier = _applier(call, args.restore_drill_state_file, drill=args.require_restore_drill)
    return curator.auto_run(call, applier, args.ranking)


@option("--target", type=curator.path, required=True, metavar="FILE")
@option("--content-file", type=curator.path, required=True, metavar="FILE")
@option("--expected-sha256", required=True, metavar="HASH", help="the target's, now")
@option("--approve", action="store_true", help="without it, nothing is written")
@option("--backup-dir", type=curator.path, default=".curator-evolver-backups", metavar="DIR")
@options(curator.add_commands)
@_staged
@always_json
def apply(call: Call) -> Reply:
    done = _apply(call)
    failed = done.reason not in ("applied", "unchanged")
    return Reply(done, lambda: [done.reason], exit_code=int(failed))


@_manifest
@_force
def own_rollback(call: Call) -> Reply:
    """`skillward rollback`."""
    path, change = call.args.manifest, None
    manifest = manifests.read(path)
    try:
        change = _roll_back(call.library, path, manifest, force=call.args.force)
        state = "is as it was before" if change else "already was as it was before"
        reason, message = "rolled-back", f"{manifest.target_path} {state}."
    except RollbackError as error:
        reason, message = error.reason, str(error)
    data = {
        "rolled_back": reason == "rolled-back",
        "reason": reason,
        "message": message,
        "target_path": manifest.target_path,
        "change": change,
    }
    return Reply(data, lambda: [message], exit_code=int(not data["rolled_back"]))


@_manifest
@_force
@always_json
def rollback(call: Call) -> Reply:
    return own_rollback(call)


@_manifest
@option("--target-dir", type=curator.path, metavar="DIR", help="an empty folder")
@option("--state-file", type=curator.path, metavar="FILE", help="where the result is noted")
@output_format
def restore_drill(call: Call) -> Reply:
    """Puts what `rollback` would restore into another folder."""
    path, library = call.args.manifest, call.library
    manifest = manifests.read(path)
    room = call.args.target_dir or Path(tempfile.mkdtemp(prefix="skillward-drill-"))
    manifests.refuse_among_skills(library, room)
    if room.exists() and any(room.iterdir()):
        raise UsageError(f"{room} is not empty.")
    changed = Path(manifest.target_path)
    target, file = _locate(library, changed) or (Target("skill", changed.parent), changed.name)
    status, reason = "pass", "ok"
    try:
        for name, content in manifests.originals(library, path, manifest, target, file).items():
            if content is not None:
                (room / name).parent.mkdir(parents=True, exist_ok=True)
                replace_file(room / name, content)
    except RollbackError as error:
        status, reason = "fail", error.reason
    report = room / "restore-drill-report.json"
    drill = manifests.amend(
        report,
        schema_version="0.1",
        status=status,
        manifest_path=path,
        drill_target=room,
        checks=[{"name": "target-recovery", "status": status, "reason": reason}],
    )
    noted = {"manifest_path": path.resolve(), "drill_at": timestamp(time.time()), "status": status}
    manifests.amend(
        call.args.state_file or path.resolve().parent.parent / manifests.STATE_FILE,
        last_drill={**noted, "restored_target": room, "report_path": report},
    )
    said = f"Restore drill: {status} ({reason}), in {room}"
    return Reply(drill, lambda: [said], exit_code=int(status != "pass"))


def _applier(call: Call, state: Path | None = None, *, drill: bool = False) -> ManifestApplier:
    if root := call.args.backup_dir:
        manifests.refuse_among_skills(call.library, root)
    root = root or manifests.default_root(call.library)
    commands, state = vars(curator.applier(call)), state or root / manifests.STATE_FILE
    return ManifestApplier(**commands, root=root, state=state, requires_drill=drill)


def _apply(call: Call) -> Applied:
    args, library = call.args, call.library
    if not args.approve:
        return Applied(False, "approval-required", "Pass --approve.")
    target, file = _locate(library, args.target) or (None, "")
    before = target and target.skill(target.read())
    if not target or not before or (current := before.content(file)) is None:
        return Applied(False, "target-not-found", f"{args.target} is not a file of a skill.")
    if sha256(current) != args.expected_sha256.strip().lower():
        return Applied(False, "hash-mismatch", f"Its hash is {sha256(current)}.")
    after = before.with_files({file: args.content_file.read_bytes()})
    if after.content(file) == current:
        return Applied(False, "unchanged", "It holds that content already.")
    turn, applier = Turn(library, by_user()), _applier(call)
    return applier.apply(turn, checked(turn, before, after, "edit"), file)


def _roll_back(workspace: Workspace, path: Path, manifest: Manifest, *, force: bool) -> int | None:
    """Returns its change; None where there was nothing to take back."""
    if not (place := _locate(workspace, Path(manifest.target_path))):
        raise RollbackError("target-not-found", f"{manifest.target_path} is not part of a skill.")
    (target, file), turn = place, Turn(workspace, by_user())
    wanted = manifests.originals(workspace, path, manifest, target, file)
    written = {file: manifest.new_sha256, **{s.path: s.sha256 for s in manifest.support_files}}
    with turn.transaction.lock():
        now = Skill(target.path, target.read() or {})
        stale = {name: content for name, content in wanted.items() if now.content(name) != content}
        if not force and any(sha256(now.content(name)) != written[name] for name in stale):
            advice = "Pass `--force` to overwrite it; it stays in history."
            raise RollbackError("target-changed", f"{target.path} has changed since. {advice}")
        write = Edit(target, "rollback", _tidied(now.with_files(stale)), note=f"from {path}")
        changes = turn.submit([write]).changes if stale else []
    manifests.amend(path, rolled_back=True, rolled_back_at=timestamp(time.time()))
    return changes[0].id if changes else None


def _locate(workspace: Workspace, path: Path) -> tuple[Target, str] | None:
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
