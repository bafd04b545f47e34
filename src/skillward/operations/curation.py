"""The operations of evidence, lessons, merges and the lifecycle."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from skillward.workspace import Workspace

if TYPE_CHECKING:
    from skillward.conversations.messages import Conversation
    from skillward.curation.evidence import Backfill, Progress
    from skillward.skills.catalog import Entry


class CurationOperations(Workspace):
    """Part of `Library`."""

    def count_use(self, entry: Entry, conversation: str) -> None:
        """Record a load as it happens. `observe` judges it later, and does not count it again."""
        from skillward.skills.files import list_files, tree_digest
        from skillward.store.uses import record_use

        digest = tree_digest(list_files(entry.path))
        record_use(self.records, self.profile.key(entry.path), digest, conversation, [])

    def observe(self, conversation: Conversation) -> None:
        """Record the uses and evidence of a conversation so far. Doing so again adds nothing.

        Only messages that have a time (`at`) add anything; the others are judged anew.
        """
        from skillward.curation.evidence import observe

        observe(self, conversation)

    def observe_transcript(self, path: str | Path) -> None:
        """As `observe`, for a session file of Claude Code or Codex, which need not exist."""
        from skillward.conversations.transcripts import recent_conversation

        if (conversation := recent_conversation(path)).messages:
            self.observe(conversation)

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
