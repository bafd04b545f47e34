"""Messages that wait to be shown once, to the conversation that caused them."""

from __future__ import annotations

import time
import zlib
from contextlib import suppress
from typing import Literal

from skillward.store.database import Store, StoreError

Audience = Literal["agent", "user", "owner"]

_KEPT = 200
_REMEMBERED = 50


def post(
    store: Store,
    audience: Audience,
    text: str,
    conversation: str | None = None,
    person: str | None = None,
) -> None:
    """With no `conversation`, the first one that asks gets it. So may a new one of `person`."""
    with store.transaction():
        whose = {"audience": audience, "conversation": conversation, "person": person}
        newest = store.insert("notices", at=time.time(), text=text, **whose)
        store.run("DELETE FROM notices WHERE id <= ? AND audience != 'owner'", newest - _KEPT)


def take(
    store: Store, audience: Audience, conversation: str | None = None, person: str | None = None
) -> list[str]:
    """While the store cannot be written, they go on waiting."""
    whose = audience, conversation, person
    mine = "conversation IS NULL OR conversation = ? OR person = ?"
    waiting = f"FROM notices WHERE audience = ? AND ({mine})"
    with suppress(StoreError):
        if store.row(f"SELECT 1 {waiting}", *whose):  # seldom, so look first
            with store.transaction():
                texts: list[str] = store.column(f"SELECT text {waiting} ORDER BY id", *whose)
                store.run(f"DELETE {waiting}", *whose)
            return texts
    return []


def is_first_time(store: Store, topic: str, case: object) -> bool:
    """Whether `case` is none of the latest that were asked about. Only a checksum of it is kept."""
    known, checksum = (store.get(topic) or "").split(), f"#{zlib.crc32(ascii(case).encode())}"
    if checksum not in known:
        store.put(topic, " ".join([*known[-_REMEMBERED:], checksum]))
    return checksum not in known
