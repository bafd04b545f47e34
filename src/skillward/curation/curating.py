"""A whole run of the curator. On a schedule it also catches up, and runs the lifecycle."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from skillward.curation.auto_run import AutoRun, Candidate, Options
from skillward.curation.evidence import backfill
from skillward.curation.lifecycle import Transition, tidy_up
from skillward.curation.runs import Run, curator_run
from skillward.errors import SkillwardError
from skillward.history.transaction import Transaction
from skillward.store.database import Store
from skillward.store.notices import take
from skillward.text.display import excerpt

_REHEARSED = "curator_rehearsed"
_CATCH_UP_DAYS = 14


@dataclass(frozen=True)
class Outcome:
    mode: Literal["dry-run", "apply-low-risk"]
    batch: str | None
    summary: dict[str, int]
    candidates: list[Candidate]
    lifecycle: list[Transition]
    receipt: str


def curate(transaction: Transaction, options: Options, *, scheduled: bool = False) -> Outcome:
    store, lifecycle = transaction.store, []
    with curator_run(transaction, unattended=scheduled) as run:
        if scheduled and options.write and not store.get(_REHEARSED):
            options = replace(options, write=False)
            run.remarks.append("A schedule's first run only reports; the next one will write.")
        if scheduled:
            _catch_up(transaction, run)
            lifecycle = tidy_up(transaction, run.author, apply=options.write)
        candidates = list(AutoRun(transaction, run.author, options).candidates())
        run.remarks += _remarks(candidates, lifecycle, wrote=options.write)
        if scheduled:
            store.put(_REHEARSED, 1)
            run.remarks += take(store, "owner")  # or they would be printed where nobody looks
    counts = Counter(candidate.status for candidate in candidates)
    counts["planned"] += counts["applied"]  # as curator-evolver counts
    summary = {key: counts[key] for key in ("planned", "applied", "skipped", "failed")}
    mode: Literal["dry-run", "apply-low-risk"] = "apply-low-risk" if options.write else "dry-run"
    return Outcome(mode, run.author.batch, summary, candidates, lifecycle, run.receipt)


def rehearse_next(store: Store) -> None:
    """Make the next scheduled run one that only reports."""
    store.put(_REHEARSED, 0)


def _catch_up(transaction: Transaction, run: Run) -> None:
    """Read what the hooks missed: turns that crashed, and processes without the plugin."""
    if transaction.workspace.settings.evidence_enabled:
        try:
            backfill(transaction.workspace, _CATCH_UP_DAYS)
        except SkillwardError as error:
            run.remarks.append(str(error))


def _remarks(candidates: list[Candidate], lifecycle: list[Transition], *, wrote: bool) -> list[str]:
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
