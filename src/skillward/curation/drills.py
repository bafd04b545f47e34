"""The record of restore drills, by which a run can refuse to go on from an unproven backup."""

from __future__ import annotations

import time
from pathlib import Path

from skillward.curation.manifests import Manifest, amend, read_json
from skillward.errors import UsageError
from skillward.profile import section
from skillward.text.display import timestamp

STATE_FILE = "restore-drill-state.json"


def note_apply(state: Path, path: Path, manifest: Manifest, name: str) -> None:
    about = {"target_path": manifest.target_path, "skill_name": name}
    amend(state, last_apply={"manifest_path": path.resolve(), "applied_at": _now(), **about})


def note_drill(state: Path, path: Path, status: str, report: Path) -> None:
    about = {"status": status, "restored_target": report.parent, "report_path": report}
    amend(state, last_drill={"manifest_path": path.resolve(), "drill_at": _now(), **about})


def why_unproven(state: Path) -> str | None:
    """None if nothing was applied yet, or if the last change has passed its drill."""
    try:
        record = read_json(state) if state.exists() else {}
    except UsageError:
        return "restore-drill-state-unreadable"
    applied, drill = section(record, "last_apply"), section(record, "last_drill")
    if not applied:
        return None
    if not drill:
        return "restore-drill-missing"
    if drill.get("manifest_path") != applied.get("manifest_path"):
        return "restore-drill-stale"
    return None if drill.get("status") == "pass" else "restore-drill-failed"


def _now() -> str:
    return timestamp(time.time())
