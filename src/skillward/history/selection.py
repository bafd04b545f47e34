"""Finds the changes that a person means by a name, a path, an id or a time."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from skillward.errors import SkillwardError, UsageError
from skillward.history.change import Change
from skillward.history.diffs import diff_trees, summary
from skillward.history.history import History
from skillward.history.target import Target
from skillward.profile import Profile, is_shared
from skillward.skills.files import Tree
from skillward.store.database import Store, StoreError
from skillward.store.history import Changes
from skillward.text.display import did_you_mean, excerpt
from skillward.text.names import normal
from skillward.workspace import Workspace

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


class OnRecord(NamedTuple):
    """One name of a skill or memory file, in one of its places."""

    target: Target
    name: str
    identity: str


class ChangeSpan(NamedTuple):
    """Consecutive changes of one skill or memory file, with their net effect."""

    changes: Sequence[Change]
    """Newest first."""
    before: Tree | None
    after: Tree | None

    @classmethod
    def of(cls, history: History, changes: Sequence[Change]) -> ChangeSpan:
        oldest = changes[-1]
        moved = history.find(id=oldest.follows) if oldest.follows else []
        after = history.tree(changes[0].after)
        return cls(changes, history.completed((moved or [oldest])[0].before, after), after)

    @property
    def summary(self) -> str:
        return summary(self.before, self.after)

    @property
    def diff(self) -> str:
        return diff_trees(self.before, self.after)


def moment(text: str, *, end_of_day: bool = False) -> float:
    """`30m`, `12h` or `7d` ago, or an ISO date or time, which is local unless it says otherwise."""
    if ago := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([smhdw])", text.strip().lower()):
        return time.time() - float(ago[1]) * _SECONDS[ago[2]]
    try:
        if end_of_day and len(text.strip()) <= len("2000-01-01"):
            day = date.fromisoformat(text.strip())
            return datetime.combine(day, datetime.max.time()).timestamp()
        given = datetime.fromisoformat(text.strip())
        # History shows whole seconds, and a time copied from it means that change.
        return given.timestamp() + 0.999999 * (end_of_day and not given.microsecond)
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"'{excerpt(text)}' is no time. Give 30m, 12h, 7d, 2026-03-01 or 2026-03-01T14:00."
        ) from None


def is_in_roots(workspace: Workspace, target: Target) -> bool:
    roots = [root.path for root in workspace.roots]
    if target.kind in ("memory", "cron"):
        return not workspace.scoped or workspace.hermes_root in roots
    return any(map(target.path.is_relative_to, roots))


def on_record(history: History) -> list[OnRecord]:
    """All of it, or what is in the folders that a person named."""
    workspace = history.workspace
    every = (
        OnRecord(Target(kind, workspace.profile.path(key)), name, identity)
        for kind, key, name, identity in history.changes.names()
    )
    return [k for k in every if not workspace.scoped or is_in_roots(workspace, k.target)]


def scope(history: History, name: str | None = None) -> list[Target] | None:
    """What a command is about: what has this name, or is in the given folders. None is all."""
    if name is not None:
        return named(history, name)
    return [known.target for known in on_record(history)] if history.workspace.scoped else None


def named(history: History, name: str) -> list[Target]:
    """What is or was called `name`, in each place where it has been."""
    return list(dict.fromkeys(t for places in identities(history, name).values() for t in places))


def identities(history: History, name: str) -> dict[str, list[Target]]:
    """The places of each skill with that path, or category and name, or else with that name.

    Those outside the roots count only if none is inside.
    """
    workspace, every = history.workspace, on_record(history)
    is_name = bool(name) and ".." not in name.split("/")
    spellings = {normal(name), f"{normal(name)}.md"} if is_name else set()

    def is_not_replaced(known: OnRecord) -> bool:
        head = history.heads.get(history.key(known.target))
        return not head or head.identity == known.identity

    by_path = [known for known in every if "/" in name and _has_path(known.target, name)]
    by_name = (k for k in every if spellings & {normal(k.name), normal(k.target.path.name)})
    found = [*filter(is_not_replaced, by_path)] or by_path or [*by_name]
    if found := [known for known in found if is_in_roots(workspace, known.target)] or found:
        return {
            identity: [*map(history.target, history.heads.of(identity))] or [target]
            for target, _, identity in found
        }
    if is_name and (entry := workspace.catalog.find(name)):
        return {entry.path: [Target("skill", entry.folder)]}
    hint = _in_other_profile(workspace.profile, name) or did_you_mean(name, (k.name for k in every))
    raise UsageError(f"Nothing called '{excerpt(name)}' is on record.{hint}")


def since(history: History, name: str | None, when: str) -> list[Change]:
    """What happened here since then, newest first."""
    return history.find(scope(history, name), since=moment(when), baselines=False, imported=False)


def spans(history: History, changes: Sequence[Change]) -> Iterator[ChangeSpan]:
    """One for each skill or memory file that is not as it was."""
    grouped: dict[str, list[Change]] = {}
    for change in changes:
        grouped.setdefault(change.identity, []).append(change)
    for group in grouped.values():
        span = ChangeSpan.of(history, group)
        if span.before != span.after or group[0].target != group[-1].target:
            yield span


def by_id(history: History, word: str | None) -> Change | None:
    """A number is a change's id, unless there is no such change and a skill has that name."""
    if not (word and word.isascii() and word.isdigit() and len(word) < 19):
        return None
    if not history.find(id=int(word)) and any(known.name == word for known in on_record(history)):
        return None
    return history.get(int(word))


