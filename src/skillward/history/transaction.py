"""Makes writes all-or-nothing: one at a time, journalled first, and recorded or rolled back.

Here is the invariant that all of history serves: Skillward never overwrites or removes a byte that
no version holds. `_prepare` stores and reads back what is about to go, or refuses the write, and
`disk` touches only files that still are as they were stored.

A write costs two commits. The first holds both versions and the journal's row, and waits for the
disk. The second records the change and removes that row. `_recover` settles a write that died
between them.
"""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from skillward.atomic import TEMPORARY_PREFIX, locked
from skillward.cache import stamps
from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Author, Change, Edit
from skillward.history.disk import refuse_loss, rolled_back
from skillward.history.history import History
from skillward.history.log import log
from skillward.history.rollback import settle_orphans
from skillward.history.target import Target, contents
from skillward.history.trees import (
    fitted,
    generated_root,
    is_extra,
    is_whole,
    loaded,
    tracked,
    unkept,
)
from skillward.skills.files import Tree
from skillward.skills.provenance import read_record
from skillward.store.history import Journal, JournalRow
from skillward.store.notices import post
from skillward.text.display import excerpt
from skillward.workspace import Workspace

Bookkeeping = Callable[[list[Change]], object]
"""Gets the changes, and writes to the store in their commit. If it raises, they are put back."""

_REVERTING = ("undo", "restore", "rollback")
"""The actions that write a tree out of history."""
_LONGER_THAN_THE_STORE = 2
_MOST_WAITS = 4


class _Write(NamedTuple):
    """An edit in progress. Its `before` and `tree` are exactly what is there and is to be."""

    edit: Edit
    row: JournalRow
    also: Sequence[str]
    """The files in generated folders or behind links that it concerns."""
    usage: object = None
    """Hermes's record of a skill that is being removed."""

    def found(self) -> Tree | None:
        """What is on disk now, with all that either side of the edit holds."""
        whole = is_whole(self.edit.before) or is_whole(self.edit.tree)
        return self.edit.target.read(whole=whole, also=self.also)


