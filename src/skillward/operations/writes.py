"""The operations of writes and approvals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from skillward.workspace import Workspace

if TYPE_CHECKING:
    from skillward.history.change import Author, Edit
    from skillward.writes.decision import Decision


class WriteOperations(Workspace):
    """Part of `Library`."""

    def write(self, edits: Sequence[Edit], author: Author) -> Decision:
        """Check these edits, and make them all, queue them for approval, or refuse them."""
        from skillward.writes.turn import Turn

        return Turn(self, author).submit(edits)

    def pending(self, words: Sequence[str] = ()) -> list[dict[str, Any]]:
        """The writes that wait for approval: those with these ids or names, or all."""
        from skillward.writes import review

        return review.pending(self, words)

    def staged_by_hermes(self) -> list[dict[str, Any]]:
        """The writes that wait in Hermes's own queue."""
        from skillward.writes import review

        return review.staged_by_hermes(self.profile)

    def approve(self, words: Sequence[str] = ()) -> list[dict[str, Any]]:
        """Apply the waiting writes with these ids or names, or all. Gives a result for each."""
        from skillward.writes import review

        return review.decide(self, words, review.approve)

    def reject(self, words: Sequence[str] = ()) -> list[dict[str, Any]]:
        """Discard the waiting writes with these ids or names, or all."""
        from skillward.writes import review

        return review.decide(self, words, review.reject)
