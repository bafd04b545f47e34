"""One pass over a library: finds the blocks that should change, and changes them if it may."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from skillward.curation.applying import Applied, Commands, Exporter, apply, faults
from skillward.curation.lessons.lesson import MIN_CONVERSATIONS, Experience, Lesson, outline
from skillward.curation.lessons.revision import ACTION, Revision, remember, revise
from skillward.curation.lessons.variants import Summary
from skillward.curation.policy import REASONS, Policy
from skillward.errors import RefusedError, SkillwardError
from skillward.history.change import Edit
from skillward.history.diffs import diff_trees
from skillward.history.target import Target, contents
from skillward.routing.plan import Mode
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
from skillward.skills.managed import START
from skillward.skills.skill import MAX_BYTES
from skillward.store.evidence import Evidence, days_ago
from skillward.writes.proving import prove_now
from skillward.writes.turn import Turn

Status = Literal["planned", "applied", "skipped", "failed"]


@dataclass(frozen=True)
class Options:
    write: bool = False
    days: float = 90
    max_skills: int = 25
    min_evidence: int = MIN_CONVERSATIONS
    variants: int = 1
    policy: Policy = field(default_factory=Policy)
    commands: Commands = field(default_factory=Commands)
    exporter: Exporter | None = None
    ranking: Mode | None = None
    """With one, the skills whose topic is nearest to the new lessons go first."""


@dataclass(frozen=True)
class SkillOutcome:
    """What became of one skill."""

    skill_name: str
    target_path: Path
    status: Status = "planned"
    reason: str = ""
    message: str = ""
    added: list[Lesson] = field(default_factory=list)
    retired: list[Lesson] = field(default_factory=list)
    diff: str = ""
    variants: list[Summary] = field(default_factory=list)
    """The one that was chosen comes first."""
    apply_result: Applied | None = None

    def skipped(self, reason: str, message: str) -> SkillOutcome:
        return replace(self, status="skipped", reason=reason, message=message)


class AutoRun:
    def __init__(self, turn: Turn, options: Options) -> None:
        self._turn, self._workspace, self._options = turn, turn.workspace, options
        self._minimum = max(options.min_evidence, MIN_CONVERSATIONS)

    def candidates(self) -> Iterator[SkillOutcome]:
        """A skill that cannot be dealt with does not stop the others."""
        workspace, options = self._workspace, self._options
        workspace.catalog.refresh()
        origins, due = workspace.origins(), []
        for entry, experience in self._worth_a_look():
            target, why = Target("skill", entry.folder), options.policy.why_not(entry, origins)
            try:
                if skill := target.skill(target.read()):
                    revision = revise(
                        workspace, skill, experience, days_ago(options.days), self._minimum
                    )
                    due += [(entry, revision, why)] * revision.is_needed
            except (OSError, SkillwardError) as error:
                yield _candidate(entry).skipped("unreadable", str(error))
        room, nearness = options.max_skills, self._nearness([item[1] for item in due])
        for entry, revision, why in sorted(due, key=lambda item: _urgency(item[1], nearness)):
            candidate = _candidate(entry, revision)
            if why:
                yield candidate.skipped(why, REASONS[why])
            elif not room:
                yield candidate.skipped(
                    "max-skills", "It is beyond `--max-skills`, and waits for the next run."
                )
            else:
                try:
                    candidate = self._handle(entry, revision, candidate)
                except RefusedError as error:
                    candidate = candidate.skipped("refused", str(error))
                room -= candidate.status in ("planned", "applied")
                yield candidate

    def _worth_a_look(self) -> Iterator[tuple[Entry, Experience]]:
        """Skills that have a block or a lesson. For most, their failures alone rule that out."""
        workspace = self._workspace
        seen = {
            (name, outline(x), context)
            for name, x, context in Evidence(workspace.store).failed_commands()
        }
        recurring = Counter((name, failure) for name, failure, _ in seen)
        troubled = {name for (name, _), count in recurring.items() if count >= self._minimum}
        # Of two skills with one name, the host only ever loads the first.
        for name, entry in {e.name: e for e in reversed(workspace.catalog.entries)}.items():
            if (is_managed := has_block(entry)) or name in troubled:
                experience = Experience(Evidence(workspace.store).of_skill(name))
                if is_managed or experience.lessons(self._minimum, {}):
                    yield entry, experience

    def _nearness(self, due: list[Revision]) -> dict[str, float]:
        if not (mode := self._options.ranking) or not due:
            return {}
        from skillward.routing.router import Router

        router = Router(self._workspace)
        router.available()
        query = " ".join(f"{x.worked} {x.error}" for revision in due for x in revision.added)
        names = [revision.block.skill.name for revision in due]
        ranking = router.ranker.rank(query, mode=mode, include=names, wait=True)
        if ranking.fallback:
            self._workspace.report(f"Skills are ordered by evidence. {ranking.fallback.detail}")
            return {}
        return {candidate.name: candidate.score for candidate in ranking.candidates}

    def _handle(self, entry: Entry, revision: Revision, candidate: SkillOutcome) -> SkillOutcome:
        workspace, options, before = self._workspace, self._options, revision.block.skill
        after, variants = revision.laid_out(options.variants)
        diff = diff_trees(before.files, after.files)
        advice = f"\nEarlier versions hold them until `skillward forget {entry.name}`."
        message = revision.note + advice * revision.has_secret
        candidate = replace(candidate, diff=diff, variants=variants, message=message)
        edit = Edit(Target("skill", entry.folder), ACTION, after.files, note=revision.note)
        decision = self._turn.check([edit])
        if contents(decision.edits[0].before) != contents(before.files):
            raise RefusedError("It changed during this run.")
        if options.write and not (decision.findings or faults(decision)):
            prove_now(workspace, decision)
        if decision.state == "held" and options.write and not decision.awaits_proof:
            (number,) = self._turn.apply(decision).proposals
            return candidate.skipped("awaiting-approval", f"It waits as proposal {number}.")
        # Nobody reviews these writes, so a warning that would pass in a chat stops one here.
        if found := [*map(str, decision.findings)] or faults(decision):
            return candidate.skipped("gate", " ".join(found))
        if not options.write:
            return candidate
        if why := options.exporter and options.exporter.objection():
            return candidate.skipped(why, "The last change has not passed a `restore-drill`.")
        done = apply(
            self._turn,
            decision,
            options.commands,
            options.exporter,
            still_allowed=lambda: not options.policy.why_not(entry, workspace.origins()),
        )
        if not done.applied:
            return replace(
                candidate,
                status="failed",
                reason=done.reason,
                message=done.message,
                apply_result=done,
            )
        remember(workspace, before, [*revision.lessons, *revision.retired], None)
        remember(workspace, before, revision.added, done.change)
        return replace(candidate, status="applied", apply_result=done)


def has_block(entry: Entry) -> bool:
    with suppress(OSError), open(f"{entry.path}/{SKILL_FILE}", "rb") as stream:
        return START.encode() in stream.read(MAX_BYTES)
    return False


def _candidate(entry: Entry, revision: Revision | None = None) -> SkillOutcome:
    bare = SkillOutcome(entry.name, entry.folder / SKILL_FILE)
    if not revision:
        return bare
    return replace(bare, added=revision.added, retired=revision.retired)


def _urgency(revision: Revision, nearness: dict[str, float]) -> tuple[object, ...]:
    """What does harm goes first, then what would have helped most often."""
    helped = sum(lesson.conversations for lesson in revision.added)
    name = revision.block.skill.name
    return not revision.has_secret, not revision.retired, -nearness.get(name, 0), -helped, name
