"""A run of the curator: never two at once, and each ends with a receipt that history bears out.

On a schedule it also catches up on evidence, and runs the lifecycle.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from skillward.atomic import locked
from skillward.curation.auto_run import AutoRun, Options, SkillOutcome
from skillward.curation.evidence import backfill
from skillward.curation.lifecycle import Transition, run_lifecycle
from skillward.errors import SkillwardError
from skillward.history.change import Author
from skillward.history.log import log
from skillward.history.transaction import Transaction
from skillward.store.evidence import CuratorRuns
from skillward.store.notices import post, take
from skillward.text.display import counted, excerpt
from skillward.workspace import Workspace
from skillward.writes.proving import prove_waiting
from skillward.writes.turn import Turn

HAS_REPORTED = "curator_rehearsed"
"""In the store. Until it is set, a scheduled run only reports."""
_CATCH_UP_DAYS = 14


@dataclass(frozen=True)
class Curated:
    mode: str
    batch: str
    summary: dict[str, int]
    candidates: list[SkillOutcome]
    lifecycle: list[Transition]
    receipt: str


@dataclass
class _Run:
    batch: str
    unattended: bool
    remarks: list[str] = field(default_factory=list)
    """What the user should hear, besides the changes."""
    receipt: str = ""


def curate(workspace: Workspace, options: Options, *, scheduled: bool = False) -> Curated:
    store, lifecycle = workspace.store, []
    with _running(workspace, unattended=scheduled) as run:
        turn = Turn(workspace, Author("curator", batch=run.batch))
        if scheduled and options.write and not store.get(HAS_REPORTED):
            options = replace(options, write=False)
            run.remarks.append("A schedule's first run only reports; the next one will write.")
        if scheduled:
            run.remarks += _catch_up(workspace)
            if options.write and workspace.settings.prove_edits:
                prove_waiting(workspace)
            lifecycle = run_lifecycle(turn, apply=options.write)
        candidates = list(AutoRun(turn, options).candidates())
        run.remarks += _remarks(candidates, lifecycle, wrote=options.write)
        if scheduled:
            store.put(HAS_REPORTED, 1)
            run.remarks += take(store, "owner")  # or they would be printed where nobody looks
    counts = Counter(candidate.status for candidate in candidates)
    counts["planned"] += counts["applied"]  # as curator-evolver counts
    summary = {key: counts[key] for key in ("planned", "applied", "skipped", "failed")}
    mode = "apply-low-risk" if options.write else "dry-run"
    return Curated(mode, run.batch, summary, candidates, lifecycle, run.receipt)


@contextmanager
def _running(workspace: Workspace, *, unattended: bool) -> Iterator[_Run]:
    workspace.store.open()
    runs = CuratorRuns(workspace.store)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(workspace.profile.home / "curator.lock", 0))
        except TimeoutError:
            raise SkillwardError("Another curator run is in progress. Nothing was done.") from None
        for batch in runs.unfinished():
            _close(workspace, _Run(batch, True, ["It was cut short."]))
        runs.begin((run := _Run(os.urandom(6).hex(), unattended)).batch)
        try:
            yield run
        except BaseException as error:
            known = isinstance(error, SkillwardError | OSError)
            run.remarks.append(
                f"It stopped: {excerpt(str(error), 200) if known else type(error).__name__}"
            )
            raise
        finally:
            _close(workspace, run)


def _close(workspace: Workspace, run: _Run) -> None:
    """What the receipt says was changed is read back from history, not from what was meant."""
    store, batch = workspace.store, run.batch
    changes = workspace.part(Transaction).settled_history().find(batch=batch)[::-1]
    said = "Nothing was changed."
    if changes:
        each = (f"{excerpt(c.name, 64)} ({excerpt(c.note or c.action, 80)})" for c in changes)
        skills = counted(len({change.target for change in changes}), "skill")
        said = f"Changed {skills}: {'; '.join(each)}. `skillward undo {batch}` reverts it all."
    run.receipt = " ".join([said, *run.remarks])
    CuratorRuns(store).end(batch, run.receipt)
    if run.unattended:
        log(workspace.profile, "receipt", actor="curator", text=run.receipt)
        # A run that has the same to say as the last one says it only in the log.
        if (changes or run.remarks) and run.receipt != store.get("curator_told"):
            store.put("curator_told", run.receipt)
            post(store, "user", f"Skillward, curator: {run.receipt}")


def _catch_up(workspace: Workspace) -> list[str]:
    """Read what the hooks missed: turns that crashed, and processes without the plugin."""
    try:
        if workspace.settings.evidence_enabled:
            backfill(workspace, _CATCH_UP_DAYS)
    except SkillwardError as error:
        return [str(error)]
    return []


def _remarks(
    candidates: list[SkillOutcome], lifecycle: list[Transition], *, wrote: bool
) -> list[str]:
    groups = {
        "Would change": [c.skill_name for c in candidates if c.status == "planned"],
        "Could not change": [c.skill_name for c in candidates if c.status == "failed"],
        "Beyond `--max-skills`, so left for the next run": [
            c.skill_name for c in candidates if c.reason == "max-skills"
        ],
        "Would archive": [t.name for t in lifecycle if t.action == "archive" and not wrote],
        "Marked stale" if wrote else "Would mark stale": [
            t.name for t in lifecycle if t.action == "stale"
        ],
    }
    return [f"{what}: {excerpt(', '.join(names), 300)}." for what, names in groups.items() if names]
