"""Makes writes all-or-nothing: one at a time, journalled first, and recorded or rolled back."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from skillward.atomic import locked
from skillward.errors import SkillwardError
from skillward.history.change import Author, Change, Edit
from skillward.history.disk import rolled_back
from skillward.history.history import History
from skillward.history.log import log
from skillward.history.target import Target
from skillward.skills.files import Tree, is_tool_output
from skillward.skills.provenance import read_record
from skillward.workspace import Workspace

_LOCK_SECONDS = 60


@dataclass(frozen=True)
class _Intent:
    write: Edit
    tree: Tree | None
    version: int | None
    expected: int | None
    usage: object


class Transaction:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.store = workspace, workspace.store
        self.history = History(workspace)
        self._threads = threading.RLock()
        self._held = False

    @contextmanager
    def lock(self) -> Iterator[None]:
        """The profile's write lock. Whoever takes it first settles what a dead process left."""
        from skillward.history.recovery import recover

        with self._threads, ExitStack() as stack:
            if not self._held:
                self.store.open()
                try:
                    stack.enter_context(
                        locked(self.workspace.profile.home / "write.lock", _LOCK_SECONDS)
                    )
                except TimeoutError:
                    raise SkillwardError("Another process is writing skills. Try again.") from None
                self._held = True
                stack.callback(setattr, self, "_held", False)
                recover(self)
            yield

    def settled_history(self) -> History:
        """For reading. It takes the lock only if a write may have been left half done."""
        open_ends = "SELECT 1 FROM journal UNION SELECT 1 FROM holds UNION SELECT 1 FROM unfinished"
        if self.store.row(open_ends):
            with self.lock():
                pass
        return self.history

    def apply(self, writes: Sequence[Edit], author: Author) -> list[Change]:
        """Make these writes, or none of them."""
        with self.lock(), ExitStack() as stack:
            for write in writes:
                stack.enter_context(write.target.kept_from_host())
            intents = self._begin(writes, author)
            with self._undone_on_error(intents):
                for intent in intents:
                    intent.write.target.write(intent.tree, intent.write.tree)
                changes = self._commit(intents, author)
            self._revive_usage(intents)
            return changes

    def supervise(
        self, writes: Sequence[Edit], author: Author, act: Callable[[], bool]
    ) -> list[Change] | None:
        """Let the host make these writes. If `act` says no, all is put back and None returned.

        If it raises, only what the writes themselves would explain is put back.
        """
        with self.lock():
            intents = self._begin(writes, author)
            with self._undone_on_error(intents):
                if act():
                    return self._commit(intents, author)
            self._abort(intents, wholly=True)
            return None

    def _begin(self, writes: Sequence[Edit], author: Author) -> list[_Intent]:
        intents = []
        with self.store.transaction(durable=True):  # from here on, recovery can do the rest
            for write in writes:
                target, key = write.target, self.history.key(write.target)
                if self.store.row("SELECT 1 FROM journal WHERE target = ?", key):
                    raise SkillwardError(f"An interrupted write to {target.path} is unsettled.")
                sight = self.history.look(target)
                tree, version, usage = sight.tree, sight.version, None
                if not write.tree or any(map(is_tool_output, write.tree)):
                    tree = target.read(whole=True)
                    version, usage = self.history.save(tree, version), self._usage(target)
                expected = self.history.save(write.tree, like=version)
                self.store.insert(
                    "journal",
                    target=key,
                    kind=target.kind,
                    action=write.action,
                    before=version,
                    after=expected,
                    author=author.dumps(),
                    held=write.held,
                )
                intents.append(_Intent(write, tree, version, expected, usage))
        return intents

    def _commit(self, intents: Sequence[_Intent], author: Author) -> list[Change]:
        changes = []
        with self.store.transaction():
            for intent in intents:
                done = replace(intent.write, tree=intent.write.target.read())
                if done.tree != intent.tree:
                    changes.append(self.history.record(done, intent.version, author, intent.usage))
            self._close(intents)
        for change in changes:
            if change.removes:
                fields = {"name": change.name, "action": change.action, "actor": author.actor}
                log(self.workspace.profile, "delete", **fields, change=change.id)
        return changes

    def _abort(self, intents: Sequence[_Intent], *, wholly: bool = False) -> None:
        for intent in reversed(intents):
            target = intent.write.target
            before, wanted = intent.tree or {}, intent.write.tree or {}
            current = target.read(whole=any(map(is_tool_output, {**before, **wanted})))
            # A write can fail because someone else has just saved the same file.
            back = intent.tree if wholly else rolled_back(current or {}, before, wanted)
            if current != back:
                target.write(current, back)
                log(self.workspace.profile, "rollback", name=target.path.name, why="write failed")
        with self.store.transaction():
            self._close(intents)

    def _close(self, intents: Sequence[_Intent]) -> None:
        for intent in intents:
            key = self.history.key(intent.write.target)
            self.store.run("DELETE FROM journal WHERE target = ?", key)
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

    def _revive_usage(self, intents: Sequence[_Intent]) -> None:
        """A skill that comes back gets its pin, origin and counts back, and is active again."""
        for intent in intents:
            target = intent.write.target
            if target.skill(intent.write.tree) and not target.is_live(intent.tree):
                self.revive_usage(target)

    def revive_usage(self, target: Target) -> None:
        kept = self.store.value(
            "SELECT usage FROM changes WHERE target = ? AND removes ORDER BY id DESC",
            self.history.key(target),
        )
        if kept or self._usage(target):
            record = {**json.loads(kept or "{}"), "state": "active", "archived_at": None}
            self.workspace.update_usage({target.path: record})
