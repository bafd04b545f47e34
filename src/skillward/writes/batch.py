"""The calls of one model reply, seen as a transaction for what they destroy.

A host runs them in order and does not stop at a failure. So each deletion is tied to the writes
that it rests on. If one of those has already failed, it is refused; if one fails later, or never
comes, it is rolled back.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from skillward.history.change import Change
from skillward.skills.files import SKILL_FILE
from skillward.store.guard import FailedWrite
from skillward.text.names import folded, normal
from skillward.text.wording import share_kept, wording_of
from skillward.workspace import Workspace
from skillward.writes import guard
from skillward.writes.guard import Deletion, scopes
from skillward.writes.operation import Operation


@dataclass
class Batch:
    """Has no `id` where the host announces none."""

    workspace: Workspace
    id: str | None = None
    upcoming: list[Operation] = field(default_factory=list)
    """Announced, and not yet begun."""
    held: list[tuple[Deletion, Change]] = field(default_factory=list)
    """What it has destroyed while a write that this rests on is still to come."""
    _destroyed: list[tuple[Deletion, Change]] = field(default_factory=list)
    _past: list[Operation] = field(default_factory=list)
    _written: set[str] = field(default_factory=set)
    """The keys of the skills that it has written to."""
    _failed: list[tuple[Operation, FailedWrite]] = field(default_factory=list)

    @property
    def deletes(self) -> list[str]:
        return [operation.name for operation in self.upcoming if operation.action == "delete"]

    def begin(self, operations: Sequence[Operation]) -> None:
        # One at a time, since some providers give every call of a batch the same id.
        for operation in operations:
            if announced := next((o for o in self.upcoming if o.call == operation.call), None):
                self.upcoming.remove(announced)
        self._past += operations

    def deletions(self, operations: Sequence[Operation]) -> list[Deletion]:
        """Operations of one call fail together, so what the call makes good needs no guard."""
        writes = [operation for operation in operations if not operation.destroys]
        found = (guard.deletion_of(self.workspace, o) for o in operations if o.destroys)
        return [one for one in found if not any(self.rests_on(one, write) for write in writes)]

    def objection(self, deletion: Deletion) -> str | None:
        """Why this must not be destroyed now."""
        operation = deletion.operation
        if operation.action == "delete" and (why := self._why_it_survives(operation)):
            return f"{why}. A merge keeps its surviving skill."
        here = (
            failure
            for write, failure in reversed(self._failed)
            if not (failure.lifted and self._shares_target(operation, write))
            if self.rests_on(deletion, write)
        )
        retried = bool(self.waits_for(deletion))
        failure = guard.failure_before(self.workspace, deletion, retried=retried)
        if not (failure := failure or next(here, None)):
            return None
        window = self.workspace.settings.delete_guard_seconds
        return (
            f"{failure}, so its content may exist nowhere else. "
            "Nothing was removed. Mend that write first; a successful one lifts this. If you "
            f"do mean to remove it, do so in a call of its own, {window:g} s after the failure."
        )

    def succeeded(self, write: Operation) -> None:
        self._written |= self._keys(write)
        self._destroyed = [
            item
            for item in self._destroyed
            if item in self.held or not self.rests_on(item[0], write)
        ]
        self._failed = [item for item in self._failed if not self._repeats(write, item[0])]
        # Within one batch the agent has not seen the failure, so this write is no answer to it.
        unanswered = None
        for number, (other, failure) in enumerate(self._failed):
            if write.kind == "skill" and self._shares_target(write, other):
                self._failed[number], unanswered = (other, replace(failure, lifted=True)), self.id
        guard.lift(self.workspace, write, unanswered)

    def failed(self, write: Operation, failure: FailedWrite) -> list[tuple[Deletion, Change]]:
        """Returns what was destroyed in the hope that it would succeed."""
        self._failed += [(write, failure)] if self.id else []
        if any(self._repeats(later, write) for later in self.upcoming if not later.destroys):
            return []
        return [item for item in self._destroyed if self.rests_on(item[0], write)]

    def hold(self, items: Sequence[tuple[Deletion, Change]]) -> None:
        self.held += items
        self._destroyed += items if self.id else []  # a write may come that was not announced

    def forget(self, item: tuple[Deletion, Change]) -> None:
        """It was rolled back."""
        self.held = [other for other in self.held if other is not item]
        self._destroyed = [other for other in self._destroyed if other is not item]

    def waits_for(self, deletion: Deletion) -> list[Operation]:
        return [o for o in self.upcoming if not o.destroys and self.rests_on(deletion, o)]

    def files_to_come(self, operation: Operation) -> set[str]:
        later = (o for o in self.upcoming if not o.destroys and self._shares_target(o, operation))
        files = {o.file for o in later}
        if operation.action == "remove_file" and SKILL_FILE in files:
            files.add(operation.file)  # the mention of it goes later in this batch
        return files

    def rests_on(self, deletion: Deletion, write: Operation) -> bool:
        """Whether `deletion` is only safe if `write` succeeds."""
        action, into, keys = deletion.operation.action, deletion.operation.into, self._keys(write)
        same = deletion.operation.kind == write.kind and not keys.isdisjoint(deletion.keys)
        if deletion.awaited:
            return same and write.file in deletion.awaited
        if into:
            return same or not keys.isdisjoint(scopes(self.workspace, into))
        if action == "remove":
            rewritten = bool(write.old) and folded(write.old) in folded(deletion.text)
            same = same and (write.action == "add" or rewritten)
        umbrella = action == "delete" and write.action == "create" and into is None
        if same or umbrella:
            return True
        return guard.carries(self.workspace, write.name, wording_of(write.text), deletion)

    def _repeats(self, later: Operation, write: Operation) -> bool:
        """Whether `later` writes what `write` was meant to."""
        if not self._shares_target(later, write):
            return False
        if write.kind == "skill":  # two patches of one file usually bring different things
            again = later.action != "patch" or share_kept(write.text, later.text) >= 0.9
            return later.file == write.file and (again or write.text == later.text)
        return share_kept(write.old or write.text, f"{later.old} {later.text}") >= 0.5

    def _why_it_survives(self, delete: Operation) -> str | None:
        """Why the skill that is to be deleted is the one that a merge must keep."""
        keys, into = self._keys(delete), delete.into
        if into and keys & scopes(self.workspace, into):
            return "it is the skill that `absorbed_into` names"
        others = [o for o in (*self._past, *self.upcoming) if o.action == "delete"]
        others = [o for o in others if keys.isdisjoint(self._keys(o))]
        if any(o.action == "create" and normal(o.name) in keys for o in self.upcoming):
            return None  # it is deleted to be made anew, and comes back if that fails
        if into and all(normal(o.name) != normal(into) for o in others):
            return None  # it moves on into a skill that stays
        if any(o.into and normal(o.into) in keys for o in others):
            return "this batch merges another skill into it"
        if keys & self._written and any(o.into is None for o in others):
            return "this batch wrote to it and deletes other skills, as a merge into it does"
        return None

    def _shares_target(self, one: Operation, other: Operation) -> bool:
        return one.kind == other.kind and not self._keys(one).isdisjoint(self._keys(other))

    def _keys(self, operation: Operation) -> frozenset[str]:
        return scopes(self.workspace, operation.name)
