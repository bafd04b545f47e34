"""What `init` changed, so that `uninstall` can set it back: `installed.json` in a profile."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from skillward.atomic import replace_file
from skillward.install.config_file import ConfigFile
from skillward.install.jobs import Action
from skillward.profile import Profile
from skillward.text.editor import KeyEdit

_FILE_NAME = "installed.json"


@dataclass
class FileRecord:
    """For one settings file."""

    reverses: list[KeyEdit] = field(default_factory=list)
    created: bool = False
    python: str | None = None
    """The environment that the package was installed into, where it was absent."""


def recorded(profile: Profile, file: Path) -> FileRecord:
    return _read(profile).get(profile.key(file), FileRecord())


def note_package(profile: Profile, file: Path, python: Path, undo: ExitStack) -> None:
    earlier = recorded(profile, file)
    _put(profile, file, FileRecord(earlier.reverses, earlier.created, str(python)), undo)


def saving(profile: Profile, file: ConfigFile, changes: Sequence[str]) -> list[Action]:
    """The action that writes the edits made to `file`, if there are any."""

    def perform(undo: ExitStack) -> None:
        earlier = recorded(profile, file.path)
        created = earlier.created or not file.existed
        entry = FileRecord([*earlier.reverses, *file.reverses], created, earlier.python)
        _put(profile, file.path, entry, undo)
        file.save(undo)

    return [Action(f"Edit {file.path}: {'; '.join(changes)}", perform)] if file.reverses else []


def set_back(profile: Profile, file: ConfigFile) -> None:
    """In memory."""
    for edit in reversed(recorded(profile, file.path).reverses):
        file.apply(edit)


def restoring(profile: Profile, file: ConfigFile, change: str) -> list[Action]:
    """The action that writes what was set back, and forgets it."""

    def perform(undo: ExitStack) -> None:
        if file.reverses:
            file.save(undo, remove_if_empty=recorded(profile, file.path).created)
        _put(profile, file.path, FileRecord(), undo)

    return [Action(f"Edit {file.path}: {change}", perform)] if file.reverses else []


def _read(profile: Profile) -> dict[str, FileRecord]:
    """Without a record, `uninstall` still takes out what it can recognise."""
    try:
        found = msgspec.json.decode(
            (profile.home / _FILE_NAME).read_bytes(), type=dict[str, FileRecord]
        )
    except (OSError, msgspec.DecodeError):
        return {}
    return {profile.key(profile.path(key)): entry for key, entry in found.items()}


def _put(profile: Profile, file: Path, entry: FileRecord, undo: ExitStack) -> None:
    earlier = _read(profile)
    _write(profile, {**earlier, profile.key(file): entry})
    undo.callback(_write, profile, earlier)


def _write(profile: Profile, entries: dict[str, FileRecord]) -> None:
    path = profile.home / _FILE_NAME
    if not (entries := {key: entry for key, entry in entries.items() if entry != FileRecord()}):
        path.unlink(missing_ok=True)
        return
    profile.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(path, msgspec.json.format(msgspec.json.encode(entries)))
