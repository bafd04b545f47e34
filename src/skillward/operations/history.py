"""The operations of history, undo and restore."""

from __future__ import annotations

from skillward.workspace import Workspace


class HistoryOperations(Workspace):
    """Part of `Library`."""
