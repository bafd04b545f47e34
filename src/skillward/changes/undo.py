"""Takes changes back at a person's request. Each of these is itself a change."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import groupby

from skillward.changes.change import Author, Change, Write
from skillward.changes.ledger import Ledger
from skillward.changes.target import Target, contents
from skillward.errors import SkillwardError, UsageError
from skillward.skills.files import Tree
from skillward.text import excerpt


def by_user() -> Author:
    """The author of one command's changes."""
    return Author("user", batch=os.urandom(6).hex())


def undo(ledger: Ledger, changes: Sequence[Change], *, force: bool = False) -> list[Change]:
    """Revert all of these, or none. Later work is overwritten only by `force`."""
    if baseline := next((change for change in changes if change.action == "baseline"), None):
        raise UsageError(f"Change {baseline.id} is a baseline: nothing is known from before it.")
    ordered = sorted(changes, key=lambda change: (change.target.path, -change.id))
    with ledger.lock():
        writes = []
        for target, group in groupby(ordered, lambda change: change.target):
            newest_first = list(group)
            tree = now = ledger.history.look(target).tree
            for change in newest_first:
                tree = _without(ledger, change, tree, force=force)
            if tree != now:
                note = "undoes change " + ", ".join(str(change.id) for change in newest_first)
                writes.append(Write(target, "undo", tree, note=note))
        return ledger.apply(writes, by_user())


def restore(ledger: Ledger, name: str, at: int | None = None, *, force: bool = False) -> Change:
    """Bring back the last version of a removed skill, or the version that change `at` left."""
    history = ledger.history
    with ledger.lock():
        targets = history.named(name)
        for target in targets:
            history.look(target)
        change = history.get(at) if at is not None else _last_removal(ledger, name, targets, force)
        if change.target not in targets:
            raise UsageError(f"Change {change.id} is about '{excerpt(change.name)}'.")
        tree = history.tree(change.before if change.removes else change.after)
        if not change.target.is_live(tree):
            raise UsageError(f"Change {change.id} left no version to restore.")
        write = Write(change.target, "restore", tree, note=f"from change {change.id}")
        if done := ledger.apply([write], by_user()):
            return done[0]
    raise SkillwardError(f"'{excerpt(name)}' already is that version.")


def _last_removal(ledger: Ledger, name: str, targets: Sequence[Target], force: bool) -> Change:
    live = [target for target in targets if target.is_live(target.read())]
    removal = next((change for change in ledger.history.of(targets) if change.removes), None)
    if removal and (force or not live):
        return removal
    replace = " `--force` brings the removed one back all the same." if removal else ""
    raise SkillwardError(
        f"'{excerpt(name)}' exists, at {live[0].path}. For an earlier version, find its change "
        f"with `skillward history {excerpt(name)}` and pass `--at ID`.{replace}"
        if live
        else f"No version of '{excerpt(name)}' is on record."
    )


def _without(ledger: Ledger, change: Change, now: Tree | None, *, force: bool) -> Tree | None:
    """`now` with `change` taken out of it."""
    before, after = ledger.history.tree(change.before), ledger.history.tree(change.after)
    if force or contents(now) == contents(after):
        return before
    later = ledger.history.of([change.target], limit=1)[0]
    raise SkillwardError(
        f"'{excerpt(change.name)}' has changed since change {change.id}: see change {later.id} "
        f"({later.action} by {later.author.actor}). Undo that first, or pass `--force` to "
        "overwrite it; it stays in history."
    )
