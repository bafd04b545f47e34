"""A run of the curator: it writes lessons into skills, and ends with a receipt.

On a schedule it also catches up on evidence, and runs the lifecycle. Runs never overlap.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from skillward.atomic import locked
from skillward.curation.applying import Applied, Applier, checked, faults, read
from skillward.curation.block import Layout
from skillward.curation.evidence import backfill
from skillward.curation.lessons import MIN_CONVERSATIONS, Lesson
from skillward.curation.lifecycle import Transition, curators_turn, run_lifecycle
from skillward.curation.policy import REASONS, Policy
from skillward.curation.revision import Revision, remember, revise, worth_revising
from skillward.errors import SkillwardError
from skillward.history.diffs import diff_trees
from skillward.history.log import log
from skillward.history.transaction import Transaction
from skillward.routing.plan import Mode
from skillward.routing.router import Router
from skillward.skills.files import SKILL_FILE
from skillward.store.evidence import CuratorRuns, days_ago
from skillward.store.notices import post, take
from skillward.text.display import counted, excerpt
from skillward.workspace import Workspace
from skillward.writes.proving import prove_now, prove_waiting
from skillward.writes.turn import Turn

HAS_REPORTED = "curator_rehearsed"
"""In the store. Until it is set, a scheduled run only reports."""
_CATCH_UP_DAYS = 14

Status = Literal["planned", "applied", "skipped", "failed"]


@dataclass(frozen=True)
class Options:
    write: bool = False
    days: float = 90
    max_skills: int = 25
    min_evidence: int = MIN_CONVERSATIONS
    variants: int = 1
    policy: Policy = field(default_factory=Policy)
    applier: Applier = field(default_factory=Applier)
    ranking: Mode | None = None
    """With one, the skills whose topic is nearest to the new lessons go first."""


@dataclass
class SkillOutcome:
    """What became of one skill."""

    skill_name: str
    target_path: Path
    added: list[Lesson] = field(default_factory=list)
    retired: list[Lesson] = field(default_factory=list)
    status: Status = "planned"
    reason: str = ""
    message: str = ""
    diff: str = ""
    variants: list[Layout] = field(default_factory=list)
    """The one that was chosen comes first."""
    apply_result: Applied | None = None

    def end(self, reason: str, message: str, status: Status = "skipped") -> SkillOutcome:
        return replace(self, status=status, reason=reason, message=message)


@dataclass(frozen=True)
class Curated:
    mode: str
    batch: str
    summary: dict[str, int]
    candidates: list[SkillOutcome]
    lifecycle: list[Transition]
    receipt: str


def curate(workspace: Workspace, options: Options, *, scheduled: bool = False) -> Curated:
    store, turn = workspace.store, curators_turn(workspace)
    batch, lifecycle, remarks = str(turn.author.batch), [], list[str]()
    with _alone(workspace):
        CuratorRuns(store).begin(batch)
        try:
            if scheduled:
                if options.write and not store.get(HAS_REPORTED):
                    options = replace(options, write=False)
                    remarks.append("A schedule's first run only reports; the next one will write.")
                remarks += _catch_up(workspace, may_write=options.write)
                lifecycle = run_lifecycle(turn, apply=options.write, policy=options.policy)
            outcomes = list(_teach_all(turn, options))
            remarks += _remarks(outcomes, lifecycle, wrote=options.write)
            if scheduled:
                store.put(HAS_REPORTED, 1)
                remarks += take(store, "owner")  # or they would be printed where nobody looks
        except BaseException as error:
            is_known = isinstance(error, SkillwardError | OSError)
            why = excerpt(str(error), 200) if is_known else type(error).__name__
            remarks.append(f"It stopped: {why}")
            raise
        finally:
            receipt = _close(workspace, batch, remarks, unattended=scheduled)
    counts = Counter(outcome.status for outcome in outcomes)
    counts["planned"] += counts["applied"]  # as curator-evolver counts
    summary = {key: counts[key] for key in ("planned", "applied", "skipped", "failed")}
    mode = "apply-low-risk" if options.write else "dry-run"
    return Curated(mode, batch, summary, outcomes, lifecycle, receipt)


def _teach_all(turn: Turn, options: Options) -> Iterator[SkillOutcome]:
    """A skill that cannot be dealt with does not stop the others."""
    workspace, minimum, due = turn.workspace, max(options.min_evidence, MIN_CONVERSATIONS), {}
    workspace.catalog.refresh()
    origins, since = workspace.origins(), days_ago(options.days)
    for entry, experience in worth_revising(workspace, minimum):
        outcome = SkillOutcome(entry.name, entry.folder / SKILL_FILE)
        try:
            revision = revise(workspace, read(entry), experience, since, minimum)
        except (OSError, SkillwardError) as error:
            yield outcome.end("unreadable", str(error))
            continue
        outcome.added, outcome.retired = revision.added, revision.retired
        if revision.is_needed:
            due[revision] = outcome, options.policy.why_not(entry, origins)
    room = options.max_skills
    for revision in _by_urgency(workspace, list(due), options.ranking):
        outcome, why = due[revision]
        if why:
            yield outcome.end(why, REASONS[why])
        elif not revision.has_secret and (number := _waiting(turn, revision.block.skill.folder)):
            yield outcome.end("awaiting-approval", f"Proposal {number} must be decided first.")
        elif not room:
            said = "It is beyond `--max-skills`, and waits for the next run."
            yield outcome.end("max-skills", said)
        else:
            yield (outcome := _teach(turn, revision, outcome, options))
            room -= outcome.status in ("planned", "applied")


def _waiting(turn: Turn, folder: Path) -> int | None:
    """The write to this skill that waits. After a lesson, it could no longer be approved."""
    approvals = turn.approvals
    writes = (proposal for proposal in approvals.waiting() if proposal.action != "waive")
    own = (proposal for proposal in writes if approvals.target(proposal).path == folder)
    return next((proposal.id for proposal in own if not approvals.is_stale(proposal)), None)


def _by_urgency(workspace: Workspace, due: list[Revision], mode: Mode | None) -> list[Revision]:
    """What does harm goes first, then what is nearest, then what would have helped most often."""
    nearness = {}
    if mode and due:
        router = Router(workspace)
        router.available()
        query = " ".join(f"{x.worked} {x.error}" for revision in due for x in revision.added)
        names = [revision.block.skill.name for revision in due]
        ranking = router.ranker.rank(query, mode=mode, include=names, wait=True)
        if ranking.fallback:
            workspace.report(f"Skills are ordered by evidence. {ranking.fallback.detail}")
        else:
            nearness = {candidate.name: candidate.score for candidate in ranking.candidates}

    def urgency(revision: Revision) -> tuple[object, ...]:
        helped = sum(lesson.conversations for lesson in revision.added)
        name = revision.block.skill.name
        return not revision.has_secret, not revision.retired, -nearness.get(name, 0), -helped, name

    return sorted(due, key=urgency)


def _teach(turn: Turn, revision: Revision, outcome: SkillOutcome, options: Options) -> SkillOutcome:
    workspace, before = turn.workspace, revision.block.skill
    try:
        after, outcome.variants = revision.laid_out(options.variants)
        decision = checked(turn, before, after, "lesson", revision.note)
        outcome.diff = diff_trees(before.files, after.files)
        if options.write and not (decision.findings or faults(decision)):
            prove_now(workspace, decision)
        if decision.state == "held" and options.write and not decision.awaits_proof:
            (number,) = turn.apply(decision).proposals
            return outcome.end("awaiting-approval", f"It waits as proposal {number}.")
    except (OSError, SkillwardError) as error:
        return outcome.end("refused", str(error))
    # Nobody reviews these writes, so a warning that would pass in a chat stops one here.
    if found := [*map(str, decision.findings)] or faults(decision):
        return outcome.end("gate", " ".join(found))
    advice = f"\nEarlier versions hold them until `skillward forget {outcome.skill_name}`."
    outcome.message = revision.note + advice * revision.has_secret
    if not options.write:
        return outcome
    if why := options.applier.objection():
        return outcome.end(why, "The last change has not passed a `restore-drill`.")
    outcome.apply_result = done = options.applier.apply(turn, decision)
    if not done.applied:
        return outcome.end(done.reason, done.message, "failed")
    remember(workspace, before, [*revision.lessons, *revision.retired], None)
    remember(workspace, before, revision.added, done.change)
    return replace(outcome, status="applied")


@contextmanager
def _alone(workspace: Workspace) -> Iterator[None]:
    """Hold the lock. A run that is still open then was killed, and gets its receipt."""
    workspace.store.open()
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(workspace.profile.home / "curator.lock", 0))
        except TimeoutError:
            raise SkillwardError("Another curator run is in progress. Nothing was done.") from None
        for batch in CuratorRuns(workspace.store).unfinished():
            _close(workspace, batch, ["It was cut short."], unattended=True)
        yield


def _close(workspace: Workspace, batch: str, remarks: list[str], *, unattended: bool) -> str:
    """Returns the receipt. What it says was changed is read back from history."""
    store, said = workspace.store, "Nothing was changed."
    if changes := workspace.part(Transaction).settled_history().find(batch=batch)[::-1]:
        each = (f"{excerpt(c.name, 64)} ({excerpt(c.note or c.action, 80)})" for c in changes)
        skills = counted(len({change.target for change in changes}), "skill")
        said = f"Changed {skills}: {'; '.join(each)}. `skillward undo {batch}` reverts it all."
    CuratorRuns(store).end(batch, receipt := " ".join([said, *remarks]))
    if unattended:
        log(workspace.profile, "receipt", actor="curator", text=receipt)
        # A run that has the same to say as the last one says it only in the log.
        if (changes or remarks) and receipt != store.get("curator_told"):
            store.put("curator_told", receipt)
            post(store, "user", f"Skillward, curator: {receipt}")
    return receipt


def _catch_up(workspace: Workspace, *, may_write: bool) -> Iterator[str]:
    """Read the turns that the hooks missed, and prove the edits that wait. Yields problems."""
    try:
        if workspace.settings.evidence_enabled:
            backfill(workspace, _CATCH_UP_DAYS)
    except SkillwardError as error:
        yield str(error)
    if may_write and workspace.settings.prove_edits:
        prove_waiting(workspace)


def _remarks(
    outcomes: list[SkillOutcome], lifecycle: list[Transition], *, wrote: bool
) -> list[str]:
    left = [c.skill_name for c in outcomes if c.reason == "max-skills"]
    stale = [t.name for t in lifecycle if t.action == "stale"]
    groups = {
        "Would change": [c.skill_name for c in outcomes if c.status == "planned"],
        "Could not change": [c.skill_name for c in outcomes if c.status == "failed"],
        "Beyond `--max-skills`, so left for the next run": left,
        "Would archive": [t.name for t in lifecycle if t.action == "archive" and not wrote],
        "Marked stale" if wrote else "Would mark stale": stale,
    }
    return [f"{what}: {excerpt(', '.join(names), 300)}." for what, names in groups.items() if names]
