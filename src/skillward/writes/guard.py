"""The guard: what an agent may not destroy now, and what comes back when a write fails.

A host runs the calls of one model reply, a batch, in order and does not stop at a failure. So each
deletion is tied to the writes that it rests on. If one of those has failed, it is refused; if one
fails later, or never comes, it is rolled back.

A failure also goes into the store, where it guards for a while in every process of the profile.
None of the failed text is stored: only short hashes of its wording, and digests of memory entries.
"""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from skillward.errors import SkillwardError
from skillward.history import memory
from skillward.history.change import Actor, Change
from skillward.history.cron import running_from
from skillward.history.rollback import roll_back
from skillward.history.transaction import Transaction
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
from skillward.store.database import StoreError
from skillward.store.guard import FailedWrite, Failures, Holds
from skillward.store.notices import post
from skillward.text.display import excerpt
from skillward.text.names import folded, normal
from skillward.text.secrets import masked_excerpt
from skillward.text.wording import names_any, share_in, share_kept, wording_of
from skillward.workspace import Workspace
from skillward.writes.operation import Operation


class Deletion(NamedTuple):
    """An operation that destroys something, or an edit that counts on files still to come."""

    operation: Operation
    keys: frozenset[str]
    """Every name of what it is done to."""
    text: str = ""
    """What would be gone."""
    awaited: Collection[str] = ()


class _Made:
    """A deletion that was made, with one of its changes."""

    def __init__(self, deletion: Deletion, change: Change) -> None:
        self.deletion, self.change = deletion, change
        self.is_held = True
        """It waits for a write that has been announced."""


class _Batch:
    """What is known of one batch. It has no `id` where the host announces none."""

    def __init__(self, id: str | None = None, operations: Sequence[Operation] = ()) -> None:
        self.id = id
        self.upcoming = list(operations)
        """Announced, and not yet begun."""
        self.begun: list[Operation] = []
        self.written: set[str] = set()
        """The keys of the skills that it has written to."""
        self.failed: list[tuple[Operation, FailedWrite]] = []
        self.revocable: list[_Made] = []
        """What a failed write would still take back."""


