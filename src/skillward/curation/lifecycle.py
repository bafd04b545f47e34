"""Marks skills stale, and archives those that keep failing. Idle is not wrong."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from skillward.curation.archiving import archive, failed_runs, why_spared
from skillward.curation.decline import answer, new_declines
from skillward.errors import SkillwardError
from skillward.history.sync import Sync
from skillward.proof.records import standing, verdict_in_force
from skillward.skills.catalog import Entry
from skillward.store.stale import Lifecycle, Mark, stale_marks
from skillward.text.display import counted, excerpt
from skillward.verify.records import mirror, record_of
from skillward.verify.verifier import Verifier
from skillward.workspace import Workspace
from skillward.writes.turn import Turn

_DAY = 86400
Action = Literal["stale", "active", "archive", "spare", "decline", "withdraw"]


@dataclass(frozen=True)
class Transition:
    name: str
    path: str
    action: Action
    reason: str
    change: int | None = None
    """What was written, or for a `decline` the change to undo."""

    def __str__(self) -> str:
        return f"{self.action} {excerpt(self.name, 64)}: {self.reason}"


@dataclass(frozen=True)
class _Doubt:
    entry: Entry
    kind: Literal["failing", "harmful", "inconsistent", "unverified", "idle"]
    reason: str
    failures: int = 0


def run_lifecycle(turn: Turn, *, apply: bool, now: float | None = None) -> list[Transition]:
    """One run of the lifecycle. Without `apply` it verifies, and only says what it would do."""
    workspace, transaction = turn.workspace, turn.transaction
    now = time.time() if now is None else now
    Sync(transaction).run()
    passing = {str(v.folder): v.success for v in Verifier(workspace).verify(_managed(workspace))}
    with transaction.lock():
        # Verifying takes a while, in which a skill may have been pinned.
        managed = [entry for entry in _managed(workspace) if entry.path in passing]
        found = (_doubt(workspace, entry, passing[entry.path], now) for entry in managed)
        doubts = {doubt.entry.path: doubt for doubt in (*_idle(workspace), *filter(None, found))}
        failing = [doubt for doubt in doubts.values() if doubt.kind == "failing"]
        done = list(_archive(turn, failing, apply=apply))
        archived = {each.path for each in done if each.action == "archive"}
        staying = [doubt for path, doubt in doubts.items() if path not in archived]
        done += _mark(workspace, staying, archived, now, apply=apply)
        for decline in new_declines(transaction):
            change = decline.change
            fell = Transition(
                change.name, str(change.target.path), "decline", str(decline), change.id
            )
            if apply and (withdrawal := answer(transaction, decline, turn.author)):
                fell = replace(
                    fell, action="withdraw", reason=withdrawal.note, change=withdrawal.id
                )
            done.append(fell)
    if apply:
        mirror(workspace, [entry for entry in managed if entry.folder.exists()])
    return done


def _managed(workspace: Workspace) -> list[Entry]:
    origins = workspace.origins()
    return [entry for entry in workspace.catalog.entries if not origins.why_protected(entry)]


def _doubt(workspace: Workspace, entry: Entry, passes: bool, now: float) -> _Doubt | None:
    settings = workspace.settings
    if (failures := failed_runs(workspace, entry)) >= settings.archive_after_failures:
        reason = f"{counted(failures, 'failed run')} on separate days or versions since it worked"
        return _Doubt(entry, "failing", reason, failures)
    if (proof := standing(workspace, entry.path)) and proof.verdict == "harms" and not proof.stale:
        return _Doubt(entry, "harmful", f"by its proof it {proof.summary}")
    score = record_of(workspace, entry).consistency_score
    if score is not None and score < settings.stale_consistency:
        return _Doubt(entry, "inconsistent", f"its consistency is {score:.2f}")
    key = workspace.profile.key(entry.path)
    born = not passes and Lifecycle(workspace.store).created_by_agent_at(key)
    if born and (days := (now - born) / _DAY) >= settings.stale_unverified_days:
        reason = f"it does not pass verification after {counted(int(days), 'day')}"
        return _Doubt(entry, "unverified", reason)
    return None


def _idle(workspace: Workspace) -> Iterator[_Doubt]:
    origins = workspace.origins()
    for entry in workspace.catalog.entries:
        records = origins.provenance(entry)
        is_idle = records.usage(entry).get("state") == "stale" and not records.pinned(entry)
        if is_idle and verdict_in_force(workspace, entry.path) != "helps":
            yield _Doubt(entry, "idle", "Hermes's curator has marked it stale")


def _archive(turn: Turn, failing: Sequence[_Doubt], *, apply: bool) -> Iterator[Transition]:
    room = cap = turn.workspace.settings.max_archived_per_run
    for doubt in sorted(failing, key=lambda doubt: -doubt.failures):
        entry, change = doubt.entry, None
        try:
            spared = why_spared(turn.workspace, entry) if room else f"a run archives at most {cap}"
            if apply and not spared:
                change = archive(turn, entry, doubt.reason).id
        except (OSError, SkillwardError) as error:
            spared = excerpt(str(error), 300)
        if spared:
            yield Transition(entry.name, entry.path, "spare", f"{doubt.reason}, but {spared}")
        else:
            room -= 1
            yield Transition(entry.name, entry.path, "archive", doubt.reason, change)


def _mark(
    workspace: Workspace, doubts: Sequence[_Doubt], archived: set[str], now: float, *, apply: bool
) -> list[Transition]:
    """Marks outside this library's folders stay, unless their skill is gone."""
    store, profile, done = workspace.store, workspace.profile, []
    marks = stale_marks(store)
    with store.transaction():
        for doubt in doubts:
            entry, key = doubt.entry, profile.key(doubt.entry.path)
            old = marks.pop(key, None)
            if not old or old.reason != doubt.kind:
                done.append(Transition(entry.name, entry.path, "stale", doubt.reason))
                if apply:
                    Lifecycle(store).mark(key, Mark(entry.name, doubt.kind, now))
        for key, mark in marks.items():
            listed = workspace.catalog.at(path := profile.path(key))
            if listed and str(path) not in archived:
                done.append(Transition(mark.name, str(path), "active", f"no longer {mark.reason}"))
            if apply and (listed or not path.exists()):
                Lifecycle(store).unmark(key)
    return done
