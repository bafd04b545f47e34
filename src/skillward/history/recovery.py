"""Finishes or rolls back what a process that died left half done."""

from __future__ import annotations

import os
import sqlite3
import time
from contextlib import suppress

from skillward.atomic import TEMPORARY_PREFIX
from skillward.errors import SkillwardError
from skillward.history.change import Author, Edit
from skillward.history.disk import rolled_back
from skillward.history.log import log
from skillward.history.rollback import roll_back, set_aside
from skillward.history.target import Target, contents
from skillward.history.transaction import REVERTING, Transaction
from skillward.history.trees import is_whole, tracked
from skillward.store.notices import post
from skillward.text.display import excerpt

_LONGEST_TURN_SECONDS = 6 * 3600


def recover(transaction: Transaction) -> None:
    """Called with the write lock just taken, so no journal row belongs to a living write."""
    store, journal = transaction.store, transaction.journal
    if rows := journal.all():
        finished = all(_is_finished(transaction, row) for row in rows)
        for row in rows:
            try:
                _settle(transaction, row, finished=finished)
            except (OSError, SkillwardError) as error:  # tried again at the next start
                transaction.workspace.report(f"{row['target']} is half written: {error}")
    with suppress(OSError, SkillwardError):
        for row in filter(_is_orphan, journal.holds()):
            why = "its process ended before the rest of its batch was done"
            if change := roll_back(transaction, transaction.history.get(row["change"]), why):
                post(store, "owner", f"'{excerpt(change.name)}' was put back: {why}.")
        for row in filter(_is_orphan, journal.unfinished()):
            set_aside(
                transaction, Target("skill", transaction.workspace.profile.path(row["target"]))
            )


def _is_orphan(row: sqlite3.Row) -> bool:
    if time.time() - row["at"] > _LONGEST_TURN_SECONDS:
        return True
    try:
        # Process 0 is a host whose hooks each run alone. Outside POSIX, signal 0 is no question.
        if row["process"] and os.name == "posix":
            os.kill(row["process"], 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _target(transaction: Transaction, row: sqlite3.Row) -> Target:
    return Target(row["kind"], transaction.workspace.profile.path(row["target"]))


def _is_finished(transaction: Transaction, row: sqlite3.Row) -> bool:
    try:
        wanted = transaction.history.tree(row["after"])
        found = _target(transaction, row).read(whole=is_whole(wanted), also=tracked(wanted))
    except (OSError, SkillwardError):
        return False
    # Equal bytes prove little where the write also had tool output or modes still to set.
    exact = found == wanted or row["action"] not in REVERTING
    same = (found is None) == (wanted is None) and contents(found) == contents(wanted)
    return same and exact and not row["held"]


def _settle(transaction: Transaction, row: sqlite3.Row, *, finished: bool) -> None:
    history, target, author = (
        transaction.history,
        _target(transaction, row),
        Author.loads(row["author"]),
    )
    before, wanted = history.tree(row["before"]), history.tree(row["after"])
    also = [*tracked(before), *tracked(wanted)]
    found = target.read(whole=is_whole(before) or is_whole(wanted), also=also)
    if not finished and found != before:
        # What is there is kept first: it may be a version that a host has already loaded.
        with transaction.store.transaction(durable=True):
            kept = {p: f for p, f in (found or {}).items() if TEMPORARY_PREFIX not in p}
            left = history.record(Edit(target, "interrupted", kept or None), row["before"], author)
        target.write(found, rolled_back(found or {}, before or {}, wanted or {}))
        log(transaction.workspace.profile, "rollback", name=left.name, why="interrupted")
        write = Edit(target, "rollback", target.read(also=also), note="the write was interrupted")
        start = left.after
    else:
        write, start = Edit(target, row["action"], target.read(also=also)), row["before"]
    if write.tree is None and target.kind == "skill":
        with suppress(OSError):
            target.path.rmdir()  # all that is left of it, if anything is
    with transaction.store.transaction():
        if found != before:
            history.record(write, start, author)
        transaction.journal.remove(row["target"])
        history.versions.release([row["before"], row["after"]])
    if write.action == "rollback":
        text = f"A write to '{excerpt(target.path.name)}' was interrupted, and was rolled back."
        post(transaction.store, "owner", text)
