"""A restore drill: proves that a manifest's backups are whole, by restoring them elsewhere."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from pathlib import Path

from skillward.curation import drills, manifests
from skillward.curation.rolling_back import BackupError, checked_copy
from skillward.errors import UsageError
from skillward.workspace import Workspace


@dataclass(frozen=True)
class Check:
    name: str
    status: str
    reason: str


@dataclass(frozen=True)
class Drill:
    status: str
    manifest_path: Path
    drill_target: Path
    checks: list[Check]
    schema_version: str = "0.1"


def rehearse(workspace: Workspace, path: Path, folder: Path | None, state: Path | None) -> Drill:
    manifest = manifests.read(path)
    name = Path(manifest.target_path).name
    if folder and folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty.")
    if folder and any(folder.resolve().is_relative_to(r.path.resolve()) for r in workspace.roots):
        raise UsageError(f"{folder} is among the skills, where the copy would be loaded as one.")
    room = folder or Path(tempfile.mkdtemp(prefix="skillward-drill-"))

    def restored(check: str, file: str, backup: str, expected: str | None) -> Check:
        copy = room / file
        if not copy.resolve().is_relative_to(room.resolve()):
            return Check(check, "fail", "unsafe-path")
        try:
            content = checked_copy(path, backup, expected)
        except BackupError as error:
            return Check(check, "fail", error.reason)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
        return Check(check, "pass", "ok")

    checks = [restored("target-recovery", name, manifest.backup_path, manifest.original_sha256)]
    for file in manifest.support_files:
        if file.original_path:
            checks.append(
                restored(
                    "support-files-recovery", file.path, file.original_path, file.original_sha256
                )
            )
        elif file.backup_path:
            checks.append(
                restored("support-files-recovery", file.path, file.backup_path, file.sha256)
            )
    drill = Drill("fail" if any(c.status == "fail" for c in checks) else "pass", path, room, checks)
    manifests.write_json(report := room / "restore-drill-report.json", drill)
    drills.note_drill(
        state or path.resolve().parent.parent / drills.STATE_FILE, path, drill.status, report
    )
    return drill
