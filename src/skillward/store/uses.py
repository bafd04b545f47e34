"""The record of uses: each load of a skill, and how the work with it turned out."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from skillward.store.database import Store
from skillward.text.display import counted

Outcome = Literal["worked", "failed", "unknown"]
KEPT = 100
"""Uses kept of each skill. The count goes on, and the success rate is that of these."""


class Use(NamedTuple):
    at: float
    outcome: Outcome
    digest: str
    """The `tree_digest` of the content that was loaded."""
    conversation: str
    calls: int
    failures: int
    key: int | None = None
    """Tells it from the others when its conversation is read again."""

    @property
    def went_well(self) -> bool:
        """Whether the user confirmed it, or its calls ran and nothing spoke against it."""
        return self.outcome == "worked" or (self.outcome == "unknown" and self.calls > 0)


class Tally(NamedTuple):
    """The sum of one skill's uses."""

    execution_count: int = 0
    worked: int = 0
    failed: int = 0
    last_used_at: float | None = None

    @property
    def success_rate(self) -> float | None:
        """The share that the user confirmed, of the uses that were confirmed or failed."""
        judged = self.worked + self.failed
        return round(self.worked / judged, 3) if judged else None

    @property
    def summary(self) -> str:
        """The uses in words, with what the rate measures."""
        if not self.execution_count:
            return "no uses yet"
        uses, judged = counted(self.execution_count, "use"), self.worked + self.failed
        if not judged:
            return f"{uses}, with no sign of success or failure"
        return (
            f"{uses}; {self.success_rate:.0%} worked of the {judged} with a sign ({self.worked} "
            f"confirmed by the user, {self.failed} corrected or ended by failed calls)"
        )

    def to_json(self) -> dict[str, float | None]:
        return {"execution_count": self.execution_count, "success_rate": self.success_rate}


_TALLY = "max(number), sum(outcome = 'worked'), sum(outcome = 'failed'), max(at) FROM uses"
_SAME_USE = """
SELECT number FROM uses WHERE target = ? AND (key = ? OR key IS NULL AND conversation = ?)
ORDER BY key IS NULL, number LIMIT 1
"""
_JUDGED = ("outcome", "calls", "failures", "key")
_LATEST = "FROM uses WHERE target = ?1 ORDER BY at DESC, number DESC"
_OLDEST_KEPT = f"SELECT coalesce((SELECT at {_LATEST} LIMIT 1 OFFSET ?2), 0)"
_TRIM = f"""
DELETE FROM uses WHERE target = ?1 AND number IN (SELECT number {_LATEST} LIMIT -1 OFFSET ?2)
"""


def uses_of(store: Store, target: str) -> list[Use]:
    """Oldest first. `target` is `profile.key(folder)`."""
    return store.select(Use, "uses WHERE target = ? ORDER BY at, number", target)


def tally(store: Store, target: str) -> Tally:
    row = store.row(f"SELECT {_TALLY} WHERE target = ? GROUP BY target", target)
    return Tally(*row) if row else Tally()


def tallies(store: Store) -> dict[str, Tally]:
    """Of every skill that was ever used, by its target."""
    rows = store.rows(f"SELECT target, {_TALLY} GROUP BY target")
    return {target: Tally(*counts) for target, *counts in rows}


def failed_since(store: Store, since: float = 0) -> list[str]:
    """The targets with a failed use at or after this time."""
    query = "SELECT DISTINCT target FROM uses WHERE outcome = 'failed' AND at >= ?"
    return store.column(query, since)


def record_uses(store: Store, target: str, uses: Sequence[Use]) -> None:
    """Keep what was read from a conversation. A use that is on record is judged anew, not added.

    So is one of which only the load was seen. One without a time is never added.
    """
    with store.transaction():
        for use in uses:
            if number := store.value(_SAME_USE, target, use.key, use.conversation):
                anew = {name: getattr(use, name) for name in _JUDGED}
                store.update("uses", {"target": target, "number": number}, **anew)
            elif use.at > store.value(_OLDEST_KEPT, target, KEPT - 1):
                _add(store, target, use)


def record_use(
    store: Store, target: str, digest: str, conversation: str, outcome: Outcome = "unknown"
) -> None:
    """Keep a use that is happening now, apart from any conversation that has been read."""
    with store.transaction():
        _add(store, target, Use(time.time(), outcome, digest, conversation, 0, 0))


def outcome_of(calls: int, failures: int, last_worked: bool) -> Outcome:
    """Work that stumbles and recovers has worked, unless it did little but stumble."""
    return "worked" if last_worked and 2 * failures <= calls else "failed"


def _add(store: Store, target: str, use: Use) -> None:
    number = tally(store, target).execution_count + 1
    store.insert("uses", use, target=target, number=number)
    store.run(_TRIM, target, KEPT)
