"""What the lifecycle keeps: stale marks and reported declines; and its dates from history."""

from typing import NamedTuple

from skillward.store.database import Store
from skillward.store.table import Table


class Mark(NamedTuple):
    """Why a skill is stale, and since when."""

    name: str
    reason: str
    since: float


def stale_marks(store: Store) -> dict[str, Mark]:
    """By target."""
    rows = store.rows("SELECT target, name, reason, since FROM stale")
    return {target: Mark(*mark) for target, *mark in rows}


class Lifecycle(Table):
    def mark(self, target: str, mark: Mark) -> None:
        self.store.insert("stale", mark, target=target)

    def unmark(self, target: str) -> None:
        self.store.delete("stale", target=target)

    def created_by_agent_at(self, target: str) -> float:
        """0 where no agent is known to have created it."""
        sql = "SELECT at FROM births WHERE target = ? AND actor != 'user'"
        return float(self.store.value(sql, target) or 0)

    def appeared_at(self, target: str) -> float:
        """When it was last created, composed or restored, by anyone. 0 if it was always there."""
        sql = "SELECT max(at) FROM changes WHERE target = ? AND before IS NULL AND action != ?"
        return max(self.store.value(sql, target, "baseline") or 0, self.created_by_agent_at(target))

    def brought_back_at(self, target: str) -> float:
        """When it last came back after a removal, or 0."""
        sql = (
            "SELECT max(at) FROM changes WHERE target = ?1 AND before IS NULL "
            "AND action != 'baseline' "
            "AND id > (SELECT min(id) FROM changes WHERE target = ?1 AND removes)"
        )
        return float(self.store.value(sql, target) or 0)

    def last_decline(self, target: str) -> int:
        """The last change that a decline was reported for, or 0."""
        return int(self.store.value("SELECT change FROM declines WHERE target = ?", target) or 0)

    def note_decline(self, target: str, change: int) -> None:
        self.store.insert("declines", target=target, change=change)
