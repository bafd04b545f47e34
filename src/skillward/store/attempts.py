"""The commands that an agent ran after it had loaded a skill."""

from __future__ import annotations

import time
from typing import NamedTuple

from skillward.store.table import Table

_SECONDS = 30 * 86400
_LATEST = 200


class PastCommand(NamedTuple):
    command: str
    worked: bool
    error: str
    turn: str


class Attempts(Table):
    def any(self) -> bool:
        return bool(self.store.row("SELECT 1 FROM evidence LIMIT 1"))

    def recent(self, skill: str) -> list[PastCommand]:
        """Newest first, without those that failed for a reason that passes."""
        rows = self.store.rows(
            "SELECT command, outcome = 'worked', error, conversation || ' ' || turn FROM evidence "
            "WHERE skill = ? AND at > ? AND outcome != 'transient' AND command != '' "
            "ORDER BY at DESC, id DESC LIMIT ?",
            skill,
            time.time() - _SECONDS,
            _LATEST,
        )
        return [PastCommand(*row) for row in rows]
