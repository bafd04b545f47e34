"""The operations of writes and approvals."""

from __future__ import annotations

from skillward.workspace import Workspace


class WriteOperations(Workspace):
    """Part of `Library`."""