def chosen(history: History, word: str | None) -> Change:
    """The change with this id, or the latest of this name, or of all."""
    if change := by_id(history, word) or history.latest(scope(history, word)):
        return change
    raise SkillwardError("No change is on record.")


def in_force(history: History, name: str | None) -> list[Change]:
    """What a bare `undo` goes back through: neither undos and rollbacks, nor what is undone."""
    found = history.find(scope(history, name), baselines=False, imported=False, undone_by=None)
    return [change for change in found if change.action not in ("undo", "rollback", "interrupted")]


def last_of_removed(name: str, changes: Sequence[Change], live: Sequence[Target]) -> Change:
    """The one of a name's changes that holds its last version. Raises if it is still `live`."""
    gone = (c for c in changes if c.removes or (c.imported and not c.target.path.exists()))
    last = next(gone, None)
    for target in (t for t in live if not last or t.kind == "skill" or t == last.target):
        force = " `--force` brings the removed one back all the same." if last else ""
        raise SkillwardError(
            f"'{excerpt(name)}' exists, at {target.path}. For an earlier version, find its change "
            f"with `skillward history {excerpt(name)}` and pass `--at ID`, or `--at DATE`.{force}"
        )
    if not last:
        raise SkillwardError(f"No version of '{excerpt(name)}' is on record.")
    return last


def at(history: History, name: str, changes: Sequence[Change], when: int | float) -> Change:
    """The one of a name's changes that has this id, or that left the version of this moment."""
    if isinstance(when, int):
        if (change := history.get(when)).id not in {one.id for one in changes}:
            raise UsageError(f"Change {change.id} is about '{excerpt(change.name)}'.")
        return change
    last: dict[str, Change] = {c.identity: c for c in reversed(changes) if c.at <= when}
    found = [change for change in last.values() if change.after is not None and not change.removes]
    if len(found) > 1:
        paths = ", ".join(str(change.target.path) for change in found)
        raise UsageError(f"Several were called '{excerpt(name)}' then. Give one of: {paths}.")
    if not found:
        raise SkillwardError(f"No version of '{excerpt(name)}' from that time is on record.")
    return found[0]


def _has_path(target: Target, given: str) -> bool:
    ending = Path(given.strip("/")).parts
    is_it = target.path == Path(os.path.abspath(os.path.expanduser(given)))
    return is_it or (bool(ending) and target.path.parts[-len(ending) :] == ending)


def _in_other_profile(profile: Profile, name: str) -> str:
    for home in profile.siblings():
        with closing(Store(home)) as other, suppress(StoreError):
            if any(not is_shared(row["target"]) for row in Changes(other).find(name=name)):
                folder = home.parent if home.name == "skillward" else home
                called = folder.name if folder.parent.name == "profiles" else "default"
                return f" Another Hermes profile has it: `hermes profile use {called}`."
    return ""
