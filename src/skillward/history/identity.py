"""Follows a skill through renames and moves, and a folder of skills when its project moves."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from skillward.history.change import UNKNOWN, Author, Change
from skillward.history.target import Target
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import Skill
from skillward.store.history import Head
from skillward.text.secrets import find_secrets

if TYPE_CHECKING:
    from skillward.history.history import History

_MOVE_SECONDS = 24 * 3600


def new_identity() -> str:
    return os.urandom(8).hex()


def identify(
    history: History, head: Head, skill: Skill | None, author: Author
) -> tuple[str, Change | None]:
    """The identity of what has just appeared at `head` and, if it was moved there, its removal."""

    def is_live(identity: str) -> bool:
        return any(place.live for place in history.heads.of(identity))

    for other in history.heads.like(skill.name, skill.description, author.batch) if skill else ():
        place = history.target(other)
        if other.target == head.target or os.path.lexists(place.path / SKILL_FILE):
            continue
        if other.live and _resembles(place.skill(history.tree(other.version)), skill):
            if author != UNKNOWN:  # its removal is not on record yet
                return other.identity, history.snapshot(place, author).change
            history.heads.update(other.target, live=False, version=None)
            return other.identity, None  # a baseline: nothing happened that could be undone
        if not is_live(other.identity):
            for removal in history.find(target=other.target, removes=True, limit=1):
                if _is_move(history, removal, skill, author):
                    return other.identity, removal
    return head.identity if head.identity and not is_live(head.identity) else new_identity(), None


def follow_moved_roots(history: History, folders: Sequence[Path]) -> dict[str, str | None]:
    """A renamed project keeps its history. Returns the roots that have to be noted."""
    known = history.roots.all()
    now = {history.workspace.profile.key(folder): _inodes(folder) for folder in folders}
    for key in now.keys() - known.keys():
        for old in known:
            if _has_moved(history, old, key, same_inodes=bool(now[key]) and now[key] == known[old]):
                with history.store.transaction():
                    history.roots.move(top_of(old), top_of(key))
                    history.roots.put(key, now[key])
                break
    return {key: at for key, at in now.items() if key not in known or at not in (None, known[key])}


def relocated(history: History, target: Target) -> Target:
    """Where a skill belongs now, if the project or the home folder that held it is gone."""
    old = max(filter(target.path.is_relative_to, history.root_paths()), default=None)
    if target.kind != "skill" or not old or old.parent.parent.exists():
        return target
    roots = (root.path for root in history.workspace.roots)
    alike = [root for root in roots if root.parts[-2:] == old.parts[-2:]]
    here = [root for root in alike if Path.cwd().is_relative_to(root.parent.parent)]
    new = max(here, key=lambda root: len(root.parts), default=next(iter(alike), old))
    return Target("skill", new / target.path.relative_to(old))


def top_of(root: str) -> str:
    """The folder of a root, which may be a pattern."""
    return root.partition(f"{os.sep}*")[0]


def _is_move(history: History, removal: Change, skill: Skill | None, author: Author) -> bool:
    """Within one batch a moved skill may be edited too. Otherwise its text must be the same."""
    was = removal.target.skill(history.tree(removal.before))
    if author.batch and removal.author.batch == author.batch:
        return _resembles(was, skill)
    is_recent = time.time() - removal.at < _MOVE_SECONDS
    return bool(is_recent and was and skill and was.text == skill.text)


def _resembles(old: Skill | None, new: Skill | None) -> bool:
    """Whether a skill that came as another went is that one, moved and perhaps edited."""
    if not (old and new):
        return False
    one, other = ({*filter(None, map(str.strip, s.body.split("\n")))} for s in (old, new))
    # That a secret was taken out on the way does not make it another skill.
    one -= {line for line in one - other if find_secrets(line)}
    shared, fewest = len(one & other), min(len(one), len(other))
    if old.name == new.name or old.description == new.description:
        return shared >= fewest / 2
    return shared >= max(5, 0.8 * fewest)


def _has_moved(history: History, old: str, new: str, *, same_inodes: bool) -> bool:
    """Across disks: its project is gone, and most of its skills are at the new place."""
    was, now = map(history.workspace.profile.path, (old, new))
    if os.path.realpath(was) == str(now):  # a link took its place, as dotfile managers do
        return True
    if was.parts[-2:] != now.parts[-2:] or was.exists():
        return False
    if same_inodes or was.parent.parent.exists():
        return same_inodes
    heads = map(history.workspace.profile.path, history.heads.stamps())
    found = [(now / path.relative_to(was)).exists() for path in heads if was in path.parents]
    return sum(found) > len(found) / 2


def _inodes(folder: Path) -> str | None:
    """What stays the same when the project around a folder of skills is renamed."""
    with suppress(OSError):
        if folder.is_dir():
            return str([path.stat().st_ino for path in (folder, *folder.parents[:2])])
    return None
