"""The skills that the lifecycle has marked stale."""

from typing import NamedTuple

from skillward.store.database import Store


class Mark(NamedTuple):
    name: str
    reason: str
    since: float


def stale_marks(store: Store) -> dict[str, Mark]:
    """By target."""
    rows = store.rows("SELECT target, name, reason, since FROM stale")
    return {target: Mark(*mark) for target, *mark in rows}
