"""Takes changes back at a person's request. Each of these is itself a change."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import groupby

from skillward.errors import SkillwardError, UsageError
from skillward.history.change import Author, Change, Edit
from skillward.history.target import Target, contents
from skillward.history.transaction import Transaction
from skillward.skills.files import Tree
from skillward.text.display import excerpt


def by_user() -> Author:
    """The author of one command's changes."""
    return Author("user", batch=os.urandom(6).hex())


def undo(
    transaction: Transaction, changes: Sequence[Change], *, force: bool = False
) -> list[Change]:
    """Revert all of these, or none. Later work is overwritten only by `force`."""
    if baseline := next((change for change in changes if change.action == "baseline"), None):
        raise UsageError(f"Change {baseline.id} is a baseline: nothing is known from before it.")
    ordered = sorted(changes, key=lambda change: (change.target.path, -change.id))
    with transaction.lock():
        writes = []
        for target, group in groupby(ordered, lambda change: change.target):
            newest_first = list(group)
            tree = now = transaction.history.look(target).tree
            for change in newest_first:
                tree = _without(transaction, change, tree, force=force)
            if tree != now:
                note = "undoes change " + ", ".join(str(change.id) for change in newest_first)
                writes.append(Edit(target, "undo", tree, note=note))
        return transaction.apply(writes, by_user())


def restore(
    transaction: Transaction, name: str, at: int | None = None, *, force: bool = False
) -> Change:
    """Bring back the last version of a removed skill, or the version that change `at` left."""
    history = transaction.history
    with transaction.lock():
        targets = history.named(name)
        for target in targets:
            history.look(target)
        change = (
            history.get(at) if at is not None else _last_removal(transaction, name, targets, force)
        )
        if change.target not in targets:
            raise UsageError(f"Change {change.id} is about '{excerpt(change.name)}'.")
        tree = history.tree(change.before if change.removes else change.after)
        if not change.target.is_live(tree):
            raise UsageError(f"Change {change.id} left no version to restore.")
        write = Edit(change.target, "restore", tree, note=f"from change {change.id}")
        if done := transaction.apply([write], by_user()):
            return done[0]
    raise SkillwardError(f"'{excerpt(name)}' already is that version.")


def _last_removal(
    transaction: Transaction, name: str, targets: Sequence[Target], force: bool
) -> Change:
    live = [target for target in targets if target.is_live(target.read())]
    removal = next((change for change in transaction.history.of(targets) if change.removes), None)
    if removal and (force or not live):
        return removal
    replace = " `--force` brings the removed one back all the same." if removal else ""
    raise SkillwardError(
        f"'{excerpt(name)}' exists, at {live[0].path}. For an earlier version, find its change "
        f"with `skillward history {excerpt(name)}` and pass `--at ID`.{replace}"
        if live
        else f"No version of '{excerpt(name)}' is on record."
    )


def _without(
    transaction: Transaction, change: Change, now: Tree | None, *, force: bool
) -> Tree | None:
    """`now` with `change` taken out of it."""
    before, after = transaction.history.tree(change.before), transaction.history.tree(change.after)
    if force or contents(now) == contents(after):
        return before
    later = transaction.history.of([change.target], limit=1)[0]
    raise SkillwardError(
        f"'{excerpt(change.name)}' has changed since change {change.id}: see change {later.id} "
        f"({later.action} by {later.author.actor}). Undo that first, or pass `--force` to "
        "overwrite it; it stays in history."
    )
