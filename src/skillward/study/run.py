"""Studies the skills that need it, the most used first. Each result is stored as it comes."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from skillward.profile import Profile, section, strings
from skillward.services.chat import (
    NO_MODEL,
    Answer,
    BadAnswerError,
    Chat,
    ChatError,
    TooLongError,
    users_model,
)
from skillward.services.threads import each_finished
from skillward.skills.catalog import Entry
from skillward.skills.skill import Skill
from skillward.store.cards import Cards, text_digest
from skillward.store.reviews import Kind, Review, Reviews
from skillward.store.uses import Tally, tallies
from skillward.study.instructions import STUDY
from skillward.study.reading import MAX_CHARS, ask, keep, read, stem_checksums
from skillward.text.secrets import redact
from skillward.text.words import count_tokens
from skillward.workspace import Workspace

_ANSWER_TOKENS = 500
_SHORT_CHARS = 5000
"""With the instructions and the answer, this fits the smallest usual context, of 4,096 tokens."""
_SMALL_SHARE = 0.1
_SMALL_STEMS = (2, 20)
"""An edit that adds and drops no more stems than that share, within these bounds, is small."""
_FAILURES_IN_A_ROW = 3
_REST_SECONDS: dict[Kind, int] = {"no answer": 600, "bad answer": 24 * 3600}
"""How long the background leaves a version alone after a failure."""


class Due(NamedTuple):
    """A skill that needs study, and the model that it would go to."""

    entry: Entry
    skill: Skill
    chat: Chat | None

    @property
    def destination(self) -> str:
        return self.chat.destination if self.chat else ""

    @property
    def tokens(self) -> int:
        return count_tokens(STUDY + self.skill.text[:MAX_CHARS]) + _ANSWER_TOKENS


@dataclass(frozen=True)
class Studied:
    """What came of studying one skill."""

    skill: str
    path: str
    error: str = ""
    """Why it was not studied."""
    summary: str = ""
    model: str = ""
    independent: bool = False
    warnings: int = 0
    notes: int = 0
    tokens: int = 0


def due_skills(
    workspace: Workspace,
    entries: Sequence[Entry],
    *,
    needs_review: bool = False,
    again: bool = False,
) -> list[Due]:
    """The most used come first, and among equals the last changed."""
    uses, origins, key = tallies(workspace.records), workspace.origins(), workspace.profile.key
    model_of = cache(lambda hosts: users_model(workspace.profile, hosts))
    due = [
        Due(entry, skill, model_of(entry.root.hosts))
        for entry, skill in ((entry, entry.load()) for entry in entries)
        if again or not _is_studied(workspace, skill, needs_review)
    ]

    def urgency(one: Due) -> tuple[int, float]:
        tally = origins.with_host_uses(one.entry, uses.get(key(one.entry.path), Tally()))
        file = one.entry.file
        return tally.execution_count, os.path.getmtime(file) if os.path.exists(file) else 0

    by_text: dict[str, Due] = {}  # copies of a skill share its study
    for one in sorted(due, key=urgency, reverse=True):
        by_text.setdefault(one.skill.text or one.entry.path, one)
    return list(by_text.values())


def _is_studied(workspace: Workspace, skill: Skill, needs_review: bool) -> bool:
    """Whether this text, or nearly this one, has a card. One that was imported has no review."""
    store, target = workspace.records, workspace.profile.key(skill.folder)
    if not (stored := Cards(store).find(target, skill.text)):
        return False
    if stored.is_current and not needs_review:
        return True
    if not (review := Reviews(store).find(target, "study", text_digest(skill.text))):
        return False
    old, new = review.stems.split(), stem_checksums(skill).split()
    small = min(max(_SMALL_SHARE * len(old), _SMALL_STEMS[0]), _SMALL_STEMS[1])
    return old[:1] == new[:1] and max(len({*old} - {*new}), len({*new} - {*old})) <= small


def languages(profile: Profile) -> Sequence[str]:
    """The user's, other than English unless they say so."""
    chosen = strings(section(profile.hermes_config, "display").get("language"))
    locale = os.environ.get("LC_ALL") or os.environ.get("LANG", "")
    found = (name.partition(".")[0] for name in (*chosen, locale))
    others = [name for name in found if name.partition("_")[0] not in ("", "C", "POSIX", "en")]
    return profile.settings.study_languages or others[:1]


