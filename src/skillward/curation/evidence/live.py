"""Takes evidence from a turn as it happens. Nothing is judged or written until the turn is over."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from skillward.conversations.messages import MAX_MESSAGES, ToolCall, read_messages
from skillward.curation.evidence.backfill import conversation_of, hermes_state
from skillward.curation.evidence.events import LOAD, record
from skillward.curation.evidence.following import Follower, Skills
from skillward.workspace import Workspace


@dataclass(frozen=True)
class LiveTurn:
    session: str
    history: Sequence[Mapping[str, Any]]
    """The conversation so far, which ends with this turn's prompt."""
    began: float = field(default_factory=time.time)
    results: list[tuple[ToolCall, str, float]] = field(default_factory=list)

    def saw(self, call: ToolCall, result: str) -> None:
        self.results.append((call, result, time.time()))

    def keep(self, workspace: Workspace) -> None:
        if not self.results and "[IMPORTANT:" not in str(self.history[-1:])[:2000]:
            return
        with hermes_state(workspace.profile) as state:
            follower = Follower(Skills(workspace), conversation_of(state, self.session))
        spoken = [m for m in self.history if m.get("role") in ("user", "assistant", "tool")]
        messages = read_messages(spoken[-MAX_MESSAGES:])
        # Of earlier turns, all that matters is which skills they loaded.
        follower.read((m, 0) for m in messages[:-1] if not m.answers or m.answers.name == LOAD)
        follower.events.clear()
        follower.read((message, self.began) for message in messages[-1:])
        for result in self.results:
            follower.result(*result)
        record(workspace, follower.events)
