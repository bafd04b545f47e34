"""What each conversation last saw of a file, so that it cannot overwrite what it has not seen."""

from __future__ import annotations

import hashlib
from collections.abc import Callable

from skillward.history.change import Author
from skillward.history.target import Target
from skillward.skills.files import Tree
from skillward.skills.skill import Skill
from skillward.store.guard import Reads
from skillward.workspace import Workspace


def note_read(
    workspace: Workspace, reader: Author, target: Target, file: str, content: bytes
) -> None:
    key, digest = workspace.profile.key(target.path), hashlib.sha256(content).hexdigest()
    Reads(workspace.records).put(_key(reader), key, file, digest)


def carry_sightings(
    workspace: Workspace,
    author: Author,
    target: Target,
    before: Callable[[], Tree | None],
    after: Tree,
) -> None:
    """An agent that was up to date stays so through its own change, whichever tool made it."""
    files = Reads(workspace.store).of(_key(author), workspace.profile.key(target.path))
    old, new = Skill(target.path, (before() if files else None) or {}), Skill(target.path, after)
    for file in files:
        was, now = old.content(file), new.content(file)
        if now is not None and now != was and not is_stale(workspace, author, target, file, was):
            note_read(workspace, author, target, file, now)


def is_stale(
    workspace: Workspace, reader: Author, target: Target, file: str, content: bytes | None
) -> bool:
    """Whether the reader saw this file, and it has changed since."""
    seen = Reads(workspace.records).of(_key(reader), workspace.profile.key(target.path)).get(file)
    return bool(seen) and content is not None and seen != hashlib.sha256(content).hexdigest()


def _key(reader: Author) -> str:
    """The background review shares its parent's conversation id, but not what it reads."""
    return f"{reader.actor} {reader.conversation}"
