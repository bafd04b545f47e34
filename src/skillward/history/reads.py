"""What each conversation last saw of a file, so that it cannot overwrite what it has not seen."""

from __future__ import annotations

import hashlib
from collections.abc import Callable

from skillward.history.change import Author
from skillward.history.target import Target
from skillward.skills.files import Tree
from skillward.skills.skill import Skill
from skillward.workspace import Workspace

_KEPT = 5000


def note_sighting(
    workspace: Workspace, reader: Author, target: Target, file: str, content: bytes
) -> None:
    store = workspace.records
    with store.transaction():
        newest = store.insert(
            "sightings",
            reader=_key(reader),
            target=workspace.profile.key(target.path),
            file=file,
            sha256=hashlib.sha256(content).hexdigest(),
        )
        store.run("DELETE FROM sightings WHERE id <= ?", newest - _KEPT)


def carry_sightings(
    workspace: Workspace,
    author: Author,
    target: Target,
    before: Callable[[], Tree | None],
    after: Tree,
) -> None:
    """An agent that was up to date stays so through its own change, whichever tool made it."""
    files = workspace.store.rows(
        "SELECT file FROM sightings WHERE reader = ? AND target = ?",
        _key(author),
        workspace.profile.key(target.path),
    )
    old, new = Skill(target.path, (files and before()) or {}), Skill(target.path, after)
    for (file,) in files:
        was, now = old.content(file), new.content(file)
        if now is not None and now != was and not is_stale(workspace, author, target, file, was):
            note_sighting(workspace, author, target, file, now)


def is_stale(
    workspace: Workspace, reader: Author, target: Target, file: str, content: bytes | None
) -> bool:
    """Whether the reader saw this file, and it has changed since."""
    seen = workspace.records.value(
        "SELECT sha256 FROM sightings WHERE reader = ? AND target = ? AND file = ?",
        _key(reader),
        workspace.profile.key(target.path),
        file,
    )
    return bool(seen) and content is not None and seen != hashlib.sha256(content).hexdigest()


def _key(reader: Author) -> str:
    """The background review shares its parent's conversation id, but not what it reads."""
    return f"{reader.actor} {reader.conversation}"
