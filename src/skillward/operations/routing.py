"""The operations of routing."""

from __future__ import annotations

from skillward.workspace import Workspace


class RoutingOperations(Workspace):
    """Part of `Library`."""
