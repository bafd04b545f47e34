"""The write path for a host that asks before a write and tells afterwards, a process each time.

No lock or journal spans the two, since the user may take an hour to answer, or decline. So `before`
keeps what is there and changes nothing, and `after` records what it really finds.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Edit
from skillward.history.log import log
from skillward.history.rollback import set_aside
from skillward.history.target import Target
from skillward.writes import guard, outcome
from skillward.writes.batch import loss_of
from skillward.writes.gate import Ruling
from skillward.writes.outcome import Outcome
from skillward.writes.prediction import Plan, plan
from skillward.writes.step import Step
from skillward.writes.turn import Turn
from skillward.writes.writer import Request


class Relay:
    def __init__(self, turn: Turn) -> None:
        self._turn, self._writer, self._workspace = turn, turn.writer, turn.workspace
        self._ledger, self._history = turn.writer.transaction, turn.writer.transaction.history

    def before(self, steps: Sequence[Step], *, host_asks: bool) -> Outcome:
        """`done` means that it may go ahead.

        Where the `host_asks` the user itself, a held write is not queued, and the message is
        for the user.
        """
        try:
            result = self._decide(steps, host_asks)
        except RefusedError as error:
            result = Outcome("refused", f"Skillward refused the {steps[0]}: {error}")
        except (OSError, SkillwardError) as error:
            result = self._without_history(steps, str(error).rstrip("."))
        if result.state == "refused":
            self.failed(steps, result.findings[0].message if result.findings else result.message)
        return result

    def after(self, steps: Sequence[Step]) -> Outcome:
        author, store = self._turn.author, self._workspace.store
        with self._ledger.lock():
            actions = {step.target: step.action for step in steps if step.target}
            plans = [done for item in actions.items() if (done := self._found(*item))]
            rulings = self._rule(steps, plans)
            changes, notes = [], []
            for done in plans:
                ruling, key = rulings.get(done.target), self._history.key(done.target)
                write = Edit(done.target, done.action, done.after, ruling.added if ruling else ())
                changes.append(self._history.record(write, self._head(done.target), author))
                notes += self._writer.settle(done, ruling, author)
                # This process ends now, and the turn does not.
                store.run("UPDATE unfinished SET process = 0 WHERE target = ?", key)
            for step in steps:
                guard.lift(self._workspace, step)
        findings = [finding for ruling in rulings.values() for finding in ruling.added]
        return Outcome("done", findings=findings, notes=notes, changes=changes)

    def failed(self, steps: Sequence[Step], why: str) -> None:
        """Arm the guard against a delete of what this write was meant to change."""
        for step in steps:
            event = "refused-delete" if step.destroys else "failed-write"
            log(self._workspace.profile, event, name=step.name, action=step.action, why=why)
            if not step.destroys:
                guard.note_failure(self._workspace, step, guard.failure_of(step, why))

    def end(self) -> None:
        """Set aside each skill that this conversation left without its files."""
        author = self._turn.author
        mine = "SELECT target FROM unfinished WHERE conversation = ?"
        for (key,) in self._workspace.records.rows(mine, author.conversation):
            target = Target("skill", self._workspace.profile.path(key))
            if change := set_aside(self._ledger, target, author):
                self._turn.note([change])

    def _decide(self, steps: Sequence[Step], host_asks: bool) -> Outcome:
        if all(step.destroys for step in steps):
            objections = (self._turn.objection(loss_of(self._workspace, step)) for step in steps)
            if objection := next(filter(None, objections), None):
                return Outcome("refused", objection)
        with self._ledger.lock():
            plans = plan(steps, self._turn.author, None, self._history)
            for one in plans:
                self._history.look(one.target)
            rulings = self._rule(steps, plans)
            decisions = {ruling.decision for ruling in rulings.values()}
            if decisions <= {"accept"}:
                return Outcome("done")
            if host_asks and "refuse" not in decisions:
                return Outcome("held", "\n".join(map(_question, rulings.values())))
            return self._writer.turn_away(plans, rulings, self._turn.author)

    def _without_history(self, steps: Sequence[Step], why: str) -> Outcome:
        """What destroys nothing may still go ahead."""
        if any(step.target and (step.target.path / step.file).exists() for step in steps):
            said = f"Skillward refused the {steps[0]}: it could not keep a copy first. {why}."
            return Outcome("refused", said)
        rulings = self._rule(steps, plan(steps, self._turn.author, None, self._history)).values()
        passed = all(ruling.decision == "accept" for ruling in rulings)
        return Outcome("done") if passed else outcome.refusal(rulings)

    def _rule(self, steps: Sequence[Step], plans: Sequence[Plan]) -> dict[Target, Ruling]:
        turn = self._turn
        request = Request(steps, turn.author, lambda: None, transcript=turn.transcript)
        return self._writer.rule(plans, request)

    def _found(self, target: Target, action: str) -> Plan | None:
        before, after = self._history.tree(self._head(target)), target.read()
        done = Plan(target, action, before, after)
        if target.is_live(before) != target.is_live(after):
            return replace(done, action="create" if target.is_live(after) else "delete")
        return done if before != after else None

    def _head(self, target: Target) -> int | None:
        sql = "SELECT version FROM heads WHERE target = ?"
        version: int | None = self._workspace.store.value(sql, self._history.key(target))
        return version


def _question(ruling: Ruling) -> str:
    notes = [*ruling.notes, *(f"It waives `{waiver}`." for waiver in ruling.waivers)]
    lines = [outcome.listed(ruling.added), *(f"- {note}" for note in notes)]
    return "\n".join(filter(None, ["Skillward has doubts about this write:", *lines]))
