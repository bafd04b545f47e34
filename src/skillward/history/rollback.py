"""What Skillward takes back by itself: part of a failed batch, and a skill left unfinished."""

from __future__ import annotations

import os
import time
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from skillward.errors import SkillwardError
from skillward.history import memory
from skillward.history.change import UNKNOWN, Author, Change, Edit
from skillward.history.log import log
from skillward.history.target import Target
from skillward.skills.files import Tree
from skillward.store.guard import Holds, Unfinished, Waiting
from skillward.store.notices import post
from skillward.text.display import excerpt

if TYPE_CHECKING:
    from skillward.history.transaction import Transaction

_LONGEST_TURN_SECONDS = 6 * 3600


def roll_back(
    transaction: Transaction, change: Change, why: str, leave: Collection[str] = ()
) -> Change | None:
    """Put back what `change` took away, but for the paths to `leave` and later work."""
    history, target = transaction.history, change.target
    with transaction.lock():
        now = history.snapshot(target).tree
        before, after = history.tree(change.before), history.tree(change.after)
        if now == after:
            wanted = before
        elif target.kind == "memory":
            wanted = memory.with_entries_back(before, after, now)
        elif change.removes and target.is_live(now):
            wanted = now  # it was made anew, as the batch intended
        else:
            wanted = _with_files_back(before or {}, after or {}, now or {})
        if now and wanted:
            wanted = {**wanted, **{path: now[path] for path in leave if path in now}}
        changes = []
        if wanted != now:
            note = f"change {change.id} was rolled back: {why}"
            edit = Edit(target, "rollback", wanted, note=note)
            changes = transaction.apply([edit], change.author)
            log(history.workspace.profile, "rollback", name=change.name, change=change.id, why=why)
        Holds(transaction.store).release(change.id)
    return next(iter(changes), None)


def set_aside(
    transaction: Transaction, target: Target, author: Author | None = None
) -> Change | None:
    """Take a skill out if it still lacks the files that it was waiting for, and tell its agent."""
    store, key = transaction.store, transaction.history.key(target)
    with transaction.lock():
        awaited, conversation = Unfinished(store).get(key)
        skill = target.skill(target.read())
        if not (missing := [file for file in awaited if skill and not skill.has(file)]):
            Unfinished(store).remove(key)
            return None
        files = excerpt(", ".join(missing), 300)
        write = Edit(target, "set-aside", None, note=f"still missing {files}")
        (change,) = transaction.apply([write], author or UNKNOWN)
        name = excerpt(target.path.name)
        text = (
            f"The skill '{name}' was set aside, because the turn ended without {files}. Create "
            f"it again with those files, or bring it back with `skillward restore {name}`."
        )
        post(store, "agent", text, conversation)
    return change


def settle_orphans(transaction: Transaction) -> None:
    """Roll back and set aside for turns that died. What fails is tried again at the next lock."""
    history, store = transaction.history, transaction.store
    with suppress(OSError, SkillwardError):
        for row in filter(_is_orphan, Holds(store).waiting()):
            why = "its process ended before the rest of its batch was done"
            if change := roll_back(transaction, history.get(row.key), why):
                post(store, "owner", f"'{excerpt(change.name)}' was put back: {why}.")
        for row in filter(_is_orphan, Unfinished(store).waiting()):
            set_aside(transaction, Target("skill", history.workspace.profile.path(row.key)))


def _is_orphan(row: Waiting) -> bool:
    if time.time() - row.at > _LONGEST_TURN_SECONDS:
        return True
    try:
        if row.process:  # 0 is a host whose hooks each run alone
            os.kill(row.process, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _with_files_back(before: Tree, after: Tree, now: Tree) -> Tree:
    lost = {
        path: file
        for path, file in before.items()
        if after.get(path) != file and now.get(path) == after.get(path)
    }
    return {**now, **lost}
