"""Notices what changed on disk without passing the gate. It records, and never reverts."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from skillward.errors import SkillwardError
from skillward.history.change import UNKNOWN, Author, Change
from skillward.history.history import BASELINED
from skillward.history.log import log
from skillward.history.target import Target, memory_targets
from skillward.history.transaction import Transaction
from skillward.store.database import StoreError
from skillward.store.notices import post
from skillward.text.display import counted, excerpt

Stamped = tuple[Target, int]
_PER_TRANSACTION = 50


class Sync:
    def __init__(self, transaction: Transaction) -> None:
        self._ledger, self._workspace = transaction, transaction.workspace
        self._last: object = None
        self.unkept: list[Target] = []
        """What the last run could not keep a copy of."""

    def run(
        self,
        author_of: Callable[[Target], Author] = lambda _: UNKNOWN,
        progress: Callable[[Sequence[Stamped]], Iterable[Stamped]] = iter,
    ) -> list[Change]:
        """Record every difference, oldest first. The first run takes the baseline."""
        workspace, history = self._workspace, self._ledger.history
        workspace.catalog.refresh(save=self._last is None)
        memories = [(t, _stamp(t)) for t in memory_targets(workspace.profile) if history.covers(t)]
        state = (workspace.catalog.generation, memories, workspace.store.identity)
        if state == self._last:
            return []
        changes, batch = [], os.urandom(6).hex()

        def author(target: Target) -> Author:
            """What one look finds can be undone together, such as a whole category removed."""
            found_by = author_of(target)
            return replace(found_by, batch=found_by.batch or batch)

        with self._ledger.lock():
            due, self.unkept = iter(progress(self._due(memories))), []
            while group := list(islice(due, _PER_TRANSACTION)):
                with workspace.store.transaction(durable=True):
                    changes += [self._look(*item, author) for item in group]
            self._note_baseline()
            found = [change for change in changes if change]
            self._report(found)
        self._last = (*state[:2], workspace.store.identity)
        return found

    def _due(self, memories: Sequence[Stamped]) -> list[Stamped]:
        """What may differ from the record: removals first, so that a move reads in order."""
        workspace, key = self._workspace, self._workspace.profile.key
        heads = workspace.store.rows(
            "SELECT target, stamp FROM heads WHERE live AND kind != 'cron'"
        )
        stamps = dict(map(tuple, heads))
        due = [(t, stamp) for t, stamp in memories if stamps.pop(key(t.path), -1) != stamp]
        due += [
            (Target("skill", entry.folder), entry.stamp)
            for entry in workspace.catalog.entries
            if stamps.pop(key(entry.path), None) != entry.stamp
        ]
        missing = (Target("skill", workspace.profile.path(target)) for target in stamps)
        due = [(target, 0) for target in missing if self._ledger.history.covers(target)] + due
        unsettled = {row["target"] for row in workspace.store.rows("SELECT target FROM journal")}
        return [item for item in due if key(item[0].path) not in unsettled]

    def _look(
        self, target: Target, stamp: int, author_of: Callable[[Target], Author]
    ) -> Change | None:
        try:
            return self._ledger.history.look(target, author_of(target), stamp).change
        except StoreError:
            raise
        except (OSError, SkillwardError) as error:
            self._workspace.report(f"No copy of {target.path} could be kept: {error}")
            self.unkept.append(target)
            return None

    def _note_baseline(self) -> None:
        workspace = self._workspace
        known = set(json.loads(workspace.store.get(BASELINED) or "[]"))
        folders = [root.path for root in workspace.roots]
        folders += [
            t.path for t in memory_targets(workspace.profile) if self._ledger.history.covers(t)
        ]
        if not known.issuperset(roots := set(map(workspace.profile.key, folders))):
            workspace.store.put(BASELINED, json.dumps(sorted(known | roots)))

    def _report(self, changes: Sequence[Change]) -> None:
        for change in changes:
            if change.removes:
                fields = {"name": change.name, "action": change.action, "change": change.id}
                log(self._workspace.profile, "delete", **fields, actor=change.author.actor)
        if archived := [change.name for change in changes if change.action == "archive"]:
            text = (
                f"Hermes archived {counted(len(archived), 'skill')} "
                f"({excerpt(', '.join(archived), 300)}). `skillward restore NAME` brings one back."
            )
            post(self._workspace.store, "owner", text)


def _stamp(target: Target) -> int:
    """-1 for a memory file that does not exist."""
    with suppress(OSError):
        status = os.stat(target.path)
        return hash((status.st_ctime_ns, status.st_size, status.st_ino))
    return -1
