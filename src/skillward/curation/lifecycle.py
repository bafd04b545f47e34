"""Marks skills stale, and archives those that keep failing. Idle is not wrong."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import takewhile
from typing import Literal, NamedTuple

from skillward.curation.blame import answer, new_declines
from skillward.curation.lessons import experience_of
from skillward.curation.policy import Mentions, Policy, managed, nested_in
from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Author, Change, Edit
from skillward.history.sync import Sync
from skillward.history.target import Target
from skillward.history.undo import by_user
from skillward.proof.records import current_proof, verdict_in_force
from skillward.skills.catalog import Entry
from skillward.skills.files import list_files, tree_digest
from skillward.store.evidence import DAY
from skillward.store.stale import Lifecycle, Mark, stale_marks
from skillward.store.uses import uses_of
from skillward.text.display import counted, excerpt, timestamp
from skillward.verify.records import record_of, runs_of, update_hermes_usage
from skillward.verify.verifier import Verifier
from skillward.workspace import Workspace
from skillward.writes.turn import Turn

_NO_PATTERNS = Policy(protect_core=False)


@dataclass(frozen=True)
class Transition:
    name: str
    path: str
    action: Literal["stale", "active", "archive", "spare", "decline", "withdraw"]
    reason: str
    change: int | None = None
    """What was written, or for a `decline` the change to undo."""

    def __str__(self) -> str:
        return f"{self.action} {excerpt(self.name, 64)}: {self.reason}"


class _Stale(NamedTuple):
    """Why a skill is stale."""

    entry: Entry
    kind: Literal["failing", "harmful", "inconsistent", "unverified", "idle"]
    reason: str
    failures: int = 0


def curators_turn(workspace: Workspace) -> Turn:
    """For one run, whose changes are one batch."""
    return Turn(workspace, Author("curator", batch=by_user().batch))


def run_lifecycle(
    turn: Turn, *, apply: bool, policy: Policy = _NO_PATTERNS, now: float | None = None
) -> list[Transition]:
    """One run of the lifecycle. Without `apply` it verifies, and only says what it would do."""
    workspace, transaction = turn.workspace, turn.transaction
    now = time.time() if now is None else now
    Sync(workspace).run()
    passing = {str(v.folder): v.success for v in Verifier(workspace).verify(managed(workspace))}
    with transaction.lock():
        # Verifying takes a while, in which a skill may have been pinned.
        entries = [entry for entry in managed(workspace) if entry.path in passing]
        found = (_staleness(workspace, entry, passing[entry.path], now) for entry in entries)
        stale = {each.entry.path: each for each in (*_idle(workspace), *filter(None, found))}
        failing = [each for each in stale.values() if each.kind == "failing"]
        done = list(_archive_failing(turn, failing, policy, apply=apply))
        archived = {each.path for each in done if each.action == "archive"}
        staying = [each for path, each in stale.items() if path not in archived]
        done += _mark(workspace, staying, archived, now, apply=apply)
        for decline in new_declines(transaction):
            skill = decline.change.name, str(decline.change.target.path)
            if apply and (withdrawal := answer(transaction, decline, turn.author)):
                done.append(Transition(*skill, "withdraw", withdrawal.note, withdrawal.id))
            else:
                done.append(Transition(*skill, "decline", str(decline), decline.change.id))
    if apply:
        update_hermes_usage(workspace, [entry for entry in entries if entry.folder.exists()])
    return done


def archive_named(workspace: Workspace, names: Sequence[str]) -> list[Change]:
    """A person's `archive`: all of these skills as one batch, or none. It needs the write lock."""
    workspace.catalog.refresh()
    entries = {entry.path: entry for entry in map(workspace.catalog.get, names)}.values()
    origins, turn = workspace.origins(), Turn(workspace, by_user())
    for entry in entries:
        if why := origins.why_left_alone(entry):
            raise RefusedError(f"'{excerpt(entry.name, 64)}' {why}, so nothing was archived.")
        if nested_in(workspace, entry):
            raise RefusedError(f"'{excerpt(entry.name, 64)}' has another skill in its folder.")
    needs = [*map(Mentions(workspace).why_needed, entries)]
    changes = [_archive(turn, entry, "at the user's request") for entry in entries]
    for entry, why in zip(entries, needs, strict=True):
        if why:
            workspace.report(f"'{excerpt(entry.name, 64)}' is archived, though {why}.")
    return changes


def _staleness(workspace: Workspace, entry: Entry, passes: bool, now: float) -> _Stale | None:
    settings = workspace.settings
    if (failures := _failed_runs(workspace, entry)) >= settings.archive_after_failures:
        reason = f"{counted(failures, 'failed run')} on separate days or versions since it worked"
        return _Stale(entry, "failing", reason, failures)
    proof = current_proof(workspace, entry.path)
    if proof and proof.verdict == "harms" and not proof.stale:
        return _Stale(entry, "harmful", f"by its proof it {proof.summary}")
    score = record_of(workspace, entry).consistency_score
    if score is not None and score < settings.stale_consistency:
        return _Stale(entry, "inconsistent", f"its consistency is {score:.2f}")
    key = workspace.profile.key(entry.path)
    born = not passes and Lifecycle(workspace.store).created_by_agent_at(key)
    if born and (days := (now - born) / DAY) >= settings.stale_unverified_days:
        reason = f"it does not pass verification after {counted(int(days), 'day')}"
        return _Stale(entry, "unverified", reason)
    return None


