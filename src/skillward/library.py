"""The library: one method for each operation. Commands, MCP, hooks and the API call these."""

from __future__ import annotations

from skillward.workspace import Workspace


class Library(Workspace):
    """Each operation imports what it needs when it is called, since hooks start a process each."""
