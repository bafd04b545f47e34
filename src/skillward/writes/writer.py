"""The parts of the write path that all turns in one workspace share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from skillward.errors import RefusedError
from skillward.history.sync import Sync
from skillward.history.target import Target
from skillward.history.transaction import Transaction
from skillward.text.display import excerpt
from skillward.workspace import Workspace
from skillward.writes.approvals import Approvals

if TYPE_CHECKING:
    from skillward.verify.verifier import Verifier


class Writer:
    """Get it with `workspace.part(Writer)`."""

    def __init__(self, workspace: Workspace) -> None:
        self.transaction = workspace.part(Transaction)
        self.approvals = Approvals(self.transaction)
        self.sync = Sync(self.transaction)

    @cached_property
    def verifier(self) -> Verifier:
        from skillward.verify.verifier import Verifier

        return Verifier(self.transaction.workspace, wait_for_probes=False)

    def keep(self, target: Target, files: Sequence[str] | None) -> None:
        """Store these files of a target, or all of it. Raises if something is left unkept."""
        with self.transaction.lock():
            for path, why in self.transaction.history.keep(target, files).items():
                raise RefusedError(f"No version holds {target.path / excerpt(path, 300)}: {why}.")
