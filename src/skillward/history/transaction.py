"""Makes writes all-or-nothing: one at a time, journalled first, and recorded or rolled back.

Here is the invariant that all of history serves: Skillward never overwrites or removes a byte that
no version holds. `_begin` stores and reads back what is about to go, or refuses the write, and
`disk` touches only files that still are as they were stored.
"""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

from skillward.atomic import locked
from skillward.cache import stamp
from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Author, Change, Edit
from skillward.history.disk import refuse_loss, rolled_back
from skillward.history.history import History
from skillward.history.log import log
from skillward.history.target import Target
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
from skillward.store.history import Journal
from skillward.workspace import Workspace

REVERTING = ("undo", "restore", "rollback")
"""The actions that write a tree out of history."""
_LONGER_THAN_THE_STORE = 2
_MOST_WAITS = 4


@dataclass(frozen=True)
class _Intent:
    edit: Edit
    """Its tree is exactly what will be written."""
    tree: Tree | None
    version: int | None
    expected: int | None
    also: Sequence[str]
    usage: object


class Transaction:
    """Its lock is re-entrant, so a workspace has one: `workspace.part(Transaction)`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.store = workspace, workspace.store
        self.history, self.journal = History(workspace), Journal(workspace.store)
        self._threads = threading.RLock()
        self._held = False

    @contextmanager
    def lock(self) -> Iterator[None]:
        """The profile's write lock. Whoever takes it first settles what a dead process left."""
        from skillward.history.recovery import recover

        with ExitStack() as stack:
            self._wait(lambda seconds: self._threads.acquire(timeout=seconds))
            stack.callback(self._threads.release)
            if not self._held:
                self.store.open()
                file = self.workspace.profile.home / "write.lock"
                self._wait(lambda seconds: stack.enter_context(locked(file, seconds)))
                self._held = True
                stack.callback(setattr, self, "_held", False)
                recover(self)
            yield

    def settled_history(self) -> History:
        """For reading. It takes the lock only if a write may have been left half done."""
        if self.journal.all() or self.journal.holds() or self.journal.unfinished():
            with self.lock():
                pass
        return self.history

    def apply(self, edits: Sequence[Edit], author: Author) -> list[Change]:
        """Make these edits, or none of them."""
        with self.lock(), ExitStack() as stack:
            for edit in edits:
                stack.enter_context(edit.target.kept_from_host())
            intents = self._begin(edits, author)
            with self._undone_on_error(intents):
                for intent in intents:
                    intent.edit.target.write(intent.tree, intent.edit.tree)
                changes = self._commit(intents, author)
            for intent in intents:
                target = intent.edit.target
                if target.skill(intent.edit.tree) and not target.is_live(intent.tree):
                    self.revive_usage(target)
            return changes

    def supervise(
        self, edits: Sequence[Edit], author: Author, act: Callable[[], bool]
    ) -> list[Change] | None:
        """Let the host make these edits. If `act` says no, all is put back and None returned.

        If it raises, only what the edits themselves would explain is put back.
        """
        with self.lock():
            intents = self._begin(edits, author)
            with self._undone_on_error(intents):
                if act():
                    return self._commit(intents, author)
            self._abort(intents, wholly=True)
            return None

    def revive_usage(self, target: Target) -> None:
        """A skill that comes back gets its pin, origin and counts back, and is active again."""
        removals = self.history.changes.find(target=self.history.key(target), removes=True, limit=1)
        kept = removals[0]["usage"] if removals else None
        if kept or self._usage(target):
            record = {**json.loads(kept or "{}"), "state": "active", "archived_at": None}
            self.workspace.update_usage({target.path: record})

    def _wait(self, acquire: Callable[[float], object]) -> None:
        """Give up soon on a holder that is stuck, and later on a queue that moves."""
        files = [f"{self.store.path}{suffix}" for suffix in ("", "-wal")]
        for _ in range(_MOST_WAITS):
            before = [*map(stamp, files)]
            with suppress(TimeoutError):
                if acquire(self.store.patience + _LONGER_THAN_THE_STORE) is not False:
                    return
            if [*map(stamp, files)] == before:
                break
        raise SkillwardError("Another process is writing skills. Try again.")

    def _begin(self, edits: Sequence[Edit], author: Author) -> list[_Intent]:
        unsettled = {row["target"] for row in self.journal.all()}
        with self.store.transaction(durable=True):  # from here on, recovery can do the rest
            intents = [self._prepare(edit) for edit in edits]
            for intent in intents:
                edit, key = intent.edit, self.history.key(intent.edit.target)
                if key in unsettled:
                    raise SkillwardError(
                        f"An interrupted write to {edit.target.path} is unsettled."
                    )
                self.journal.add(
                    target=key,
                    kind=edit.target.kind,
                    action=edit.action,
                    before=intent.version,
                    after=intent.expected,
                    author=author.dumps(),
                    held=edit.held,
                )
        return intents

    def _prepare(self, edit: Edit) -> _Intent:
        history, target, reverting = self.history, edit.target, edit.action in REVERTING
        wanted = loaded(edit.tree) if edit.tree else {}
        is_single = not reverting or not is_whole(wanted)
        extras = [path for path, f in wanted.items() if f.is_regular and is_extra(path, wanted)]
        also = [path for path in extras if is_single or not generated_root(path, wanted)]
        now, usage = history.snapshot(target, also=also), None
        if not wanted and target.kind == "skill":
            usage = self._usage(target)
            now = history.keep_whole(target, now)
        current = now.tree or {}
        if not reverting:
            for path, why in unkept(wanted, lambda path: path not in current).items():
                raise RefusedError(f"No copy of {target.path / path} can be kept: {why}.")
        if wanted:
            wanted = dict(fitted(target.path, wanted, current, reverting=reverting))
        if target.kind == "skill":
            refuse_loss(target.path, current, wanted)
        history.versions.mend(file for path, file in current.items() if file != wanted.get(path))
        expected = history.save(wanted or None, like=now.version)
        return _Intent(
            replace(edit, tree=self._stored(wanted, expected)),
            self._stored(current, now.version),
            now.version,
            expected,
            [*also, *tracked(current)],
            usage,
        )

    def _stored(self, tree: Tree, version: int | None) -> Tree | None:
        """`tree`, with its large files read from the store, since those on disk may be replaced."""
        if version and any(isinstance(file.source, str) for file in tree.values()):
            listing = self.history.versions.listing(version)
            return {p: listing[p] if isinstance(f.source, str) else f for p, f in tree.items()}
        return tree or None

    def _commit(self, intents: Sequence[_Intent], author: Author) -> list[Change]:
        changes: dict[Target, Change] = {}
        with self.store.transaction():
            for intent in sorted(intents, key=lambda i: bool(i.edit.tree)):  # a move reads in order
                target = intent.edit.target
                done = replace(intent.edit, tree=target.read(also=intent.also))
                if done.tree != intent.tree:
                    changes[target] = self.history.record(
                        done, intent.version, author, intent.usage
                    )
                    if is_whole(intent.edit.tree) and done.action in REVERTING:
                        self.history.heads.update(self.history.key(target), whole=intent.expected)
            self._close(intents)
        for change in changes.values():
            if change.removes:
                fields = {"name": change.name, "action": change.action, "actor": author.actor}
                log(self.workspace.profile, "delete", **fields, change=change.id)
        return [changes[i.edit.target] for i in intents if i.edit.target in changes]

    def _abort(self, intents: Sequence[_Intent], *, wholly: bool = False) -> None:
        for intent in reversed(intents):
            target = intent.edit.target
            before, wanted = intent.tree or {}, intent.edit.tree or {}
            current = target.read(whole=is_whole(before) or is_whole(wanted), also=intent.also)
            # A write can fail because someone else has just saved the same file.
            back = rolled_back(current or {}, before, wanted, wholly=wholly)
            if current != back:
                target.write(current, back)
                log(self.workspace.profile, "rollback", name=target.path.name, why="write failed")
        with self.store.transaction():
            self._close(intents)

    def _close(self, intents: Sequence[_Intent]) -> None:
        for intent in intents:
            self.journal.remove(self.history.key(intent.edit.target))
        self.history.versions.release(v for i in intents for v in (i.expected, i.version))

    @contextmanager
    def _undone_on_error(self, intents: Sequence[_Intent]) -> Iterator[None]:
        try:
            yield
        except BaseException as cause:
            try:
                self._abort(intents)
            except (OSError, SkillwardError) as error:
                raise SkillwardError(
                    f"The write failed ({cause}), and so did rolling it back ({error}). Every "
                    "version is in the store, and the next start settles it."
                ) from cause
            raise

    def _usage(self, target: Target) -> object:
        root = self.workspace.hermes_root
        return (read_record(root / ".usage.json") or {}).get(target.path.name) if root else None