def run_study(
    workspace: Workspace, due: Sequence[Due], jobs: int, in_background: bool
) -> Iterator[Studied]:
    """One result for each skill, except those that the background leaves for later.

    It keeps to the daily budget there, and leaves alone for a while what has failed.
    """
    table, budget = Reviews(workspace.store), workspace.settings.study_daily_tokens
    failures = defaultdict[str, list[str]](list)  # the latest in a row, by the model's destination
    due = [one for one in due if not (in_background and _failed_lately(workspace, one))]
    yield from (_failed(one, why) for one in due if (why := _obstacle(one)))
    batches = _batches(
        [one for one in due if not _obstacle(one)], workspace.settings.analysis_batch_size
    )
    not_asked: list[Studied] = []

    def may_send(batch: list[Due]) -> bool:
        causes = failures[batch[0].destination]
        if in_background:
            return not causes and table.reserve(sum(one.tokens for one in batch), budget)
        if is_down := len(causes) >= _FAILURES_IN_A_ROW:
            why = f"Not asked, since the requests before it failed: {causes[-1]}"
            not_asked.extend(_failed(one, why) for one in batch)
        return not is_down

    for batch, replies in each_finished(
        "study", partial(_ask, workspace), filter(may_send, batches), jobs
    ):
        causes, last = failures[batch[0].destination], replies[-1].answer
        causes[:] = [] if isinstance(last, Answer | BadAnswerError) else [*causes, str(last)]
        for reply in replies:
            if in_background and reply.tokens:
                table.spend(reply.tokens - reply.due.tokens)
            yield _settle(workspace, reply)
    yield from not_asked


def _batches(due: Sequence[Due], size: int) -> list[list[Due]]:
    batches: list[list[Due]] = []
    for one in due:
        last = batches[-1] if batches else []
        fits = sum(len(each.skill.text) for each in (*last, one)) <= MAX_CHARS
        if 0 < len(last) < size and last[0].chat == one.chat and fits:
            last.append(one)
        else:
            batches.append([one])
    return batches


class _Reply(NamedTuple):
    """What came back for one skill."""

    due: Due
    answer: Answer | ChatError
    limit: int = MAX_CHARS
    """How many of its characters were sent."""
    number: int | None = None
    """Its place in a batch."""
    tokens: int = 0


def _ask(workspace: Workspace, batch: list[Due], limit: int = MAX_CHARS) -> list[_Reply]:
    """What overflows the model's context is asked again: one by one, and then cut short."""
    chat, size = batch[0].chat, len(batch)
    assert chat
    texts = [redact(one.skill.text)[:limit] for one in batch]
    seconds = workspace.settings.analysis_model_timeout_seconds * size
    try:
        answer = ask(chat, texts, seconds, languages=languages(workspace.profile))
    except ChatError as error:
        if not isinstance(error, TooLongError) or limit == _SHORT_CHARS:
            return [_Reply(one, error) for one in batch]
        limit = limit if size > 1 else _SHORT_CHARS
        return [reply for one in batch for reply in _ask(workspace, [one], limit)]
    return [
        _Reply(one, answer, limit, number if size > 1 else None, answer.tokens // size)
        for number, one in enumerate(batch, 1)
    ]


def _settle(workspace: Workspace, reply: _Reply) -> Studied:
    """Store the card and the review, or else the failure."""
    entry, skill, _ = reply.due
    try:
        if isinstance(reply.answer, ChatError):
            raise reply.answer
        reading = read(reply.answer, skill.text, reply.number)
        if not reading.card:
            raise BadAnswerError("The model's answer has no usable `requests` or `keywords`.")
    except ChatError as error:
        kind: Kind = "bad answer" if isinstance(error, BadAnswerError) else "no answer"
        failure = Review(kind, text_digest(skill.text), summary=str(error))
        Reviews(workspace.store).put(workspace.profile.key(entry.path), failure)
        return _failed(reply.due, str(error))
    kept, independent = keep(workspace, skill, reading, limit=reply.limit)
    sure = sum(remark.is_sure for remark in kept.remarks)
    return Studied(
        entry.name,
        entry.path,
        summary=kept.summary,
        model=kept.model,
        independent=independent,
        warnings=sure,
        notes=len(kept.remarks) - sure,
        tokens=reply.tokens or reply.due.tokens,
    )


def _failed_lately(workspace: Workspace, one: Due) -> bool:
    target, digest = workspace.profile.key(one.entry.path), text_digest(one.skill.text)
    find, now = Reviews(workspace.store).find, time.time()
    failures = ((find(target, kind, digest), rest) for kind, rest in _REST_SECONDS.items())
    return any(f and f.digest == digest and now < f.at + rest for f, rest in failures)


def _obstacle(one: Due) -> str:
    if one.skill.unreadable or not one.skill.text.strip():
        return "Its SKILL.md cannot be read, or is empty. See `skillward verify`."
    return "" if one.chat else NO_MODEL


def _failed(one: Due, why: str) -> Studied:
    return Studied(one.entry.name, one.entry.path, why)