def _idle(workspace: Workspace) -> Iterator[_Stale]:
    origins = workspace.origins()
    for entry in workspace.catalog.entries:
        records = origins.provenance(entry)
        is_idle = records.usage(entry).get("state") == "stale" and not records.pinned(entry)
        if is_idle and verdict_in_force(workspace, entry.path) != "helps":
            yield _Stale(entry, "idle", "Hermes's curator has marked it stale")


def _failed_runs(workspace: Workspace, entry: Entry) -> int:
    """On separate days or versions, since it last passed, worked in use, or was brought back.

    None count while the present version is untried: it may be the one that mends the fault.
    """
    runs = takewhile(lambda run: run.outcome != "passed", runs_of(workspace, entry.path))
    failed = [run for run in runs if run.outcome == "failed"]
    if not failed or failed[0].digest != tree_digest(list_files(entry.path)):
        return 0
    store, key = workspace.store, workspace.profile.key(entry.path)
    worked = [use.at for use in uses_of(store, key) if use.went_well]
    since = max([Lifecycle(store).brought_back_at(key), *worked])
    return len({(date.fromtimestamp(run.at), run.digest) for run in failed if run.at > since})


def _archive_failing(
    turn: Turn, failing: Sequence[_Stale], policy: Policy, *, apply: bool
) -> Iterator[Transition]:
    workspace = turn.workspace
    room = cap = workspace.settings.max_archived_per_run
    for entry, _, reason, _ in sorted(failing, key=lambda each: -each.failures):
        try:
            why = _why_spared(workspace, entry, policy) if room else f"a run archives at most {cap}"
            change = _archive(turn, entry, reason).id if apply and not why else None
        except (OSError, SkillwardError) as error:
            why = excerpt(str(error), 300)
        if why:
            yield Transition(entry.name, entry.path, "spare", f"{reason}, but {why}")
        else:
            room -= 1
            yield Transition(entry.name, entry.path, "archive", reason, change)


def _why_spared(workspace: Workspace, entry: Entry, policy: Policy) -> str | None:
    """A fix that has worked since its tests last passed, even once, shows that it can be mended."""
    if why := policy.why_not(entry, workspace.origins()):
        return f"this run may not change it ({why})"
    passed = next((run.at for run in runs_of(workspace, entry.path) if run.outcome == "passed"), 0)
    for fix in experience_of(workspace, entry).lessons(1):
        if fix.last_seen >= passed:
            return f"a fix is known: `{excerpt(fix.worked, 200)}`"
    return Mentions(workspace).why_needed(entry)


def _archive(turn: Turn, entry: Entry, why: str) -> Change:
    """Hermes's own skills go where Hermes puts them, so that its `curator restore` works too."""
    workspace, root = turn.workspace, turn.workspace.hermes_root
    decision = turn.check([Edit(Target("skill", entry.folder), "archive", None, note=why)])
    if not decision.accepted:
        raise RefusedError(turn.apply(decision).message)
    if not root or not entry.folder.is_relative_to(root) or entry.folder.is_symlink():
        return turn.apply(decision).changes[0]

    def move() -> bool:
        place = root / ".archive" / entry.folder_name
        if place.exists():
            place = place.with_name(f"{place.name}-{time.strftime('%Y%m%d%H%M%S', time.gmtime())}")
        place.parent.mkdir(exist_ok=True)
        entry.folder.rename(place)
        return True

    turn.supervise(decision, move)
    (change,) = decision.changes
    usage = {"state": "archived", "archived_at": timestamp(change.at)}
    workspace.update_usage({entry.folder: usage})
    return change


def _mark(
    workspace: Workspace,
    stale: Sequence[_Stale],
    archived: set[str],
    now: float,
    *,
    apply: bool,
) -> list[Transition]:
    """Marks outside this library's folders stay, unless their skill is gone."""
    store, profile, done = workspace.store, workspace.profile, []
    marks = stale_marks(store)
    with store.transaction():
        for entry, kind, reason, _ in stale:
            old = marks.pop(key := profile.key(entry.path), None)
            if not old or old.reason != kind:
                done.append(Transition(entry.name, entry.path, "stale", reason))
                if apply:
                    Lifecycle(store).mark(key, Mark(entry.name, kind, now))
        for key, mark in marks.items():
            listed = workspace.catalog.at(path := profile.path(key))
            if listed and str(path) not in archived:
                done.append(Transition(mark.name, str(path), "active", f"no longer {mark.reason}"))
            if apply and (listed or not path.exists()):
                Lifecycle(store).unmark(key)
    return done
