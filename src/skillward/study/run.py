"""Studies the skills that need it, the most used first. Each result is stored as it comes."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from queue import SimpleQueue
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
from skillward.services.threads import start
from skillward.skills.catalog import Entry
from skillward.skills.skill import Skill
from skillward.store.cards import Cards, text_digest
from skillward.store.reviews import Kind, Review, Reviews
from skillward.store.uses import Tally, tallies
from skillward.study.instructions import STUDY
from skillward.study.reading import MAX_CHARS, Reading, ask, read
from skillward.study.records import authors_of, is_studied, stem_checksums
from skillward.text.secrets import redact
from skillward.text.words import count_tokens
from skillward.workspace import Workspace

_ANSWER_TOKENS = 500
_SHORT_CHARS = 5000
"""With the instructions and the answer, this fits the smallest usual context, of 4,096 tokens."""
_FAILURES_IN_A_ROW = 3
_REST_SECONDS: dict[Kind, int] = {"no answer": 600, "bad answer": 24 * 3600}
"""How long the background leaves a version alone after a failure."""


class Due(NamedTuple):
    """A skill that needs study, and the model that it would go to."""

    entry: Entry
    skill: Skill
    chat: Chat | None

    @property
    def tokens(self) -> int:
        return count_tokens(STUDY + self.skill.text[:MAX_CHARS]) + _ANSWER_TOKENS


@dataclass(frozen=True)
class Studied:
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
        if again or not is_studied(workspace, skill, needs_review=needs_review)
    ]

    def urgency(one: Due) -> tuple[int, float]:
        tally = origins.with_host_uses(one.entry, uses.get(key(one.entry.path), Tally()))
        file = one.entry.file
        return tally.execution_count, os.path.getmtime(file) if os.path.exists(file) else 0

    by_text: dict[str, Due] = {}  # copies of a skill share its study
    for one in sorted(due, key=urgency, reverse=True):
        by_text.setdefault(one.skill.text or one.entry.path, one)
    return list(by_text.values())


def languages(profile: Profile) -> Sequence[str]:
    """The user's, other than English unless they say so."""
    chosen = strings(section(profile.hermes_config, "display").get("language"))
    locale = os.environ.get("LC_ALL") or os.environ.get("LANG", "")
    found = (name.partition(".")[0] for name in (*chosen, locale))
    others = [name for name in found if name.partition("_")[0] not in ("", "C", "POSIX", "en")]
    return profile.settings.study_languages or others[:1]


def keep(workspace: Workspace, skill: Skill, reading: Reading, summary: str) -> Review:
    store, target = workspace.records, workspace.profile.key(skill.folder)
    digest, stems = text_digest(skill.text), stem_checksums(skill)
    review = Review("study", digest, skill.name, reading.model, summary, stems, reading.remarks)
    with store.transaction():
        Reviews(store).put(target, review)
        if reading.card:
            Cards(store).put(target, skill.name, skill.text, reading.card)
    return review


