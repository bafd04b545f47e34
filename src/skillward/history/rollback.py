"""What Skillward takes back by itself: part of a failed batch, and a skill left unfinished."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from skillward.history import memory
from skillward.history.change import Author, Change, Edit
from skillward.history.log import log
from skillward.history.target import Target
from skillward.skills.files import Tree
from skillward.store.guard import Holds, Unfinished
from skillward.store.notices import post
from skillward.text.display import excerpt

if TYPE_CHECKING:
    from skillward.history.transaction import Transaction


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
            changes = transaction.apply(
                [Edit(target, "rollback", wanted, note=note)], change.author
            )
            log(
                transaction.workspace.profile,
                "rollback",
                name=change.name,
                change=change.id,
                why=why,
            )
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
        (change,) = transaction.apply([write], author or Author("unknown"))
        name = excerpt(target.path.name)
        text = (
            f"The skill '{name}' was set aside, because the turn ended without {files}. Create "
            f"it again with those files, or bring it back with `skillward restore {name}`."
        )
        post(store, "agent", text, conversation)
    return change


def _with_files_back(before: Tree, after: Tree, now: Tree) -> Tree:
    lost = {
        path: file
        for path, file in before.items()
        if after.get(path) != file and now.get(path) == after.get(path)
    }
    return {**now, **lost}
