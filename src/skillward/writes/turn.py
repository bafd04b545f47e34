"""The one write path: a turn checks edits, and records those that are made.

`check` decides and changes nothing. Then this process writes (`apply`), or a host does while we
wait (`supervise`), or has done so already (`record`).
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from skillward.errors import RefusedError
from skillward.history.change import Author, Change, Edit
from skillward.history.reads import note_read
from skillward.history.rollback import set_aside
from skillward.history.target import Target, contents
from skillward.history.transaction import Transaction
from skillward.skills.files import tree_digest
from skillward.store.database import StoreError
from skillward.store.guard import Unfinished
from skillward.store.notices import post
from skillward.text.display import excerpt
from skillward.workspace import Workspace
from skillward.writes.approvals import Approvals
from skillward.writes.decision import Decision, acceptance_notes, waiting
from skillward.writes.guard import Guard
from skillward.writes.operation import Operation
from skillward.writes.receipt import Receipt

if TYPE_CHECKING:
    from skillward.conversations.messages import Conversation
    from skillward.verify.verifier import Verifier


class Turn:
    """One turn of one agent, or one command of a person's."""

    def __init__(self, workspace: Workspace, author: Author) -> None:
        self.workspace, self.author = workspace, author
        self.process = os.getpid()
        """0 where each hook is a process, so that the turn outlives this one."""
        self.transaction, self.approvals = workspace.part(Transaction), Approvals(workspace)
        self.guard, self.receipt = Guard(workspace, self.note), Receipt()
        self.conversation: Callable[[], Conversation | None] = lambda: None
        """Reads the conversation so far, when a rule needs it. The host sets this."""
        self.touched: set[Target] = set()
        self.created: dict[Target, Operation] = {}
        self.lock = threading.RLock()
        self._left_to_prove = False

    @property
    def verifier(self) -> Verifier:
        """In a conversation, one that does not wait for a program's help."""
        from skillward.verify.verifier import Verifier

        return Verifier(self.workspace, wait_for_probes=self.author.conversation is None)

    def announce(self, batch: str, operations: Sequence[Operation]) -> None:
        """A new batch of tool calls begins, and these are its operations."""
        with self.lock:
            self._tell(self.guard.end_batch())
            self.guard.announce(batch, operations)
            if self.author.actor != "curator" or self.author.batch is None:  # a run is one batch
                self.author = replace(self.author, batch=batch)

    def check(self, edits: Sequence[Edit], *, hold: bool = False) -> Decision:
        """Put these through the guard and the gate. With `hold`, what passes is held."""
        edits = [replace(edit, before=edit.target.read()) for edit in edits]
        gone = [edit for edit in edits if edit.skills[0] and not edit.skills[1]]
        for edit in gone if self.author.is_agent else ():
            delete = Operation("skill", "delete", edit.target.path.name, edit.target)
            if objection := self.guard.objection(self.guard.deletion(delete), self.author.actor):
                return Decision("refused", objection)
        return self.judge(edits, hold=hold)

    def judge(
        self, edits: Sequence[Edit], *, hold: bool = False, to_come: Collection[str] | None = None
    ) -> Decision:
        """The gate alone, for edits that say what they replace."""
        from skillward.writes.gate import Gate

        gate = Gate(self.verifier, self.author, self.conversation, edits, self.guard.leaving)
        return gate.judge(hold=hold, to_come=to_come)

    def apply(self, decision: Decision) -> Decision:
        """Make an accepted write, or queue a held one. Raises if its target has changed since."""
        if decision.state not in ("accepted", "held"):
            return decision
        with self.transaction.lock():
            for edit in decision.edits:
                if contents(edit.target.read()) != contents(edit.before):
                    name = excerpt(edit.target.path.name)
                    raise RefusedError(f"'{name}' changed while the change was being verified.")
            if decision.state == "held":
                self.queue(decision)
            else:
                bookkeeping = partial(self._store_results, decision)
                self._done(
                    decision, self.transaction.apply(decision.edits, self.author, bookkeeping)
                )
        return decision

    def supervise(self, decision: Decision, act: Callable[[], bool]) -> None:
        """Let `act` make an accepted write. If it returns False or raises, that is put back."""
        with self.transaction.lock():
            bookkeeping = partial(self._store_results, decision)
            changes = self.transaction.supervise(decision.edits, self.author, act, bookkeeping)
            if changes is not None:
                self._done(decision, changes)

    def record(self, decision: Decision, changes: Sequence[Change]) -> None:
        """The write is on disk and in history, and stands whatever the gate has found."""
        with self.transaction.lock():
            try:
                with self.workspace.store.transaction():
                    self._store_results(decision, changes)
            except StoreError as error:
                decision.notes.append(str(error))
            self._done(decision, changes)

    def submit(self, edits: Sequence[Edit], *, hold: bool = False) -> Decision:
        """Check and apply, with no other write in between."""
        with self.transaction.lock():
            return self.apply(self.check(edits, hold=hold))

    def keep(self, target: Target, files: Sequence[str] | None) -> None:
        """Store these files of a target, or all of it. Raises if something is left unkept."""
        with self.transaction.lock():
            for path, why in self.transaction.history.keep(target, files).items():
                raise RefusedError(f"No version holds {target.path / excerpt(path, 300)}: {why}.")

    def queue(self, decision: Decision) -> None:
        decision.proposals = self.approvals.queue(decision, self.author)
        decision.message = waiting(decision)
        self._left_to_prove |= decision.awaits_proof

    def note(self, changes: Sequence[Change]) -> None:
        self.receipt.add_changes(changes)
        self.touched |= {change.target for change in changes}

    def end(self) -> None:
        """Settle all that is open. A skill that still lacks files is set aside."""
        from skillward.services.process import start_module
        from skillward.verify.records import update_hermes_usage

        workspace = self.workspace
        with self.lock:
            self._tell(self.guard.end_batch())
            targets = list(self.created)
            if not self.process:  # earlier hooks made them
                keys = Unfinished(workspace.records).of(self.author.conversation)
                targets = [Target("skill", workspace.profile.path(key)) for key in keys]
            for target in (t for t in targets if str(t.path) in workspace.unfinished()):
                if change := set_aside(self.transaction, target, self.author):
                    self.note([change])
                if change and (create := self.created.get(target)):
                    self._tell(self.guard.abandoned(create))
            touched, self.created, self.touched = self.touched, {}, set()
            if touched:
                workspace.catalog.refresh()
                update_hermes_usage(
                    workspace, filter(None, (workspace.catalog.at(t.path) for t in touched))
                )
                self.guard.expire()
            if self._left_to_prove:
                self._left_to_prove, profile = False, workspace.profile
                homes = (str(profile.home), str(profile.hermes_home or ""))
                start_module("skillward.writes.proving", *homes)
            if not self.process:
                self.receipt.load(workspace.records, self.author.conversation)

    def _store_results(self, decision: Decision, _: Sequence[Change]) -> None:
        """What the store must know of a write beside its changes."""
        workspace, unfinished = self.workspace, Unfinished(self.workspace.store)
        for edit in decision.edits:
            target, (before, after) = edit.target, edit.skills
            for file in edit.seen:
                if (content := edit.content(file)) is not None:
                    note_read(workspace, self.author, target, file, content)
            if not after or target not in decision.examined:
                continue
            key = workspace.profile.key(target.path)
            is_new = before is None or bool(unfinished.get(key)[0])
            decision.notes += acceptance_notes(edit, is_new=is_new)
            if is_new and edit.awaited:
                unfinished.put(key, edit.awaited, self.author.conversation, self.process)
            elif is_new:
                unfinished.remove(key)
            digest = tree_digest(after.files)
            self.verifier.record(*decision.examined[target], digest, self.author.model)
            if edit.action in ("create", "edit") and self.author.is_agent:
                self.approvals.supersede(target)

    def _done(self, decision: Decision, changes: Sequence[Change]) -> None:
        decision.state, decision.message, decision.changes = "done", "", changes
        decision.notes[:0] = decision.losses
        self.note(changes)
        for edit in decision.edits:
            folder, (before, after) = edit.target.path, edit.skills
            if (before and before.frontmatter.data) != (after and after.frontmatter.data):
                # The next write meets this description.
                self.workspace.catalog.quick_refresh(folder)
            if before and (not after or after.name != before.name):
                from skillward.writes.references import dangling_note

                names = {before.name} if after else {before.name, folder.name}
                decision.notes += filter(None, [dangling_note(self.workspace, folder, names)])

    def _tell(self, notes: Sequence[str]) -> None:
        for note in notes:
            post(self.workspace.records, "agent", note, self.author.conversation)