@dataclass
class StudyRun:
    workspace: Workspace
    in_background: bool = False
    """Then it keeps to the daily budget, and leaves alone for a while what has failed."""
    jobs: int = 1
    _failures: dict[str, list[str]] = field(default_factory=dict)
    """By a model's destination, the causes of its latest failures in a row."""

    def study(self, due: Sequence[Due]) -> Iterator[Studied]:
        """One result for each skill, except those that the background leaves for later."""
        answers = SimpleQueue[tuple[Sequence[Due], int, Answer | Exception]]()

        def work(batch: Sequence[Due], limit: int) -> None:
            try:
                answers.put((batch, limit, self._ask(batch, limit)))
            except Exception as error:
                answers.put((batch, limit, error))

        due = [one for one in due if not (self.in_background and self._failed_lately(one))]
        yield from (_failed(one, why) for one in due if (why := _obstacle(one)))
        batches = self._batches([one for one in due if not _obstacle(one)])
        waiting = deque[tuple[Sequence[Due], int]]((batch, MAX_CHARS) for batch in batches)
        running = 0
        while waiting or running:
            if waiting and running < self.jobs:
                batch, limit = waiting.popleft()
                if why := self._given_up(batch):
                    yield from (_failed(one, why) for one in batch if not self.in_background)
                elif self._may_spend(batch):
                    start("study", work, batch, limit)
                    running += 1
                continue
            batch, limit, answer = answers.get()
            running -= 1
            if isinstance(answer, TooLongError) and limit > _SHORT_CHARS:
                limit = limit if len(batch) > 1 else _SHORT_CHARS
                waiting.extendleft(([one], limit) for one in reversed(batch))
            else:
                yield from self._settle(batch, limit, answer)

    def _batches(self, due: Sequence[Due]) -> list[list[Due]]:
        batches: list[list[Due]] = []
        for one in due:
            last = batches[-1] if batches else []
            has_room = 0 < len(last) < self.workspace.settings.analysis_batch_size
            size = sum(len(each.skill.text) for each in (*last, one))
            if has_room and last[0].chat == one.chat and size <= MAX_CHARS:
                last.append(one)
            else:
                batches.append([one])
        return batches

    def _ask(self, batch: Sequence[Due], limit: int) -> Answer:
        profile, chat = self.workspace.profile, batch[0].chat
        assert chat
        texts = [redact(one.skill.text)[:limit] for one in batch]
        seconds = profile.settings.analysis_model_timeout_seconds * len(batch)
        return ask(chat, texts, seconds, languages=languages(profile))

    def _settle(
        self, batch: Sequence[Due], limit: int, answer: Answer | Exception
    ) -> Iterator[Studied]:
        table, failures = Reviews(self.workspace.store), self._failures_of(batch)
        if isinstance(answer, Answer | BadAnswerError):
            failures.clear()
        elif isinstance(answer, ChatError):
            failures.append(str(answer))
        else:
            raise answer
        if self.in_background and isinstance(answer, Answer) and answer.tokens:
            table.spend(answer.tokens - sum(one.tokens for one in batch))
        for number, one in enumerate(batch, 1):
            try:
                if not isinstance(answer, Answer):
                    raise answer
                reading = read(answer, one.skill.text, number if len(batch) > 1 else None)
                yield self._kept(one, reading, limit, answer.tokens // len(batch))
            except ChatError as error:
                kind: Kind = "bad answer" if isinstance(error, BadAnswerError) else "no answer"
                failure = Review(kind, text_digest(one.skill.text), summary=str(error))
                table.put(self.workspace.profile.key(one.entry.path), failure)
                yield _failed(one, str(error))

    def _kept(self, one: Due, reading: Reading, limit: int, tokens: int) -> Studied:
        if not reading.card:
            raise BadAnswerError("The model's answer has no usable `requests` or `keywords`.")
        authors = authors_of(self.workspace, one.skill)
        summary, sure = reading.summary(authors), sum(r.is_sure for r in reading.remarks)
        if len(one.skill.text) > limit:
            summary = f"only its first {limit:,} characters fit the model, and were {summary}"
        keep(self.workspace, one.skill, reading, summary)
        return Studied(
            one.entry.name,
            one.entry.path,
            summary=summary,
            model=reading.model,
            independent=not reading.doubt(authors),
            warnings=sure,
            notes=len(reading.remarks) - sure,
            tokens=tokens or one.tokens,
        )

    def _failures_of(self, batch: Sequence[Due]) -> list[str]:
        return self._failures.setdefault(batch[0].chat.destination if batch[0].chat else "", [])

    def _given_up(self, batch: Sequence[Due]) -> str:
        failures = self._failures_of(batch)
        is_down = len(failures) >= (1 if self.in_background else _FAILURES_IN_A_ROW)
        return f"Not asked, since the requests before it failed: {failures[-1]}" if is_down else ""

    def _failed_lately(self, one: Due) -> bool:
        target, digest = self.workspace.profile.key(one.entry.path), text_digest(one.skill.text)
        find, now = Reviews(self.workspace.store).find, time.time()
        failures = ((find(target, kind, digest), rest) for kind, rest in _REST_SECONDS.items())
        return any(f and f.digest == digest and now < f.at + rest for f, rest in failures)

    def _may_spend(self, batch: Sequence[Due]) -> bool:
        return not self.in_background or reserve(self.workspace, sum(one.tokens for one in batch))


def reserve(workspace: Workspace, tokens: int) -> bool:
    """Take these from today's budget before they are spent, since a call may never return."""
    table = Reviews(workspace.store)
    with table.store.transaction():
        if fits := table.spent_today() + tokens <= workspace.settings.study_daily_tokens:
            table.spend(tokens)
    return fits


def _obstacle(one: Due) -> str:
    if one.skill.unreadable or not one.skill.text.strip():
        return "Its SKILL.md cannot be read, or is empty. See `skillward verify`."
    return "" if one.chat else NO_MODEL


def _failed(one: Due, why: str) -> Studied:
    return Studied(one.entry.name, one.entry.path, why)
