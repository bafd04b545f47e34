"""Ends a turn. Most leave nothing to settle, and do not load the write path."""

from __future__ import annotations

from skillward.hosts.hooks.event import Answer, Event, to_user
from skillward.library import Library
from skillward.store import notices


def end_turn(event: Event) -> Answer:
    store, lines = Library(event.profile, []).records, []
    if store.row("SELECT 1 FROM unfinished WHERE conversation = ?", event.session):
        from skillward.hosts.hooks.writes import set_aside_unfinished

        lines.append(set_aside_unfinished(event))
    return to_user([*lines, *(f"Skillward: {text}" for text in notices.take(store, "owner"))])