class Guard:
    """Follows the tool calls of one turn. `note` is given each change that a rollback makes."""

    def __init__(self, workspace: Workspace, note: Callable[[Sequence[Change]], None]) -> None:
        self._workspace, self._note = workspace, note
        self._batch = _Batch()
        self._deleted: list[_Made] = []
        """All that the turn has destroyed."""

    def announce(self, batch: str, operations: Sequence[Operation]) -> None:
        self._batch = _Batch(batch, operations)

    @property
    def leaving(self) -> list[str]:
        """The names of the skills that this batch is going to delete."""
        return [o.name for o in self._batch.upcoming if o.action == "delete"]

    def files_to_come(self, operation: Operation) -> set[str]:
        """Those of its skill that the rest of the batch writes."""
        files = {o.file for o in self._writes_to_come() if self._shares_target(o, operation)}
        if operation.action == "remove_file" and SKILL_FILE in files:
            files.add(operation.file)  # the mention of it goes later in this batch
        return files

    def begin(self, operations: Sequence[Operation]) -> list[Deletion]:
        """A call begins. Returns what it destroys and does not itself make good."""
        upcoming = self._batch.upcoming
        # One at a time, since some providers give every call of a batch the same id.
        for operation in operations:
            if announced := next((o for o in upcoming if o.call == operation.call), None):
                upcoming.remove(announced)
        self._batch.begun += operations
        writes = [operation for operation in operations if not operation.destroys]
        found = (self.deletion(operation) for operation in operations if operation.destroys)
        return [one for one in found if not any(self._rests_on(one, write) for write in writes)]

    def deletion(self, operation: Operation) -> Deletion:
        target, text = operation.target, ""
        if target and target.kind == "memory":
            text = memory.entry_with(target.read(), operation.old)
        elif target and (skill := target.skill(target.read())):
            whole = operation.file == SKILL_FILE
            text = skill.body if whole else dict(skill.bundled_texts()).get(operation.file, "")
        return Deletion(operation, self.keys(operation.name), text)

    def keys(self, name: str) -> frozenset[str]:
        """All that `name` stands for: a skill has a name, and a folder that may differ."""
        entry = self._workspace.catalog.find(name) if name.strip() else None
        return frozenset(map(normal, (name, entry.name, entry.folder_name) if entry else (name,)))

    def objection(self, deletion: Deletion, actor: Actor) -> str | None:
        """Why this must not be destroyed now."""
        operation = deletion.operation
        if operation.action == "delete" and (why := self._why_it_survives(operation)):
            why = f"{why}. A merge keeps its surviving skill."
        elif failure := self._stored_failure(deletion) or self._failure_in_batch(deletion):
            why = (
                f"{failure}, so its content may exist nowhere else. Nothing was removed. Mend that "
                "write first; a successful one lifts this. If you do mean to remove it, do so in "
                f"a call of its own, {self._window:g} s after the failure."
            )
        else:
            why = self._unsafe_removal(operation, actor)
        return f"Skillward refused the {operation}: {why}" if why else None

    def is_awaiting(self, deletion: Deletion) -> bool:
        """Whether it rests on a write that is still to come in this batch."""
        return any(self._rests_on(deletion, write) for write in self._writes_to_come())

    def destroyed(self, deletion: Deletion, changes: Sequence[Change]) -> None:
        """A deletion was made. It may yet have to be taken back."""
        made = [_Made(deletion, change) for change in changes]
        self._batch.revocable += made
        self._deleted += [] if deletion.awaited else made

    def succeeded(self, writes: Sequence[Operation]) -> None:
        """A call with these writes took effect, so what waited only for it can stand."""
        batch = self._batch
        was_held = {made.change.id for made in batch.revocable if made.is_held}
        for made in list(batch.revocable):
            made.is_held = made.is_held and self.is_awaiting(made.deletion)
            is_good = any(self._rests_on(made.deletion, write) for write in writes)
            # The write that makes it good may come in this batch, unannounced.
            if not made.is_held and (is_good or not batch.id):
                batch.revocable.remove(made)
        for change in was_held - {made.change.id for made in batch.revocable if made.is_held}:
            Holds(self._workspace.records).release(change)
        for write in writes:
            batch.written |= self.keys(write.name)
            self._lift(write)

    def failed(self, writes: Sequence[tuple[Operation, str]]) -> list[str]:
        """These writes did not take effect, for these reasons. Returns what to tell the agent."""
        batch, notes, failures = self._batch, [], []
        for write, why in writes:
            reason = masked_excerpt(why, 200)
            failure = FailedWrite(time.time(), write.name[:300], str(write), reason, batch.id)
            failures.append((write, failure))
            if not any(self._repeats(later, write) for later in self._writes_to_come()):
                doomed = self._resting_on(write, batch.revocable)
                notes += self._roll_back(doomed, f"the {write} did not take effect")
        batch.failed += failures if batch.id else []
        with suppress(OSError, StoreError):  # the notes must reach the agent, whatever the store
            for write, failure in failures:
                self._store(write, failure)
        return notes

    def end_batch(self) -> list[str]:
        """Roll back what still waits. Returns what to tell the agent."""
        held = [made for made in self._batch.revocable if made.is_held]
        return self._roll_back(held, "a write that it counted on never came")

    def abandoned(self, create: Operation) -> list[str]:
        """A new skill was set aside, so what the turn merged into it comes back."""
        merged = self._resting_on(create, self._deleted)
        return self._roll_back(merged, f"'{create.name}' was never finished")

    def expire(self) -> None:
        Failures(self._workspace.records).expire(time.time() - self._window)

    # What a deletion rests on

    def _rests_on(self, deletion: Deletion, write: Operation) -> bool:
        """Whether `deletion` is only safe if `write` succeeds."""
        action, into = deletion.operation.action, deletion.operation.into
        keys = self.keys(write.name)
        same = deletion.operation.kind == write.kind and not keys.isdisjoint(deletion.keys)
        if deletion.awaited:
            return same and write.file in deletion.awaited
        if into:
            return same or not keys.isdisjoint(self.keys(into))
        if action == "remove":
            rewritten = bool(write.old) and folded(write.old) in folded(deletion.text)
            same = same and (write.action == "add" or rewritten)
        umbrella = action == "delete" and write.action == "create" and into is None
        return same or umbrella or self._carries(write.name, wording_of(write.text), deletion)

    def _resting_on(self, write: Operation, among: Sequence[_Made]) -> list[_Made]:
        return [made for made in among if self._rests_on(made.deletion, write)]

    def _carries(self, name: str, wording: set[int], deletion: Deletion) -> bool:
        """Whether a write of this wording to `name` brings in the deleted text, or its name."""
        entry = self._workspace.catalog.find(name)
        had = entry.load().text if entry else ""
        enough = 0.4 if deletion.operation.kind == "memory" else 0.7  # memory merges by rewording
        if share_in(deletion.text, wording, besides=had) >= enough:
            return True
        is_skill = deletion.operation.action == "delete"
        return is_skill and names_any(wording - wording_of(had), deletion.keys)

    def _repeats(self, later: Operation, write: Operation) -> bool:
        """Whether `later` writes what `write` was meant to."""
        if not self._shares_target(later, write):
            return False
        if write.kind == "skill":  # two patches of one file usually bring different things
            again = later.action != "patch" or share_kept(write.text, later.text) >= 0.9
            return later.file == write.file and (again or write.text == later.text)
        return share_kept(write.old or write.text, f"{later.old} {later.text}") >= 0.5

    def _shares_target(self, one: Operation, other: Operation) -> bool:
        return one.kind == other.kind and not self.keys(one.name).isdisjoint(self.keys(other.name))

    def _writes_to_come(self) -> list[Operation]:
        return [operation for operation in self._batch.upcoming if not operation.destroys]

    # Reasons to refuse one

    def _why_it_survives(self, delete: Operation) -> str | None:
        """Why the skill that is to be deleted is the one that a merge must keep."""
        batch, keys, into = self._batch, self.keys(delete.name), delete.into
        if into and keys & self.keys(into):
            return "it is the skill that `absorbed_into` names"
        others = [o for o in (*batch.begun, *batch.upcoming) if o.action == "delete"]
        others = [o for o in others if keys.isdisjoint(self.keys(o.name))]
        if any(o.action == "create" and normal(o.name) in keys for o in batch.upcoming):
            return None  # it is deleted to be made anew, and comes back if that fails
        if into and all(normal(o.name) != normal(into) for o in others):
            return None  # it moves on into a skill that stays
        if any(o.into and normal(o.into) in keys for o in others):
            return "this batch merges another skill into it"
        if keys & batch.written and any(o.into is None for o in others):
            return "this batch wrote to it and deletes other skills, as a merge into it does"
        return None

    def _failure_in_batch(self, deletion: Deletion) -> FailedWrite | None:
        for write, failure in reversed(self._batch.failed):
            is_lifted = failure.lifted and self._shares_target(deletion.operation, write)
            if not is_lifted and self._rests_on(deletion, write):
                return failure
        return None

    def _stored_failure(self, deletion: Deletion) -> FailedWrite | None:
        operation = deletion.operation

        def guards(failure: FailedWrite) -> bool:
            if failure.scope not in deletion.keys:
                if operation.into:
                    return failure.scope in self.keys(operation.into)
                is_skill = operation.action == "delete"
                return is_skill and self._carries(failure.name, set(failure.wording), deletion)
            if operation.action == "remove":
                # After an add that found memory full, the agent is told to remove entries.
                making_room = failure.action.startswith("add ") and self.is_awaiting(deletion)
                return failure.part in ("", _digest(deletion.text)) and not making_room
            whole = operation.file == SKILL_FILE
            return not failure.lifted and (whole or failure.part in _parts(operation))

        return next(filter(guards, self._recent_failures()), None)

    def _unsafe_removal(self, removal: Operation, actor: Actor) -> str | None:
        from skillward.writes.merge_proof import unproven_merge

        if not (removal.target and removal.kind == "skill"):
            return None
        workspace, file = self._workspace, "" if removal.action == "delete" else removal.file
        entry = workspace.catalog.at(removal.target.path)
        if entry and (why := kept_from(workspace, actor, entry, file)):
            return why
        return unproven_merge(workspace, removal, self.leaving, actor) if removal.into else None

    # Failures on record, and rollbacks

    @property
    def _window(self) -> float:
        return self._workspace.settings.delete_guard_seconds

    def _recent_failures(self) -> list[FailedWrite]:
        return Failures(self._workspace.records).since(time.time() - self._window)

    def _store(self, write: Operation, failure: FailedWrite) -> None:
        wording = sorted(wording_of(write.text)) if write.kind == "skill" else []
        self.expire()
        Failures(self._workspace.records).add(
            failure._replace(scope=scope[:300], part=part, wording=wording)
            for scope in self.keys(write.name)
            for part in _parts(write)
        )

    def _lift(self, write: Operation) -> None:
        """A write succeeded, which answers the failed ones to its target.

        Within one batch the agent has not seen the failure. So unless the write repeats the failed
        one, that goes on guarding the skills which it was to take in.
        """
        batch, table, is_unanswered = self._batch, Failures(self._workspace.records), False
        batch.failed = [item for item in batch.failed if not self._repeats(write, item[0])]
        for number, (other, failure) in enumerate(batch.failed):
            if write.kind == "skill" and self._shares_target(write, other):
                batch.failed[number], is_unanswered = (other, failure._replace(lifted=True)), True
        for failure in (f for f in self._recent_failures() if f.scope in self.keys(write.name)):
            if is_unanswered and failure.batch == batch.id:
                table.lift(failure)
            elif write.kind == "skill" or failure.part in ("", *_parts(write)):
                table.remove(failure)

    def _roll_back(self, doomed: Sequence[_Made], why: str) -> list[str]:
        transaction, notes = self._workspace.part(Transaction), []
        self._batch.revocable = [made for made in self._batch.revocable if made not in doomed]
        for made in reversed(doomed):
            operation, change = made.deletion.operation, made.change
            try:
                if done := roll_back(transaction, change, why):
                    self._note([done])
                    notes.append(f"Skillward rolled back the {operation}, because {why}.")
            except (OSError, SkillwardError) as error:
                notes.append(
                    f"The {operation} should be rolled back, because {why}, but that failed: "
                    f"{excerpt(str(error))}. `skillward undo {change.id}` tries again."
                )
                with suppress(StoreError):
                    post(self._workspace.records, "owner", notes[-1])
        return notes


