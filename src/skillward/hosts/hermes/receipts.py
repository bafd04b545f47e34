"""What the user is told after a turn, and where it waits when there is no reply to carry it."""

from __future__ import annotations

import json

from skillward.history.log import log
from skillward.hosts.hermes import internals
from skillward.library import Library
from skillward.store import notices
from skillward.store.proposals import Proposals
from skillward.text.display import counted
from skillward.writes.turn import Turn

_SUBJECTS = {"review": "Skillward, background review", "curator": "Skillward, curator"}
_REVIEWS, _QUEUE_TOLD = "review_receipts", "queue_told"
_REMEMBERED = 50


def for_reply(library: Library, turn: Turn, person: str, *, is_first: bool) -> str:
    """A person's new conversation also gets the reviews that ended after their last reply."""
    store, conversation = library.records, turn.author.conversation or ""
    reviews = json.loads(store.get(_REVIEWS) or "[]")
    reviewed = [
        old for old, whose in reviews if old == conversation or (is_first and whose == person)
    ]
    lines = [
        *(f"Skillward: {text}" for text in notices.take(store, "owner")),
        *(f"Skillward: {text}" for text in library.untold_problems()),
        *notices.take(store, "user", conversation),
        *(text for old in reviewed for text in notices.take(store, "user", f"review of {old}")),
        turn.receipt.take(),
        _queue_notice(library, conversation),
    ]
    return "\n".join(filter(None, lines))


def keep_untold(library: Library, turn: Turn, person: str, platform: str) -> None:
    """What no reply has told goes to the log, and waits for the next reply if a person reads it."""
    store, actor, conversation = library.records, turn.author.actor, turn.author.conversation
    if receipt := turn.receipt.take(_SUBJECTS.get(actor, "Skillward")):
        log(library.profile, "receipt", actor=actor, text=receipt)
    if internals.is_unattended(platform):
        for problem in library.untold_problems():
            log(library.profile, "problem", text=problem)
    elif receipt and actor == "review":
        with store.transaction():
            earlier = [r for r in json.loads(store.get(_REVIEWS) or "[]") if r[0] != conversation]
            store.put(_REVIEWS, json.dumps([*earlier[-_REMEMBERED:], [conversation, person]]))
            notices.post(store, "user", receipt, f"review of {conversation}")
    elif receipt:
        anyone = actor == "curator" or platform == "subagent"
        notices.post(store, "user", receipt, None if anyone else conversation)


def _queue_notice(library: Library, conversation: str) -> str:
    """Once for each conversation, and again when the queue has grown."""
    store = library.records
    waiting = [proposal.id for proposal in Proposals(store).pending()]
    count, newest = len(waiting), max(waiting, default=None)
    told = [entry for entry in json.loads(store.get(_QUEUE_TOLD) or "[]") if entry[1] == newest]
    if not count or [conversation, newest] in told:
        return ""
    store.put(_QUEUE_TOLD, json.dumps([*told[-_REMEMBERED:], [conversation, newest]]))
    return f"Skillward: {counted(count, 'write')} awaiting your approval. See `/skillward pending`."
