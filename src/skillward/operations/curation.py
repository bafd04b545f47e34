"""The operations of evidence, lessons, merges and the lifecycle."""

from __future__ import annotations

from skillward.workspace import Workspace


class CurationOperations(Workspace):
    """Part of `Library`."""
