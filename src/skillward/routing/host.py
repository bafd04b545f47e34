"""What only the program that Skillward runs inside can tell the router and its diagnostics."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from skillward.services.chat import Chat


class RoutingHost(Protocol):
    def planner(self) -> Chat | None:
        """The model that the user has chosen for routing alone, if any."""

    def lacks(self) -> list[str]:
        """The hooks and tools that routing needs and this version of the host does not have."""


current: RoutingHost | None = None
"""Set by the host. In a process of Skillward's own there is none."""