def kept_from(workspace: Workspace, actor: Actor, entry: Entry, file: str = "") -> str | None:
    """Why this actor may not remove a skill, or one of its files, whatever it has merged.

    In the chat a person is watching, and may mean to drop things.
    """
    if actor not in ("review", "curator"):
        return None
    # The review edits the user's skills too, and may drop a file that it has replaced.
    if (actor == "curator" or not file) and (why := workspace.origins().why_protected(entry)):
        reason = "it is pinned" if why == "pinned" else "nothing proves that an agent made it"
        return f"{reason}, so only the user may remove it. Leave it as it is."
    if jobs := ", ".join(running_from(workspace.profile.hermes_home, entry.folder / file)):
        return f"{excerpt(jobs, 600)} runs from it. Leave it as it is, or update that first."
    return None


def _parts(operation: Operation) -> list[str]:
    """What in its target it is about. An empty part is all of it."""
    if operation.kind == "skill":
        return [folded(operation.file)[:300]]
    piece = folded(operation.old or operation.text)[:300]
    if operation.action not in memory.ACTIONS or not piece or not operation.target:
        return [""]
    from rapidfuzz import fuzz

    # A selector that missed is usually a near copy of the entry that it was meant for.
    entries = memory.entries(operation.target.read())
    return [_digest(entry) for entry in entries if fuzz.partial_ratio(piece, folded(entry)) >= 90]


def _digest(entry: str) -> str:
    return hashlib.sha256(entry.encode("utf-8", "replace")).hexdigest()[:16]
