"""Messages that wait to be shown once, to the conversation that caused them."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Literal

from skillward.store.database import Store, StoreError

Audience = Literal["agent", "user", "owner"]

_KEPT = 200


def post(store: Store, audience: Audience, text: str, conversation: str | None = None) -> None:
    """With no `conversation`, the first one that asks gets it."""
    with store.transaction():
        newest = store.insert(
            "notices", at=time.time(), audience=audience, conversation=conversation, text=text
        )
        store.run("DELETE FROM notices WHERE id <= ? AND audience != 'owner'", newest - _KEPT)


def take(store: Store, audience: Audience, conversation: str | None = None) -> list[str]:
    """While the store cannot be written, they go on waiting."""
    waiting = "FROM notices WHERE audience = ? AND (conversation IS NULL OR conversation = ?)"
    with suppress(StoreError):
        if store.row(f"SELECT 1 {waiting}", audience, conversation):  # seldom, so look first
            with store.transaction():
                rows = store.rows(f"SELECT text {waiting} ORDER BY id", audience, conversation)
                store.run(f"DELETE {waiting}", audience, conversation)
            return [row["text"] for row in rows]
    return []
