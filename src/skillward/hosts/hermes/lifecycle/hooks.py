"""What is done before and after a turn. Most turns need neither, so the work is imported late."""

from __future__ import annotations

import time
from typing import Any

from skillward.history.change import Author
from skillward.hosts.hermes.runtime import Runtime
from skillward.hosts.hermes.turns import Turns
from skillward.store.uses import failed_since

_RECENT_SECONDS = 3600


def brief_curator(
    runtime: Runtime, *, platform: str = "", model: str = "", **_: Any
) -> dict[str, str] | None:
    if platform != "curator":
        return None
    from skillward.curation.briefing import briefing

    text = briefing(runtime.library, model or None)
    return {"context": text} if text else None


def watch_success_rates(runtime: Runtime, **_: Any) -> None:
    since = time.time() - _RECENT_SECONDS
    if not failed_since(runtime.library.records, since):
        return
    from skillward.curation.decline import answer, new_declines

    transaction = runtime.part(Turns).writer.transaction
    for decline in new_declines(transaction, since):
        answer(transaction, decline, Author("curator"))
