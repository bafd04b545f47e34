"""The operations of evidence, lessons, the lifecycle, and cleaning a library up."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from skillward.errors import SkillwardError
from skillward.operations.history import HistoryOperations
from skillward.operations.routing import RoutingOperations
from skillward.operations.verify import VerifyOperations
from skillward.operations.writes import WriteOperations

if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from pathlib import Path

    from skillward.conversations.messages import Conversation
    from skillward.curation.applying import Applier
    from skillward.curation.blame import Blamed, Decline
    from skillward.curation.clusters import Cluster
    from skillward.curation.curator import Curated, Options
    from skillward.curation.drafting import ModelDraft
    from skillward.curation.evidence import Backfill, Progress
    from skillward.curation.inspection import Inspection
    from skillward.curation.lessons import Report
    from skillward.curation.lifecycle import Transition
    from skillward.curation.mending import Mending
    from skillward.curation.merging import Merge
    from skillward.curation.pruning import Cut
    from skillward.curation.survey import Survey
    from skillward.history.change import Change
    from skillward.skills.catalog import Entry

_CHANGES = 300
_DECLINE_SECONDS = 3600


class CurationOperations(VerifyOperations, HistoryOperations, WriteOperations, RoutingOperations):
    """Part of `Library`."""

    def count_use(self, entry: Entry, conversation: str) -> None:
        """Record a load as it happens. `observe` judges it later, and does not count it again."""
        from skillward.skills.files import list_files, tree_digest
        from skillward.store.uses import record_use

        digest = tree_digest(list_files(entry.path))
        record_use(self.records, self.profile.key(entry.path), digest, conversation)

    def caution(self, entry: Entry, reader: str, *, examine: bool = True) -> str:
        """What to tell a conversation that loads this skill, if it has not been told."""
        from skillward.verify.caution import caution

        try:
            return caution(self, entry, reader, examine=examine)
        except (OSError, SkillwardError):  # the load must not fail for it
            return ""

    def observe(self, conversation: Conversation) -> None:
        """Record the uses and evidence of a conversation so far. Doing so again adds nothing.

        Only messages that have a time (`at`) add anything; the others are judged anew.
        """
        from skillward.curation.evidence import observe

        observe(self, conversation)

    def backfill(
        self, days: float, sessions_dir: Path | None, limit: int | None, progress: Progress
    ) -> Backfill:
        """Observe the conversations that the hosts have kept."""
        from skillward.curation.evidence import backfill

        return backfill(self, days, sessions_dir, limit, progress)

    def evidence(self, days: int, skill: str | None = None) -> Report:
        """What failed in use, and the fixes that recur."""
        from skillward.curation.lessons import report

        return report(self, days, skill)

    def curate(self, options: Options, *, scheduled: bool = False) -> Curated:
        """One run of the curator, as one batch in history."""
        from skillward.curation.curator import curate

        return curate(self, options, scheduled=scheduled)

    def draft(self, entry: Entry, evidence: Report, seconds: float, applier: Applier) -> ModelDraft:
        """Have the second model correct a skill from its failures. The edit waits for approval."""
        from skillward.curation.drafting import correct

        return correct(self, entry, evidence, seconds, applier)

    def lifecycle(self, *, apply: bool) -> list[Transition]:
        """Mark skills stale, and archive those that keep failing."""
        from skillward.curation.lifecycle import curators_turn, run_lifecycle

        return run_lifecycle(curators_turn(self), apply=apply)

    def answer_declines(self) -> None:
        """After a turn: tell the owner of a skill that just got worse, or withdraw its lesson."""
        from skillward.store.uses import failed_since

        if failed_since(self.records, since := time.time() - _DECLINE_SECONDS):
            from skillward.curation.blame import answer_all

            answer_all(self.transaction, since)

    def archive(self, names: Sequence[str]) -> list[Change]:
        """Take skills out of use, as one batch. `restore` brings one back."""
        from skillward.curation.lifecycle import archive_named

        with self._writing():
            return archive_named(self, names)

    def duplicates(self, threshold: float | None = None) -> list[Cluster]:
        from skillward.curation.clusters import clusters

        self.catalog.refresh()
        return clusters(self, threshold)

    def merge(
        self, names: Sequence[str], into: str, *, dry_run: bool = False, force: bool = False
    ) -> Merge:
        from skillward.curation.merging import merge_skills

        return merge_skills(self, names, into, dry_run=dry_run, force=force)

    def blame(self, entry: Entry) -> tuple[Sequence[Blamed], Decline | None]:
        """The change that added each line of a skill, and any that made it worse."""
        from skillward.curation.blame import blame

        return blame(self.transaction, entry)

    def survey(self, names: Sequence[str], progress: Progress, *, may_fork: bool = False) -> Survey:
        """Verify these skills or all, record what changed on disk, and rank what needs a person."""
        from skillward.curation.blame import declines
        from skillward.curation.survey import Survey
        from skillward.history.selection import scope

        self.catalog.keep_parsed()
        self.catalog.refresh()
        entries = [*{e.path: e for e in map(self.catalog.get, names)}.values()]
        verdicts = self.verify(
            entries or self.catalog.entries,
            progress=lambda due: progress(due, "Verifying"),
            may_fork=may_fork,
        )
        survey = Survey(self, verdicts, staged=self.staged_by_hermes())
        try:
            self.sync(lambda due: progress(due, "Recording"))
            history = self.transaction.history
            changes = history.find(scope(history), baselines=False, limit=_CHANGES + 1)
            survey.changes, survey.has_older_changes = changes[:_CHANGES], len(changes) > _CHANGES
            survey.pending, survey.declines = self.pending(), declines(self.transaction)
        except (OSError, SkillwardError) as error:  # the skills can still be shown
            survey.unread.append(f"Changes, uses and approvals could not be read. {error}")
        return survey

    def adoption_hint(self) -> str:
        """Empty, unless the curator would skip most of the skills."""
        from skillward.curation.policy import adoption_hint

        return adoption_hint(self)

    def mend(
        self,
        survey: Survey,
        rules: Collection[str],
        progress: Progress,
        *,
        slim: bool,
        limit: int | None,
        seconds: float,
    ) -> list[Mending]:
        """Draft the repairs of the surveyed skills, the most used first. The drafts then wait."""
        from skillward.curation.mending import Mender

        return Mender(self, seconds, rules, slim).mend(survey, progress, limit)

    def prune(self, survey: Survey, progress: Progress) -> list[Cut]:
        """What to archive, merge or slim. Nothing is changed."""
        from skillward.curation.pruning import cuts

        return cuts(survey, progress(self.duplicates(), "Trying merges"))

    def status(self) -> dict[str, Any]:
        from skillward.curation.inspection import status

        return status(self.router)

    def inspect(self, name: str) -> Inspection:
        from skillward.curation.inspection import inspect

        return inspect(self.router, name)
