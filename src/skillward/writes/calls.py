"""Takes an agent's tool call through the write path. The host does the writing itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Author, Edit
from skillward.history.log import log
from skillward.history.target import Target, contents
from skillward.rules import MAY_REFUSE
from skillward.rules.context import Environment, Occasion
from skillward.rules.finding import GUTS
from skillward.store.database import StoreError
from skillward.store.guard import Heading
from skillward.verify.stages import Stages
from skillward.workspace import Workspace
from skillward.writes.decision import STAGED, Decision, refusal
from skillward.writes.guard import Deletion
from skillward.writes.operation import Operation, files_in, predict
from skillward.writes.turn import Turn

if TYPE_CHECKING:
    from skillward.writes.shell import Watch

Perform = Callable[[], str | None]
"""Has the host run its tool. Returns the error, or None if it succeeded."""


class _HostError(Exception):
    """The host says that it did not make the write."""


class WriteCall:
    """One call of a writing tool.

    A host that lets us run its tool calls `run`. Any other calls `before`, and then `after`,
    perhaps in another process. No lock spans those, since the user may take an hour to answer:
    `before` keeps what is there, and `after` records what it really finds.
    """

    def __init__(
        self,
        turn: Turn,
        operations: Sequence[Operation],
        *,
        hold: bool = False,
        watch: Watch | None = None,
    ) -> None:
        """With `hold` it waits for approval. `watch` is for what it does beside its operations."""
        self._turn, self._operations, self._hold, self._watch = turn, operations, hold, watch
        self._workspace, self._guard = turn.workspace, turn.guard
        self._is_predictable = all(o.patcher or o.action != "patch" for o in operations)
        self._deletions: Sequence[Deletion] = ()
        self._ran = False

    def run(self, perform: Perform) -> Decision:
        """The write is journalled first, and put back if its real result does not pass."""
        if self._watch and not (watched := self._watch.before()).accepted:
            return watched
        with self._turn.lock:
            decision = self._decide(self._judge, lambda made: self._supervise(made, perform))
            if decision.state == "accepted":  # with no history, and it destroys nothing
                error = perform()
                decision.state, decision.message = ("failed", error) if error else ("done", "")
            self._conclude(decision)
        decision.notes += self._watch.after().notes if self._watch else []
        return decision

    def before(self, *, host_asks: bool = False) -> Decision:
        """Where the `host_asks` the user itself, a held write is not queued.

        An accepted one may lack its warnings, which `after` gives.
        """
        with self._turn.lock:
            decision = self._decide(self._screen, self._keep, host_asks=host_asks)
            if decision.state == "held" and host_asks:
                decision.message = f"Skillward has doubts about this write:\n{decision.reasons}"
            elif not decision.accepted:
                self._conclude(decision)
        if decision.accepted and not self._is_predictable:
            from skillward.writes.shell import Watch

            self._watch = Watch(self._turn, None)  # which can put back a broken result
        return self._watch.before() if decision.accepted and self._watch else decision

    def after(self, error: str | None = None) -> Decision:
        """Record what the host's tool did, or that it failed with this `error`."""
        if self._watch and not self._is_predictable:
            return self._watch.after()
        with self._turn.lock:
            decision = self._record() if error is None else Decision("failed", error)
            self._conclude(decision)
        decision.notes += self._watch.after().notes if self._watch else []
        return decision

    def _decide(
        self,
        judge: Callable[[Sequence[Edit]], Decision],
        go_ahead: Callable[[Decision], Decision],
        *,
        host_asks: bool = False,
    ) -> Decision:
        """The guard, and then under the write lock the gate."""
        turn, operations = self._turn, self._operations
        try:
            self._deletions = self._guard.begin(operations)
            for deletion in self._deletions:
                if objection := self._guard.objection(deletion, turn.author.actor):
                    return Decision("refused", objection)
            with turn.transaction.lock():
                pending = turn.approvals.pending_create
                edits = predict(self._workspace, turn.author, operations, pending)
                named = {operation.target for operation in operations}
                self._hold |= any(e.action == "create" and e.target not in named for e in edits)
                decision = judge(edits)
                if decision.accepted or (decision.state == "held" and host_asks):
                    decision = go_ahead(decision)
                if decision.state == "held" and not host_asks:
                    turn.queue(decision)
                return decision
        except RefusedError as error:
            why = str(error)
        except (OSError, SkillwardError) as error:
            if decided := self._without_history():
                return decided
            why = f"it could not keep a copy first. {str(error).rstrip('.')}."
        return Decision("refused", f"Skillward refused the {operations[0]}: {why}")

    def _without_history(self) -> Decision | None:
        """Where no copy can be kept, a write that destroys nothing can still be judged."""
        if self._ran or not all(operation.only_adds for operation in self._operations):
            return None
        try:
            decision = self._judge(predict(self._workspace, self._turn.author, self._operations))
        except (OSError, SkillwardError):
            return None
        if decision.state == "held":  # there is no queue to put it in
            decision.state, decision.message = "refused", refusal(decision.findings)
        return decision

    def _judge(self, edits: Sequence[Edit]) -> Decision:
        to_come = self._guard.files_to_come(self._operations[0])
        return self._turn.judge(edits, hold=self._hold, to_come=to_come)

    def _screen(self, edits: Sequence[Edit]) -> Decision:
        if not self._hold and surely_passes(self._workspace, self._turn.author, edits):
            return Decision("accepted", edits=list(edits))
        return self._judge(edits)

    def _keep(self, decision: Decision) -> Decision:
        if self._hold and not self._is_predictable:
            raise RefusedError("It needs approval, so send it as a whole file or a replacement.")
        for edit in decision.edits:
            files = files_in(edit.target, self._operations)
            self._turn.keep(edit.target, files if edit.tree else None)
        return decision

    def _supervise(self, decision: Decision, perform: Perform) -> Decision:
        def act() -> bool:
            self._ran = True
            if (error := perform()) is not None:
                decision.state, decision.message = "failed", error
                if not self._is_predictable:
                    return False  # what it left half done cannot be told from another's work
                raise _HostError
            try:
                self._revise(decision)
            except Exception as cause:
                raise RefusedError(f"Its result could not be checked ({cause!r}).") from cause
            return decision.accepted

        held = any(map(self._guard.is_awaiting, [*self._deletions, *self._promise(decision)]))
        decision.edits = [edit.with_same_trees(held=held) for edit in decision.edits]
        with suppress(_HostError):
            self._turn.supervise(decision, act)
        return decision

    def _revise(self, decision: Decision) -> None:
        """The host has the last word on what a write does, so judge what it really wrote."""
        found = [
            replace(edit, tree=edit.target.read(also=files_in(edit.target, self._operations)))
            for edit in decision.edits
        ]
        pairs = list(zip(found, decision.edits, strict=True))
        if any(contents(real.tree) != contents(expected.tree) for real, expected in pairs):
            decision.become(self._judge([replace(edit, findings=()) for edit in found]))
        else:  # modes may differ
            decision.edits = [old if real.tree == old.tree else real for real, old in pairs]

    def _record(self) -> Decision:
        """Judge and record what is on disk. It stands, since `before` let it through."""
        turn, history = self._turn, self._turn.transaction.history
        with turn.transaction.lock():
            actions = {o.target: o.action for o in self._operations if o.target}
            decision = self._judge([e for item in actions.items() if (e := self._found(*item))])
            changes = [
                history.record(edit, history.head_version(edit.target), turn.author)
                for edit in decision.edits
            ]
            turn.record(decision, changes)
        return decision

    def _found(self, target: Target, action: str) -> Edit | None:
        files = files_in(target, self._operations)
        before, after = self._turn.transaction.history.unrecorded(target, files)
        if target.is_live(before) != target.is_live(after):
            action = "create" if target.is_live(after) else "delete"
        return Edit(target, action, after, before=before) if before != after else None

    def _promise(self, decision: Decision) -> list[Deletion]:
        """An edit of a live skill that names files still to come."""
        first = self._operations[0]
        if first.destroys or not decision.awaited:
            return []
        unfinished = self._workspace.unfinished()
        live = (e for e in decision.edits if e.skills[0] and str(e.target.path) not in unfinished)
        awaited = [file for edit in live for file in edit.awaited]
        return [Deletion(first, self._guard.keys(first.name), awaited=awaited)] if awaited else []

    def _conclude(self, decision: Decision) -> None:
        """Tell the guard how the call ended."""
        with suppress(OSError, StoreError):  # the decision must reach the host, whatever the store
            (self._made if decision.state == "done" else self._not_made)(decision)

    def _made(self, decision: Decision) -> None:
        first = self._operations[0]
        for change in decision.changes:
            if change.action == "create":
                self._turn.created[change.target] = first._replace(action="create")
        for edit in decision.edits if first.into else ():
            from skillward.writes.merge_proof import lost_prose

            decision.notes += lost_prose(self._workspace, first, edit.skills[0])
        for deletion in [*self._promise(decision), *self._deletions[:1]]:
            self._guard.destroyed(deletion, decision.changes)  # the whole call goes back with it
        for deletion in self._deletions[1:]:
            own = [c for c in decision.changes if c.target == deletion.operation.target]
            self._guard.destroyed(deletion, own)
        self._guard.succeeded([o for o in self._operations if not o.destroys])

    def _not_made(self, decision: Decision) -> None:
        turn, profile, writes = self._turn, self._workspace.profile, []
        waits = decision.state == "held" or decision.message == STAGED
        outcome: Heading = "refused" if decision.state == "refused" else "failed"
        turn.receipt.add("held" if waits else outcome, self._operations[0].name)
        for operation in self._operations:
            why = _storable(decision, operation)
            fields = {"name": operation.name, "action": operation.action, "why": why}
            if operation.destroys:
                log(profile, f"{outcome}-delete", **fields, actor=turn.author.actor)
                continue
            log(profile, "failed-write", **fields, actor=turn.author.actor, state=decision.state)
            if decision.state == "refused" and decision.findings:
                why = decision.findings[0].message
            writes.append((operation, "it only waits for approval" if waits else why))
        decision.notes += self._guard.failed(writes)


def surely_passes(workspace: Workspace, author: Author, edits: Sequence[Edit]) -> bool:
    """Tells cheaply that the gate would accept these, by the few rules that can stop a write.

    False says nothing: the gate then decides, and knows which errors were there before.
    """
    settings = workspace.settings
    if author.actor != "chat" or settings.gate_mode != "warn" or Stages.for_agent(settings):
        return False
    environment = Environment(workspace, wait_for_probes=False)
    for before, after in (edit.skills for edit in edits):
        if after:
            occasion = Occasion(before=before, errors_only=True)
            found = environment.examine(after, MAY_REFUSE, occasion).findings
            if not after.body.strip() or any(f.blocking or f.subject == GUTS for f in found):
                return False
    return True


def _storable(decision: Decision, operation: Operation) -> str:
    """Why it was not made, without the words of the conversation, which a host's error repeats."""
    if decision.state == "failed" and operation.kind == "memory":
        return "the memory tool turned it down"
    why = decision.message
    for finding in decision.findings:
        why = why.replace(finding.evidence, "")
    return why
