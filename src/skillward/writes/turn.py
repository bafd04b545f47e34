"""The one write path: a turn checks edits, and records those that are made.

`check` decides and changes nothing. `recording` surrounds the writing, whoever does it: this
process (`apply`), or a host's tool (`calls.py`), or a shell command that has run (`shell.py`).
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Author, Change, Edit
from skillward.history.reads import note_read
from skillward.history.rollback import roll_back, set_aside
from skillward.history.target import Target, contents
from skillward.skills.files import tree_digest
from skillward.store.database import StoreError
from skillward.store.guard import Holds, Unfinished
from skillward.store.notices import post
from skillward.text.display import excerpt
from skillward.workspace import Workspace
from skillward.writes import guard
from skillward.writes.batch import Batch
from skillward.writes.decision import Decision, acceptance_notes, refusal, waiting
from skillward.writes.guard import Deletion
from skillward.writes.operation import Operation
from skillward.writes.receipt import Receipt
from skillward.writes.writer import Writer

if TYPE_CHECKING:
    from skillward.conversations.messages import Conversation

# These bring back what was there, or mend it: a flaw that they uncover is no reason to refuse.
_NEVER_JUDGED = ("undo", "restore", "rollback", "reapply", "import", "fix")


class Turn:
    """One turn of one agent, or one command of a person's."""

    def __init__(self, workspace: Workspace, author: Author, *, process: int | None = None) -> None:
        """`process` is 0 where each hook is a process, so that the turn outlives this one."""
        self.workspace, self.author = workspace, author
        self.writer = workspace.part(Writer)
        self.transaction = self.writer.transaction
        self.process = os.getpid() if process is None else process
        self.batch, self.receipt = Batch(workspace), Receipt()
        self.conversation: Callable[[], Conversation | None] = lambda: None
        """Reads the conversation so far, when a rule needs it. The host sets this."""
        self.touched: set[Target] = set()
        self.deleted: list[tuple[Deletion, Change]] = []
        self.created: dict[Target, Operation] = {}
        self.lock = threading.RLock()
        self._left_to_prove = False

    def announce(self, batch: str, operations: Sequence[Operation]) -> None:
        """A new batch of tool calls begins, and these are its operations."""
        with self.lock:
            self._end_batch()
            self.batch = Batch(self.workspace, batch, list(operations))
            if self.author.actor != "curator" or self.author.batch is None:  # a run is one batch
                self.author = replace(self.author, batch=batch)

    def check(self, edits: Sequence[Edit], *, hold: bool = False) -> Decision:
        """Put these through the guards and the rules. With `hold`, what passes is held."""
        edits = [replace(edit, before=edit.target.read()) for edit in edits]
        gone = [edit for edit in edits if edit.skills[0] and not edit.skills[1]]
        for edit in gone if self.author.is_agent else ():
            delete = Operation("skill", "delete", edit.target.path.name, edit.target)
            if objection := self.objection(guard.deletion_of(self.workspace, delete)):
                return Decision("refused", objection)
        return self.judge(edits, hold=hold)

    def objection(self, deletion: Deletion) -> str | None:
        """The guards: why this must not be destroyed now."""
        from skillward.writes.merge_guard import unsafe_removal

        operation = deletion.operation
        why = self.batch.objection(deletion) or unsafe_removal(
            self.workspace, operation, self.batch.upcoming, self.author.actor
        )
        return f"Skillward refused the {operation}: {why}" if why else None

    def judge(
        self, edits: Sequence[Edit], *, hold: bool = False, to_come: Collection[str] | None = None
    ) -> Decision:
        """The rules, for edits that say what they replace.

        Only a tool call may leave files for later. It gives `to_come`: those that its batch will
        write. A new skill may then wait for any file, and a live one for those.
        """
        from skillward.verify.verifier import Verifier
        from skillward.writes.gate import Gate

        in_chat = self.author.conversation is not None  # an agent does not wait for probes
        verifier = self.writer.verifier if in_chat else self.workspace.part(Verifier)
        gone = [edit.skills[0] for edit in edits if edit.skills[0] and not edit.skills[1]]
        leaving = [*(skill.name for skill in gone), *self.batch.deletes]
        gate = Gate(verifier, self.author, self.conversation, leaving, gone)
        unfinished, parts = self.workspace.unfinished(), []
        for edit in edits:
            if contents(edit.tree) == contents(edit.before):
                parts.append(Decision("accepted", edits=[edit]))
            elif not edit.skills[1] or edit.action in _NEVER_JUDGED:
                parts.append(Decision("held" if hold else "accepted", edits=[edit]))
            else:
                is_new = to_come is not None and not edit.skills[0]
                any_file = is_new or str(edit.target.path) in unfinished
                parts.append(gate.judge(edit, None if any_file else to_come or (), hold=hold))
        states = {part.state for part in parts}
        decision = Decision(
            "refused" if "refused" in states else "held" if "held" in states else "accepted",
            edits=[edit for part in parts for edit in part.edits],
            examined={target: seen for part in parts for target, seen in part.examined.items()},
            losses=[loss for part in parts for loss in part.losses],
            notes=[note for part in parts for note in part.notes],
        )
        decision.awaits_proof = [part.awaits_proof for part in parts] == [True]
        if len(parts) > 1 and any(part.awaits_proof for part in parts):
            decision.losses = [*decision.losses, "Edits of several skills cannot be proven as one."]
        if decision.state == "refused":
            decision.message = refusal(decision.findings)
        return decision

    @contextmanager
    def recording(self, decision: Decision) -> Iterator[None]:
        """Surrounds the writing, which puts its `changes` in the decision. Then keeps the books."""
        with self.transaction.lock():
            yield
            if decision.state != "accepted":
                return
            decision.state = "done"
            self.note(decision.changes)
            decision.notes = [*decision.losses, *decision.notes]
            try:
                for edit in decision.edits:
                    self._settle(edit, decision)
            except StoreError as error:  # the write stands, and is in history
                decision.notes.append(str(error))

    def apply(self, decision: Decision) -> Decision:
        """Make an accepted write, or queue a held one. Raises if its target has changed since."""
        if decision.state not in ("accepted", "held"):
            return decision
        with self.recording(decision):
            for edit in decision.edits:
                if contents(edit.target.read()) != contents(edit.before):
                    name = excerpt(edit.target.path.name)
                    raise RefusedError(f"'{name}' changed while the change was being verified.")
            if decision.state == "held":
                self.queue(decision)
            else:
                decision.changes = self.transaction.apply(decision.edits, self.author)
        return decision

    def submit(self, edits: Sequence[Edit], *, hold: bool = False) -> Decision:
        """Check and apply, with no other write in between."""
        with self.transaction.lock():
            return self.apply(self.check(edits, hold=hold))

    def queue(self, decision: Decision) -> None:
        decision.proposals = self.writer.approvals.queue(decision, self.author)
        decision.message = waiting(decision)
        self._left_to_prove |= decision.awaits_proof

    def note(self, changes: Sequence[Change]) -> None:
        self.receipt.add_changes(changes)
        self.touched |= {change.target for change in changes}

    def release(self) -> None:
        """Let each deletion stand that no longer waits for a write."""
        for item in [item for item in self.batch.held if not self.batch.waits_for(item[0])]:
            self.batch.held.remove(item)
            Holds(self.workspace.records).release(item[1].id)

    def roll_back(self, items: Sequence[tuple[Deletion, Change]], why: str) -> list[str]:
        """Returns what to tell the agent."""
        notes = []
        for item in reversed(list(items)):
            operation, change = item[0].operation, item[1]
            self.batch.forget(item)
            try:
                if done := roll_back(self.transaction, change, why):
                    self.note([done])
                    notes.append(f"Skillward rolled back the {operation}, because {why}.")
            except (OSError, SkillwardError) as error:
                notes.append(
                    f"The {operation} should be rolled back, because {why}, but that failed: "
                    f"{excerpt(str(error))}. `skillward undo {change.id}` tries again."
                )
                post(self.workspace.records, "owner", notes[-1])
        return notes

    def end(self) -> None:
        """Settle all that is open. A skill that still lacks files is set aside."""
        from skillward.services.process import start_module
        from skillward.verify.records import mirror

        workspace = self.workspace
        with self.lock:
            self._end_batch()
            targets = list(self.created)
            if not self.process:  # earlier hooks made them
                keys = Unfinished(workspace.records).of(self.author.conversation)
                targets = [Target("skill", workspace.profile.path(key)) for key in keys]
            for target in (t for t in targets if str(t.path) in workspace.unfinished()):
                if change := set_aside(self.transaction, target, self.author):
                    self.note([change])
                if change and (create := self.created.get(target)):
                    merged = [i for i in self.deleted if self.batch.rests_on(i[0], create)]
                    self._tell(self.roll_back(merged, f"'{create.name}' was never finished"))
            touched, self.created, self.touched = self.touched, {}, set()
            if touched:
                workspace.catalog.refresh()
                mirror(workspace, filter(None, (workspace.catalog.at(t.path) for t in touched)))
                guard.expire(workspace)
            if self._left_to_prove:
                self._left_to_prove, profile = False, workspace.profile
                homes = (str(profile.home), str(profile.hermes_home or ""))
                start_module("skillward.writes.proving", *homes)

    def _settle(self, edit: Edit, decision: Decision) -> None:
        workspace, target, (before, after) = self.workspace, edit.target, edit.skills
        with workspace.store.transaction():
            for file in edit.seen:
                if (content := edit.content(file)) is not None:
                    note_read(workspace, self.author, target, file, content)
            if after and target in decision.examined:
                key, unfinished = self.transaction.history.key(target), Unfinished(workspace.store)
                is_new = before is None or bool(unfinished.get(key)[0])
                decision.notes += acceptance_notes(edit, is_new=is_new)
                if is_new and edit.awaited:
                    unfinished.put(key, edit.awaited, self.author.conversation, self.process)
                elif is_new:
                    unfinished.remove(key)
                digest = tree_digest(after.files)
                self.writer.verifier.record(*decision.examined[target], digest, self.author.model)
                if edit.action in ("create", "edit") and self.author.is_agent:
                    self.writer.approvals.supersede(target)
        if (before and before.frontmatter.data) != (after and after.frontmatter.data):
            workspace.catalog.glance(target.path)  # the next write meets this description
        if before and (not after or after.name != before.name):
            from skillward.writes.references import dangling_note

            names = {before.name} if after else {before.name, target.path.name}
            decision.notes += filter(None, [dangling_note(workspace, target.path, names)])

    def _end_batch(self) -> None:
        self._tell(self.roll_back(self.batch.held, "a write that it counted on never came"))

    def _tell(self, notes: Sequence[str]) -> None:
        for note in notes:
            post(self.workspace.records, "agent", note, self.author.conversation)
