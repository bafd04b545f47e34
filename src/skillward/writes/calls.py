"""Takes an agent's tool call through the write path. The host does the writing itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce

from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Edit
from skillward.history.log import log
from skillward.history.target import Target, contents
from skillward.store.database import StoreError
from skillward.writes import guard
from skillward.writes.decision import STAGED, Decision, refusal
from skillward.writes.guard import Deletion
from skillward.writes.operation import Operation, files_in, predict
from skillward.writes.receipt import Heading
from skillward.writes.screening import surely_passes
from skillward.writes.turn import Turn

Perform = Callable[[], str | None]
"""Has the host make the write. Returns its error, or None if it succeeded."""


class _HostError(Exception):
    """The host says that it did not make the write."""


class WriteCall:
    """One call of a writing tool. With `hold`, it waits for approval whatever the rules say.

    A host that lets us run its tool calls `run`. Any other calls `before`, and then `after` or
    `failed`, perhaps in another process. No lock spans those, since the user may take an hour to
    answer: `before` keeps what is there, and `after` records what it really finds.
    """

    def __init__(self, turn: Turn, operations: Sequence[Operation], *, hold: bool = False) -> None:
        self._turn, self._operations, self._hold = turn, operations, hold
        self._workspace, self._history = turn.workspace, turn.transaction.history
        self._deletions: Sequence[Deletion] = ()
        self._ran = False

    @property
    def is_predictable(self) -> bool:
        return all(o.patcher or o.action != "patch" for o in self._operations)

    def run(self, perform: Perform) -> Decision:
        """The write is journalled first, and put back if its real result does not pass."""
        with self._turn.lock:
            decision = self._decide(lambda decision: self._supervise(decision, perform))
            if decision.state == "accepted":  # with no history, and it destroys nothing
                error = perform()
                decision.state, decision.message = ("failed", error) if error else ("done", "")
            return self._conclude(decision)

    def before(self, *, host_asks: bool = False) -> Decision:
        """Where the `host_asks` the user itself, a held write is not queued.

        An accepted one may lack its warnings, which `after` gives.
        """
        with self._turn.lock:
            decision = self._decide(self._keep, host_asks=host_asks, screen=True)
            if decision.accepted:
                return decision
            if decision.state == "held" and host_asks:
                decision.message = f"Skillward has doubts about this write:\n{decision.reasons}"
                return decision
            return self._conclude(decision)

    def after(self) -> Decision:
        turn, history = self._turn, self._history
        with turn.lock, turn.transaction.lock():
            actions = {o.target: o.action for o in self._operations if o.target}
            edits = [edit for item in actions.items() if (edit := self._found(*item))]
            decision = self._judge(edits)
            decision.state, decision.message = "accepted", ""  # it is made, and was let through
            with turn.recording(decision):
                decision.changes = [
                    history.record(edit, history.head_version(edit.target), turn.author)
                    for edit in decision.edits
                ]
            return self._conclude(decision)

    def failed(self, error: str) -> Decision:
        with self._turn.lock:
            return self._conclude(Decision("failed", error))

    def _decide(
        self,
        go_ahead: Callable[[Decision], Decision],
        *,
        host_asks: bool = False,
        screen: bool = False,
    ) -> Decision:
        """Where no copy can be kept, it refuses all that would destroy something."""
        turn, first = self._turn, self._operations[0]
        turn.batch.begin(self._operations)
        try:
            self._deletions = turn.batch.deletions(self._operations)
            if objection := next(filter(None, map(turn.objection, self._deletions)), None):
                return Decision("refused", objection)
            with turn.transaction.lock():
                pending = turn.writer.approvals.pending_create
                edits = predict(self._workspace, turn.author, self._operations, pending)
                named = {operation.target for operation in self._operations}
                self._hold |= any(e.action == "create" and e.target not in named for e in edits)
                screen = screen and not self._hold
                passes = screen and surely_passes(self._workspace, turn.author, edits)
                decision = Decision("accepted", edits=edits) if passes else self._judge(edits)
                if decision.accepted or (decision.state == "held" and host_asks):
                    decision = go_ahead(decision)
                if decision.state == "held" and not host_asks:
                    turn.queue(decision)
                return decision
        except RefusedError as error:
            return Decision("refused", f"Skillward refused the {first}: {error}")
        except (OSError, SkillwardError) as error:
            why = f"it could not keep a copy first. {str(error).rstrip('.')}"
            refused = Decision("refused", f"Skillward refused the {first}: {why}.")
        if self._ran or not all(operation.only_adds for operation in self._operations):
            return refused
        try:
            decision = self._judge(predict(self._workspace, turn.author, self._operations))
        except (OSError, SkillwardError):
            return refused
        if decision.state == "held":  # there is no queue to put it in
            decision.state, decision.message = "refused", refusal(decision.findings)
        return decision

    def _judge(self, edits: Sequence[Edit]) -> Decision:
        to_come = self._turn.batch.files_to_come(self._operations[0])
        return self._turn.judge(edits, hold=self._hold, to_come=to_come)

    def _keep(self, decision: Decision) -> Decision:
        if self._hold and not self.is_predictable:
            raise RefusedError("It needs approval, so send it as a whole file or a replacement.")
        for edit in decision.edits:
            files = files_in(edit.target, self._operations)
            self._turn.writer.keep(edit.target, files if edit.tree else None)
        return decision

    def _supervise(self, decision: Decision, perform: Perform) -> Decision:
        turn = self._turn

        def act() -> bool:
            nonlocal decision
            self._ran = True
            if (error := perform()) is not None:
                decision.state, decision.message = "failed", error
                if not self.is_predictable:
                    return False  # what it left half done cannot be told from another's work
                raise _HostError
            try:
                decision = self._revised(decision)
            except Exception as cause:
                raise RefusedError(f"Its result could not be checked ({cause!r}).") from cause
            return decision.accepted

        held = any(map(turn.batch.waits_for, [*self._deletions, *self._promise(decision)]))
        decision.edits = [edit.with_same_trees(held=held) for edit in decision.edits]
        with suppress(_HostError):
            changes = turn.transaction.supervise(decision.edits, turn.author, act)
            with turn.recording(decision):
                decision.changes = changes or ()
        return decision

    def _revised(self, decision: Decision) -> Decision:
        """The host has the last word on what a write does, so judge what it really wrote."""
        found = [
            replace(edit, tree=edit.target.read(also=files_in(edit.target, self._operations)))
            for edit in decision.edits
        ]
        pairs = list(zip(found, decision.edits, strict=True))
        if any(contents(real.tree) != contents(expected.tree) for real, expected in pairs):
            return self._judge([replace(edit, findings=()) for edit in found])
        edits = [old if real.tree == old.tree else real for real, old in pairs]  # modes may differ
        return replace(decision, edits=edits)

    def _found(self, target: Target, action: str) -> Edit | None:
        before, after = self._history.unrecorded(target, files_in(target, self._operations))
        if target.is_live(before) != target.is_live(after):
            action = "create" if target.is_live(after) else "delete"
        return Edit(target, action, after, before=before) if before != after else None

    def _promise(self, decision: Decision) -> list[Deletion]:
        """An edit of a live skill that names files still to come."""
        first, unfinished = self._operations[0], self._workspace.unfinished()
        live = (e for e in decision.edits if e.skills[0] and str(e.target.path) not in unfinished)
        if first.destroys or not (awaited := [file for edit in live for file in edit.awaited]):
            return []
        return [Deletion(first, guard.scopes(self._workspace, first.name), awaited=awaited)]

    def _conclude(self, decision: Decision) -> Decision:
        with suppress(OSError, StoreError):  # the decision must reach the host, whatever the store
            (self._succeeded if decision.state == "done" else self._not_made)(decision)
        return decision

    def _succeeded(self, decision: Decision) -> None:
        turn = self._turn
        for change in decision.changes:
            if change.action == "create":
                turn.created[change.target] = replace(self._operations[0], action="create")
        for edit in decision.edits if self._operations[0].into else ():
            from skillward.writes.merge_guard import lost_prose

            decision.notes += lost_prose(self._workspace, self._operations[0], edit.skills[0])
        made = [(one, change) for one in self._deletions[:1] for change in decision.changes]
        turn.deleted += made
        turn.batch.hold(made + [(p, c) for p in self._promise(decision) for c in decision.changes])
        turn.release()
        for operation in self._operations:
            if not operation.destroys:
                turn.batch.succeeded(operation)

    def _not_made(self, decision: Decision) -> None:
        """Arm the guard, and roll back what this batch destroyed in the hope of success."""
        turn, profile, armed = self._turn, self._workspace.profile, []
        waits = decision.state == "held" or decision.message == STAGED
        heading: Heading = "refused" if decision.state == "refused" else "failed"
        turn.receipt.add("held" if waits else heading, self._operations[0].name)
        for operation in self._operations:
            fields = {"name": operation.name, "action": operation.action}
            fields |= {"actor": turn.author.actor, "why": _storable(decision, operation)}
            if operation.destroys:
                log(profile, f"{heading}-delete", **fields)
                continue
            log(profile, "failed-write", **fields, state=decision.state)
            found = decision.findings[0].message if decision.findings else fields["why"]
            why = found if decision.state == "refused" else fields["why"]
            why = "it only waits for approval" if waits else why
            failure = guard.failure_of(operation, why, turn.batch.id)
            doomed = turn.batch.failed(operation, failure)
            decision.notes += turn.roll_back(doomed, f"the {operation} did not take effect")
            armed.append((operation, failure))
        for operation, failure in armed:
            guard.arm(self._workspace, operation, failure)


def _storable(decision: Decision, operation: Operation) -> str:
    """Why it was not made, without the words of the conversation, which a host's error repeats."""
    if decision.state == "failed" and operation.kind == "memory":
        return "the memory tool turned it down"
    quotes = filter(None, (finding.evidence for finding in decision.findings))
    return reduce(lambda text, quote: text.replace(quote, ""), quotes, decision.message)
