"""The operations of evidence, lessons, merges and the lifecycle."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from skillward.workspace import Workspace

if TYPE_CHECKING:
    from skillward.conversations.messages import Conversation
    from skillward.curation.applying import Commands
    from skillward.curation.auto_run import Options
    from skillward.curation.blame import Blame
    from skillward.curation.curator import Curated
    from skillward.curation.evidence import Backfill, Progress
    from skillward.curation.lifecycle import Transition
    from skillward.curation.merging.clusters import Cluster
    from skillward.curation.merging.merge import Merge
    from skillward.curation.proposals import ModelDraft
    from skillward.curation.report import Report
    from skillward.skills.catalog import Entry


class CurationOperations(Workspace):
    """Part of `Library`."""

    def count_use(self, entry: Entry, conversation: str) -> None:
        """Record a load as it happens. `observe` judges it later, and does not count it again."""
        from skillward.skills.files import list_files, tree_digest
        from skillward.store.uses import record_use

        digest = tree_digest(list_files(entry.path))
        record_use(self.records, self.profile.key(entry.path), digest, conversation)

    def observe(self, conversation: Conversation) -> None:
        """Record the uses and evidence of a conversation so far. Doing so again adds nothing.

        Only messages that have a time (`at`) add anything; the others are judged anew.
        """
        from skillward.curation.evidence import observe

        observe(self, conversation)

    def backfill(
        self,
        days: float,
        sessions_dir: Path | None = None,
        limit: int | None = None,
        progress: Progress | None = None,
    ) -> Backfill:
        """Observe the conversations that the hosts have kept."""
        from skillward.curation.evidence import backfill

        return backfill(self, days, sessions_dir, limit, progress)

    def evidence(self, days: int, skill: str | None = None) -> Report:
        """What failed in use, and the fixes that recur."""
        from skillward.curation.report import report

        return report(self, days, skill)

    def curate(self, options: Options, *, scheduled: bool = False) -> Curated:
        """One run of the curator, as one batch in history."""
        from skillward.curation.curator import curate

        return curate(self, options, scheduled=scheduled)

    def draft(self, name: str, days: int, seconds: float, commands: Commands) -> ModelDraft:
        """Have the second model correct a skill from its failures. The edit waits for approval."""
        from skillward.curation.proposals import draft

        return draft(self, self.catalog.get(name), self.evidence(days, name), seconds, commands)

    def lifecycle(self, *, apply: bool) -> list[Transition]:
        """Mark skills stale, and archive those that keep failing."""
        from skillward.curation.lifecycle import run_lifecycle
        from skillward.history.change import Author
        from skillward.writes.turn import Turn

        author = Author("curator", batch=os.urandom(6).hex())
        return run_lifecycle(Turn(self, author), apply=apply)

    def duplicates(self, threshold: float | None = None) -> list[Cluster]:
        from skillward.curation.merging.clusters import clusters

        self.catalog.refresh()
        return clusters(self, threshold)

    def merge(
        self, names: Sequence[str], into: str, *, dry_run: bool = False, force: bool = False
    ) -> Merge:
        from skillward.curation.merging.merge import merge_skills

        return merge_skills(self, names, into, dry_run=dry_run, force=force)

    def blame(self, name: str) -> Blame:
        """The change that added each line of a skill."""
        from skillward.curation.blame import blame

        self.catalog.refresh()
        return blame(self, self.catalog.get(name))
