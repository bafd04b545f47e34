"""Backups that stand on their own, outside the store, in curator-evolver's format."""

from __future__ import annotations

import hashlib
import json
import shutil
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from skillward.atomic import replace_file
from skillward.errors import UsageError
from skillward.history.target import contents
from skillward.skills.files import LINKED_TEXT, SKILL_FILE
from skillward.skills.skill import Skill
from skillward.text.display import excerpt, timestamp
from skillward.workspace import Workspace

FILE_NAME = "manifest.json"
_KEPT = 500


@dataclass(frozen=True)
class SupportFile:
    """Another file that the change wrote or removed."""

    path: str
    sha256: str | None = None
    """As it was written; None if it was removed."""
    backup_path: str | None = None
    """A copy of it as it was written."""
    original_path: str | None = None
    """A copy of it from before. curator-evolver only ever added files, and has no such field."""
    original_sha256: str | None = None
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


def sha256(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


def default_root(workspace: Workspace) -> Path:
    return workspace.profile.home / "backups"


def imported_root(workspace: Workspace) -> Path:
    """History has no copy of what curator-evolver's backups hold, so they are never trimmed."""
    return default_root(workspace) / "curator-evolver"


def differing(before: Skill, after: Skill) -> list[str]:
    old, new = contents(before.files), contents(after.files)
    changed = {path for path in {*old, *new} if old.get(path) != new.get(path)}
    return sorted(SKILL_FILE if path == LINKED_TEXT else path for path in changed)


def back_up(root: Path, before: Skill, after: Skill, file: str, **more: object) -> Path:
    """Copy what a change to `file` replaces into a new folder. Returns its manifest."""
    folder = root / datetime.now(UTC).strftime("%Y%m%dT%H%M%S%fZ")
    folder.mkdir(mode=0o700, parents=True)

    def kept(content: bytes | None, path: str) -> str | None:
        if content is None:
            return None
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        replace_file(folder / path, content)
        return str(folder / path)

    support = [
        SupportFile(
            path,
            sha256(after.content(path)),
            kept(after.content(path), f"support/{path}"),
            kept(before.content(path), f"original/{path}"),
            sha256(before.content(path)),
        )
        for path in differing(before, after)
        if path != file
    ]
    name = Path(file).name
    manifest = Manifest(
        str(before.folder / file),
        str(kept(before.content(file), name + ".orig" * (name == FILE_NAME))),
        sha256(before.content(file)),
        sha256(after.content(file)),
        support_files=support,
    )
    head = {
        "schema_version": "0.6",
        "skill_name": before.name,
        "applied_at": timestamp(time.time()),
    }
    write_json(
        folder / FILE_NAME, {**head, **msgspec.to_builtins(manifest), "verify": None, **more}
    )
    return folder / FILE_NAME


def read(path: Path) -> Manifest:
    try:
        return msgspec.convert(read_json(path), Manifest)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path} is not a manifest: {error}.") from error


def amend(path: Path, **fields: object) -> None:
    write_json(path, {**(read_json(path) if path.exists() else {}), **fields})


def trim(root: Path) -> None:
    for manifest in sorted(root.glob(f"*Z/{FILE_NAME}"))[:-_KEPT]:
        shutil.rmtree(manifest.parent, ignore_errors=True)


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


def write_json(path: Path, data: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(msgspec.to_builtins(data, enc_hook=str), indent=2)
    replace_file(path, f"{text}\n".encode())
