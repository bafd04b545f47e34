"""Takes an agent's write through the gate and the ledger. The host does the writing itself."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from skillward.errors import RefusedError
from skillward.history.change import Author, Edit
from skillward.history.reads import note_sighting
from skillward.history.sync import Sync
from skillward.history.target import Target, contents
from skillward.history.transaction import Transaction
from skillward.skills.files import tree_digest
from skillward.store.database import StoreError
from skillward.verify.verifier import Verifier
from skillward.workspace import Workspace
from skillward.writes import outcome
from skillward.writes.approvals import Approvals
from skillward.writes.gate import Draft, Ruling, judge
from skillward.writes.losses import dangling_note
from skillward.writes.outcome import Outcome
from skillward.writes.prediction import Plan, plan
from skillward.writes.step import Step

Perform = Callable[[], str | None]
"""Has the host make the write. Returns its error, or None if it succeeded."""


@dataclass(frozen=True)
class Request:
    """One tool call."""

    steps: Sequence[Step]
    author: Author
    perform: Perform
    to_come: Collection[str] = ()
    """The files of the same skill that later calls of its batch will write."""
    held: Callable[[Sequence[str]], bool] = lambda awaited: False
    """Whether it rests on later calls, given the files that it awaits."""
    transcript: Sequence[Mapping[str, Any]] = ()
    leaving: Collection[str] = ()
    """The skills that its batch deletes."""


class _HostError(Exception):
    """The host says that it did not make the write."""


class Writer:
    """A library's write path. A host keeps one for as long as it runs."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.transaction = Transaction(workspace)
        self.verifier = Verifier(workspace, wait_for_probes=False)
        self.approvals = Approvals(self.transaction)
        self.sync = Sync(self.transaction)

    def submit(self, request: Request) -> Outcome:
        """Raises where no copy can be kept, with the disk as it was."""
        with self.transaction.lock():
            plans = plan(request.steps, request.author, self.approvals, self.transaction.history)
            rulings = self.rule(plans, request)
            if any(p.unborn for p in plans) or any(
                r.decision != "accept" for r in rulings.values()
            ):
                return self.turn_away(plans, rulings, request.author)
            return self._perform(plans, rulings, request)

    def rule(self, plans: Sequence[Plan], request: Request) -> dict[Target, Ruling]:
        unfinished = self.workspace.unfinished()
        rulings = {}
        for one in plans:
            target, (before, after) = one.target, one.skills
            if after and contents(one.after) != contents(one.before):
                is_new = before is None or str(target.path) in unfinished
                to_come = None if is_new else request.to_come
                draft = Draft(
                    before, after, request.author, to_come, request.transcript, request.leaving
                )
                rulings[target] = judge(self.verifier, draft)
        return rulings

    def turn_away(
        self, plans: Sequence[Plan], rulings: Mapping[Target, Ruling], author: Author
    ) -> Outcome:
        if any(ruling.decision == "refuse" for ruling in rulings.values()):
            return outcome.refusal(rulings.values())
        outcomes = []
        with self.workspace.store.transaction(durable=True):
            for one in plans:
                if ruling := rulings.get(one.target):
                    write = Edit(one.target, one.action, one.after)
                    proposal = self.approvals.propose(write, author, ruling)
                    outcomes.append(outcome.held(ruling, proposal.id))
        return replace(outcomes[0], message="\n".join(each.message for each in outcomes))

    def _perform(
        self, plans: list[Plan], rulings: dict[Target, Ruling], request: Request
    ) -> Outcome:
        errors: list[str] = []

        def act() -> bool:
            if (error := request.perform()) is not None:
                errors.append(error)
                if any(step.action == "patch" and not step.patcher for step in request.steps):
                    return False  # what it left half done cannot be told from another's work
                raise _HostError
            try:
                self._revise(plans, rulings, request)
            except Exception as cause:
                raise RefusedError(f"Its result could not be checked ({cause!r}).") from cause
            return all(ruling.decision == "accept" for ruling in rulings.values())

        held = request.held([file for ruling in rulings.values() for file in ruling.awaited])
        added = {target: ruling.added for target, ruling in rulings.items()}
        writes = [
            Edit(p.target, p.action, p.after, added.get(p.target, ()), held=held) for p in plans
        ]
        with suppress(_HostError):
            changes = self.transaction.supervise(writes, request.author, act)
        if errors:
            return Outcome("failed", errors[0])
        if changes is None:
            return self.turn_away(plans, rulings, request.author)
        notes: list[str] = []
        try:
            for done in plans:
                notes += self.settle(done, rulings.get(done.target), request.author)
        except StoreError as error:  # the write stands, and is in history
            notes.append(str(error))
        unfinished = self.workspace.unfinished()
        live = [ruling for target, ruling in rulings.items() if str(target.path) not in unfinished]
        return Outcome(
            "done",
            findings=[finding for ruling in rulings.values() for finding in ruling.added],
            notes=notes,
            status=live[0].verdict.status if len(live) == 1 and not live[0].awaited else None,
            changes=changes,
            awaited=[file for ruling in live for file in ruling.awaited],
        )

    def _revise(self, plans: list[Plan], rulings: dict[Target, Ruling], request: Request) -> None:
        """The host has the last word on what a write does, so judge what it really wrote."""
        for number, expected in enumerate(plans):
            if (found := expected.target.read()) == expected.after:
                continue
            done = plans[number] = replace(expected, after=found)
            if contents(done.after) != contents(expected.after):
                rulings.pop(done.target, None)
                rulings |= self.rule([done], request)

    def settle(self, done: Plan, ruling: Ruling | None, author: Author) -> list[str]:
        """Keep the books on a write that was made, and say what the agent should know of it."""
        workspace, target = self.workspace, done.target
        before, after = done.skills
        notes = []
        with workspace.store.transaction():
            for file in done.seen:
                if (content := done.content(file)) is not None:
                    note_sighting(workspace, author, target, file, content)
            if ruling and after:
                is_new = before is None or str(target.path) in workspace.unfinished()
                notes += outcome.acceptance_notes(ruling, is_new=is_new)
                self._await_files(target, ruling.awaited if is_new else (), author)
                digest = tree_digest(after.files)
                self.verifier.record(ruling.verdict, ruling.examination, digest, author.model)
                if done.action in ("create", "edit"):
                    self.approvals.supersede(target)
        if (before and before.frontmatter.data) != (after and after.frontmatter.data):
            workspace.catalog.glance(
                target.path
            )  # the next write is compared with this description
        if before and (not after or after.name != before.name):
            names = {before.name} if after else {before.name, target.path.name}
            notes += filter(None, [dangling_note(workspace, target.path, names)])
        return notes

    def _await_files(self, target: Target, files: Sequence[str], author: Author) -> None:
        store, key = self.workspace.store, self.transaction.history.key(target)
        store.run("DELETE FROM unfinished WHERE target = ?", key)
        if files:
            owner = {"conversation": author.conversation, "process": os.getpid()}
            store.insert("unfinished", target=key, files=json.dumps(files), at=time.time(), **owner)
