"""One turn of one agent: its batches, what they may destroy, and the receipt for the user."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any

from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Author, Change
from skillward.history.log import log
from skillward.history.rollback import roll_back, set_aside
from skillward.history.target import Target
from skillward.routing.regression import RouteCheck
from skillward.store.database import StoreError
from skillward.store.notices import post
from skillward.text.display import excerpt
from skillward.verify.records import mirror
from skillward.writes import guard, outcome
from skillward.writes.batch import Batch, Loss, Setback, loss_of
from skillward.writes.merge_guard import unproven_merge
from skillward.writes.outcome import Outcome
from skillward.writes.prediction import plan
from skillward.writes.receipt import Receipt
from skillward.writes.step import Step
from skillward.writes.writer import Perform, Request, Writer

_SETBACKS_KEPT = 50


class Turn:
    def __init__(self, writer: Writer, author: Author) -> None:
        self.writer, self.workspace = writer, writer.workspace
        self.author = author
        self.receipt = Receipt()
        self.transcript: Sequence[Mapping[str, Any]] = ()
        """The conversation so far, in memory only. The host keeps it up to date."""
        self.touched: set[Target] = set()
        self._batch = Batch(self.workspace)
        self._setbacks: list[Setback] = []
        self._losses: list[tuple[Loss, Change]] = []
        self._creates: dict[Target, Step] = {}
        self._lock = threading.RLock()

    def announce(self, batch: str, steps: Sequence[Step]) -> None:
        """A new batch begins, and these are its steps."""
        with self._lock:
            self._end_batch()
            self._batch = Batch(self.workspace, batch, list(steps))
            if self.author.actor != "curator" or self.author.batch is None:  # a run is one batch
                self.author = replace(self.author, batch=batch)

    def write(self, steps: Sequence[Step], perform: Perform) -> Outcome:
        """Take one tool call through the guards and the gate."""
        with self._lock:
            self._batch.begin(steps)
            losses = self._losses_of(steps)
            replaced = [loss_of(self.workspace, s).text for s in steps if s.action == "replace"]
            if objection := next(filter(None, map(self.objection, losses)), None):
                result = Outcome("refused", objection)
            else:
                result = self._submit(steps, losses, perform)
            self.note(result.changes)
            if result.state == "done":
                self._succeeded(steps, losses, " ".join(replaced), result)
                return result
            return replace(result, notes=[*result.notes, *self._failed(steps, result)])

    def note(self, changes: Sequence[Change]) -> None:
        self.receipt.add_changes(changes)
        self.touched |= {change.target for change in changes}

    def objection(self, loss: Loss) -> str | None:
        """Why this must not be destroyed now."""
        step, batch = loss.step, self._batch
        if step.action == "delete" and (why := batch.why_it_survives(step)):
            return f"Skillward refused the {step}: {why}. A merge keeps its surviving skill."
        window = self.workspace.settings.delete_guard_seconds
        failures = (
            setback.failure
            for setback in reversed(self._setbacks)
            if (now := setback.batch == batch.id is not None)
            or time.time() - setback.failure.at < window
            if not (setback.lifted and batch.shares_target(step, setback.step))
            if batch.rests_on(loss, setback.step, same_batch=now)
        )
        recent = guard.failure_before(self.workspace, step, retried=bool(batch.waits_for(loss)))
        if failure := recent or next(failures, None):
            return (
                f"Skillward refused the {step}: {failure}, so its content may exist nowhere else. "
                "Nothing was removed. Mend that write first; a successful one lifts this. If you "
                f"do mean to remove it, do so in a call of its own, {window:g} s after the failure."
            )
        routes = self.workspace.part(RouteCheck)
        return unproven_merge(self.workspace, routes, step, batch.upcoming, self.author.actor)

    def end(self) -> None:
        """Settle all that is open. A skill that still lacks files is set aside."""
        with self._lock:
            self._end_batch()
            unfinished = self.workspace.unfinished()
            for target, create in self._creates.items():
                if str(target.path) not in unfinished:
                    continue
                if change := set_aside(self.writer.transaction, target, self.author):
                    self.note([change])
                    merged = [i for i in self._losses if self._batch.rests_on(i[0], create)]
                    self._tell(self._roll_back(merged, f"'{create.name}' was never finished"))
            touched, self._creates, self.touched = self.touched, {}, set()
            if touched:
                self.workspace.catalog.refresh()
                mirror(
                    self.workspace,
                    filter(None, (self.workspace.catalog.at(t.path) for t in touched)),
                )

    def _losses_of(self, steps: Sequence[Step]) -> list[Loss]:
        """Steps of one call fail together, so what the call itself makes good needs no guard."""
        writes = [step for step in steps if not step.destroys]
        losses = (loss_of(self.workspace, step) for step in steps if step.destroys)
        return [loss for loss in losses if not any(self._batch.rests_on(loss, w) for w in writes)]

    def _submit(self, steps: Sequence[Step], losses: Sequence[Loss], perform: Perform) -> Outcome:
        batch, tried = self._batch, []

        def held(awaited: Sequence[str]) -> bool:
            return any(map(batch.waits_for, [*losses, *self._promise(steps[0], awaited)]))

        def once() -> str | None:
            tried.append(True)
            return perform()

        to_come = batch.files_to_come(steps[0])
        if steps[0].action == "remove_file" and "SKILL.md" in to_come:
            to_come.add(steps[0].file)  # the mention of it goes later in this batch
        request = Request(steps, self.author, once, to_come, held, self.transcript, batch.deletes)
        try:
            return self.writer.submit(request)
        except RefusedError as error:
            return Outcome("refused", f"Skillward refused the {steps[0]}: {error}")
        except (OSError, SkillwardError) as error:
            if tried or not all(step.only_adds for step in steps):
                why = f"it could not keep a copy first. {str(error).rstrip('.')}"
                return Outcome("refused", f"Skillward refused the {steps[0]}: {why}.")
        # With no history to write to, what destroys nothing may still go ahead.
        plans = plan(steps, self.author, None, self.writer.transaction.history)
        rulings = self.writer.rule(plans, request).values()
        if any(ruling.decision != "accept" for ruling in rulings):
            return outcome.refusal(rulings)
        failure = perform()
        added = [finding for ruling in rulings for finding in ruling.added]
        return Outcome("done", findings=added) if failure is None else Outcome("failed", failure)

    def _promise(self, step: Step, awaited: Sequence[str]) -> list[Loss]:
        if not awaited or step.action == "create" or step.destroys:
            return []
        return [Loss(step, guard.scopes(self.workspace, step.name), awaited=awaited)]

    def _succeeded(
        self, steps: Sequence[Step], losses: Sequence[Loss], replaced: str, result: Outcome
    ) -> None:
        batch = self._batch
        for step in steps:
            if not step.destroys:
                guard.lift(self.workspace, step, replaced)
                self._setbacks = [left for s in self._setbacks if (left := self._unmended(s, step))]
                batch.written |= guard.scopes(self.workspace, step.name)
        for change in result.changes:
            if change.action == "create":
                self._creates[change.target] = replace(steps[0], action="create")
        made = [(loss, change) for loss in losses[:1] for change in result.changes]
        self._losses += made
        made += [(p, c) for p in self._promise(steps[0], result.awaited) for c in result.changes]
        batch.held += made
        self._release([item for item in batch.held if not batch.waits_for(item[0])])

    def _unmended(self, setback: Setback, done: Step) -> Setback | None:
        batch = self._batch
        if batch.repeats(done, setback.step):
            return None
        if done.kind != "skill" or not batch.shares_target(done, setback.step):
            return setback
        # Within one batch the agent has not seen the failure, so this write is no answer to it.
        return replace(setback, lifted=True) if setback.batch == batch.id else None

    def _failed(self, steps: Sequence[Step], result: Outcome) -> list[str]:
        """Note the failure, and roll back what this batch destroyed in the hope of success."""
        batch, profile, notes = self._batch, self.workspace.profile, []
        state = "held" if result.message == outcome.STAGED else result.state
        self.receipt.add("failed" if state == "done" else state, steps[0].name)
        for step in steps:
            fields = {"name": step.name, "action": step.action, "actor": self.author.actor}
            if step.destroys:
                event = "refused-delete" if result.state == "refused" else "failed-delete"
                log(profile, event, **fields, why=result.message)
                continue
            log(profile, "failed-write", **fields, state=result.state, why=_unquoted(result))
            failure = guard.failure_of(step, _reason(result))
            self._setbacks = [*self._setbacks[-_SETBACKS_KEPT:], Setback(step, failure, batch.id)]
            if not batch.will_retry(step):
                doomed = [item for item in batch.held if batch.rests_on(item[0], step)]
                notes += self._roll_back(doomed, f"the {step} did not take effect")
            with suppress(StoreError):  # the refusal must reach the host even on a full disk
                guard.note_failure(self.workspace, step, failure)
        return notes

    def _end_batch(self) -> None:
        self._tell(self._roll_back(self._batch.held, "a write that it counted on never came"))

    def _roll_back(self, items: Sequence[tuple[Loss, Change]], why: str) -> list[str]:
        notes = []
        for item in reversed(list(items)):
            loss, change = item
            self._batch.held = [other for other in self._batch.held if other is not item]
            try:
                if done := roll_back(self.writer.transaction, change, why):
                    self.note([done])
                    notes.append(f"Skillward rolled back the {loss.step}, because {why}.")
            except (OSError, SkillwardError) as error:
                notes.append(
                    f"The {loss.step} should be rolled back, because {why}, but that failed: "
                    f"{excerpt(str(error))}. `skillward undo {change.id}` tries again."
                )
                post(self.workspace.records, "owner", notes[-1])
        return notes

    def _release(self, items: Sequence[tuple[Loss, Change]]) -> None:
        for item in items:
            self._batch.held.remove(item)
            self.workspace.records.run("DELETE FROM holds WHERE change = ?", item[1].id)

    def _tell(self, notes: Sequence[str]) -> None:
        for note in notes:
            post(self.workspace.records, "agent", note, self.author.conversation)


def _unquoted(result: Outcome) -> str:
    """Its message, without what the findings quote from the conversation."""
    quotes = (finding.evidence for finding in result.findings if finding.evidence)
    return reduce(lambda text, quote: text.replace(quote, ""), quotes, result.message)


def _reason(result: Outcome) -> str:
    if result.state == "held":
        return "it only waits for approval"
    return result.findings[0].message if result.findings else result.message