class Transaction:
    """Its lock is re-entrant, so a workspace has one: `workspace.part(Transaction)`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.store = workspace, workspace.store
        self.history, self.journal = History(workspace), Journal(workspace.store)
        self._holder: int | None = None

    @contextmanager
    def lock(self) -> Iterator[None]:
        """The profile's write lock. Whoever takes it first settles what a dead process left."""
        with ExitStack() as stack:
            if self._holder != threading.get_ident():
                self.store.open()
                self._wait_for_lock(stack)
                self._holder = threading.get_ident()
                stack.callback(setattr, self, "_holder", None)
                if self.journal.has_open_work():
                    self._recover()
                    settle_orphans(self)
            yield

    def settled_history(self) -> History:
        """For reading. It takes the lock only if a write may have been left half done."""
        if self.journal.has_open_work():
            with self.lock():
                pass
        return self.history

    def apply(
        self, edits: Sequence[Edit], author: Author, bookkeeping: Bookkeeping | None = None
    ) -> list[Change]:
        """Make these edits, or none of them."""
        with self.lock(), ExitStack() as stack:
            for edit in edits:
                stack.enter_context(edit.target.kept_from_host())
            with self._journalled(edits, author) as writes:
                for edit, *_ in writes:
                    edit.target.write(edit.before, edit.tree)
                changes = self._commit(writes, author, bookkeeping)
            for edit, *_ in writes:
                if edit.target.skill(edit.tree) and not edit.target.is_live(edit.before):
                    self._revive_usage(edit.target)
            return changes

    def supervise(
        self,
        edits: Sequence[Edit],
        author: Author,
        act: Callable[[], bool],
        bookkeeping: Bookkeeping | None = None,
    ) -> list[Change] | None:
        """Let the host make these edits. If `act` says no, all is put back and None returned.

        If it raises, only what the edits themselves would explain is put back.
        """
        with self.lock():
            with self._journalled(edits, author) as writes:
                if act():
                    return self._commit(writes, author, bookkeeping)
            self._abort(writes, wholly=True)
            return None

    def _wait_for_lock(self, stack: ExitStack) -> None:
        """Give up soon on a holder that is stuck, and later on a queue that moves."""
        lock = self.workspace.profile.home / "write.lock"
        files = [f"{self.store.path}{ending}" for ending in ("", "-wal")]
        for _ in range(_MOST_WAITS):
            before = stamps(files)
            with suppress(TimeoutError):
                stack.enter_context(locked(lock, self.store.patience + _LONGER_THAN_THE_STORE))
                return
            if stamps(files) == before:
                break
        raise SkillwardError("Another process is writing skills. Try again.")

    @contextmanager
    def _journalled(self, edits: Sequence[Edit], author: Author) -> Iterator[list[_Write]]:
        """Surrounds the writing, and puts all back if that raises."""
        with self.store.transaction(durable=True):
            unsettled = {row.target for row in self.journal.all()}
            for target in (e.target for e in edits if self.history.key(e.target) in unsettled):
                raise SkillwardError(f"An interrupted write to {target.path} is unsettled.")
            writes = [self._prepare(edit, author) for edit in edits]
            for write in writes:
                self.journal.add(write.row)
        try:
            yield writes
        except BaseException as cause:
            try:
                self._abort(writes)
            except (OSError, SkillwardError) as error:
                raise SkillwardError(
                    f"The write failed ({cause}), and so did rolling it back ({error}). Every "
                    "version is in the store, and the next start settles it."
                ) from cause
            raise

    def _prepare(self, edit: Edit, author: Author) -> _Write:
        history, target, reverting = self.history, edit.target, edit.action in _REVERTING
        wanted: Tree = loaded(edit.tree or {})
        also = [path for path, f in wanted.items() if f.is_regular and is_extra(path, wanted)]
        if reverting and is_whole(wanted):  # a generated folder comes back whole or not at all
            also = [path for path in also if not generated_root(path, wanted)]
        now, usage = history.snapshot(target, also=also), None
        if not wanted and target.kind == "skill":
            now, usage = history.keep_whole(target, now), self._usage(target)
        current = now.tree or {}
        for path, why in unkept(wanted).items():
            if not reverting and path not in current:
                raise RefusedError(f"No copy of {target.path / path} can be kept: {why}.")
        if wanted:
            wanted = fitted(target.path, wanted, current, reverting=reverting)
        if target.kind == "skill":
            refuse_loss(target.path, current, wanted)
        history.versions.mend(file for path, file in current.items() if file != wanted.get(path))
        before, after = now.version, history.save(wanted or None, like=now.version)
        key, by = history.key(target), author.dumps()
        return _Write(
            replace(edit, before=self._stored(current, before), tree=self._stored(wanted, after)),
            JournalRow(key, target.kind, edit.action, before, after, by, edit.held),
            [*also, *tracked(current)],
            usage,
        )

    def _stored(self, tree: Tree, version: int | None) -> Tree | None:
        """`tree`, with its large files read from the store, since those on disk may be replaced."""
        if version and any(isinstance(file.source, str) for file in tree.values()):
            listing = self.history.versions.listing(version)
            return {p: listing[p] if isinstance(f.source, str) else f for p, f in tree.items()}
        return tree or None

    def _commit(
        self, writes: Sequence[_Write], author: Author, bookkeeping: Bookkeeping | None
    ) -> list[Change]:
        """Record what is on disk now, which a host may have written otherwise than foreseen."""
        history, made = self.history, {}
        with self.store.transaction():
            # Removals come first, so that a move reads in order.
            for edit, row, also, usage in sorted(writes, key=lambda write: bool(write.edit.tree)):
                if (found := edit.target.read(also=also)) == edit.before:
                    continue
                after = row.after if found == edit.tree else None
                made[edit.target] = history.record(
                    replace(edit, tree=found), row.before, author, after=after, usage=usage
                )
                if is_whole(edit.tree) and edit.action in _REVERTING:
                    history.heads.update(row.target, whole=row.after)
            self._close(writes)
            changes = [made[edit.target] for edit, *_ in writes if edit.target in made]
            if bookkeeping:
                bookkeeping(changes)
        history.log_removals(changes)
        return changes

    def _abort(self, writes: Sequence[_Write], *, wholly: bool = False) -> None:
        for write in reversed(writes):
            self._put_back(write, write.found(), "write failed", wholly=wholly)
        self._close(writes)

    def _put_back(
        self, write: _Write, found: Tree | None, why: str, *, wholly: bool = False
    ) -> None:
        """Others' work stays: a write can fail because someone has just saved the same file."""
        edit = write.edit
        back = rolled_back(found or {}, edit.before or {}, edit.tree or {}, wholly=wholly)
        if found != back:
            edit.target.write(found, back)
            log(self.workspace.profile, "rollback", name=edit.target.path.name, why=why)

    def _close(self, writes: Sequence[_Write]) -> None:
        with self.store.transaction():
            for write in writes:
                self.journal.remove(write.row.target)
            self.history.versions.release(v for w in writes for v in (w.row.before, w.row.after))

    def _recover(self) -> None:
        """The lock has just been taken, so no row of the journal belongs to a living write."""
        writes = [*map(self._resumed, self.journal.all())]
        finished = all(map(_is_finished, writes))
        for write in writes:
            try:
                self._settle(write, finished=finished)
            except (OSError, SkillwardError) as error:  # tried again at the next start
                self.workspace.report(f"{write.row.target} is half written: {error}")

    def _resumed(self, row: JournalRow) -> _Write:
        before, after = self.history.tree(row.before), self.history.tree(row.after)
        edit = Edit(self.history.target(row), row.action, after, before=before)
        return _Write(edit, row, [*tracked(before), *tracked(after)])

    def _settle(self, write: _Write, *, finished: bool) -> None:
        """Record an interrupted write if all of it was `finished`, and else roll it back."""
        history, edit, author = self.history, write.edit, Author.loads(write.row.author)
        target, found, start = edit.target, write.found(), write.row.before
        if not finished and found != edit.before:
            # What is there is kept first: it may be a version that a host has already loaded.
            kept = {p: f for p, f in (found or {}).items() if TEMPORARY_PREFIX not in p}
            with self.store.transaction(durable=True):
                left = history.record(Edit(target, "interrupted", kept or None), start, author)
            self._put_back(write, found, "interrupted")
            edit = replace(edit, action="rollback", note="the write was interrupted")
            start = left.after
        tree = target.read(also=write.also)
        if tree is None and target.kind == "skill":
            with suppress(OSError):
                target.path.rmdir()  # all that is left of it, if anything is
        with self.store.transaction():
            if found != edit.before:
                history.record(replace(edit, tree=tree), start, author)
            self._close([write])
        if edit is not write.edit:
            text = f"A write to '{excerpt(target.path.name)}' was interrupted, and was rolled back."
            post(self.store, "owner", text)

    def _usage(self, target: Target) -> object:
        root = self.workspace.hermes_root
        return (read_record(root / ".usage.json") or {}).get(target.path.name) if root else None

    def _revive_usage(self, target: Target) -> None:
        """A skill that comes back gets its pin, origin and counts back, and is active again."""
        removals = self.history.changes.find(target=self.history.key(target), removes=True, limit=1)
        kept = removals[0]["usage"] if removals else None
        if kept or self._usage(target):
            record = {**json.loads(kept or "{}"), "state": "active", "archived_at": None}
            self.workspace.update_usage({target.path: record})


def _is_finished(write: _Write) -> bool:
    wanted = write.edit.tree
    try:
        found = write.edit.target.read(whole=is_whole(wanted), also=tracked(wanted))
    except (OSError, SkillwardError):
        return False
    if write.row.action in _REVERTING:  # it also sets modes, and brings generated folders back
        return found == wanted and not write.row.held
    same = (found is None) == (wanted is None) and contents(found) == contents(wanted)
    return same and not write.row.held
