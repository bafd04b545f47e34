"""What a model found in each version of a skill, and the tokens that it has cost today."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Literal

import msgspec

from skillward.store.cards import Card, Cards
from skillward.store.database import Store
from skillward.store.history import Forgotten
from skillward.store.table import Table

Kind = Literal["study", "lesson", "no answer", "bad answer"]

_VERSIONS_KEPT = 5
_FAILED = "kind NOT IN ('study', 'lesson')"
_SPENT = "study_tokens"


class StoredRemark(msgspec.Struct, frozen=True):
    line: int
    checksums: tuple[int, ...]
    """Of that line, and of another that it rests on. It stands for as long as they all do."""
    problem: str
    fix: str
    is_sure: bool


class Review(msgspec.Struct, frozen=True):
    kind: Kind
    digest: str
    name: str = ""
    model: str = ""
    summary: str = ""
    stems: str = ""
    remarks: tuple[StoredRemark, ...] = ()
    at: float = msgspec.field(default_factory=time.time)


class Reviews(Table):
    def put(self, target: str, review: Review) -> None:
        with self.store.transaction():
            self.store.insert("reviews", review, target=target)
            self.store.trim("reviews", _VERSIONS_KEPT, "at", target=target, kind=review.kind)
            if review.kind == "study":
                self.store.run(f"DELETE FROM reviews WHERE target = ? AND {_FAILED}", target)

    def find(self, target: str, kind: Kind, digest: str) -> Review | None:
        """The review of this text, wherever it was kept; or else the folder's latest."""
        where = "(target = ?1 OR digest = ?3) AND kind = ?2 ORDER BY digest = ?3 DESC, at DESC"
        return self.store.first(Review, f"reviews WHERE {where}", target, kind, digest)

    def of(self, target: str) -> list[Review]:
        return self.store.select(
            Review, f"reviews WHERE target = ? AND NOT {_FAILED} ORDER BY at", target
        )

    def last_failure(self) -> Review | None:
        return self.store.first(Review, f"reviews WHERE {_FAILED} ORDER BY at DESC")

    def with_remarks(self) -> set[str]:
        """The targets and names of the skills in some version of which a model found fault."""
        rows = self.store.rows("SELECT target, name FROM reviews WHERE remarks != '[]'")
        return {word for row in rows for word in row}

    def spent_today(self) -> int:
        day, _, tokens = str(self.store.get(_SPENT)).partition(" ")
        return int(tokens) if day == str(date.today()) else 0

    def spend(self, tokens: int) -> None:
        with self.store.transaction():
            self.store.put(_SPENT, f"{date.today()} {max(self.spent_today() + tokens, 0)}")

    def reserve(self, tokens: int, budget: int) -> bool:
        """Take these from today's budget before they are spent, since a call may never return."""
        with self.store.transaction():
            if fits := self.spent_today() + tokens <= budget:
                self.spend(tokens)
        return fits


class ExportedStudy(msgspec.Struct):
    """A skill's cards and reviews in exported history, so that none is paid for twice."""

    change: int
    """One of the skill's changes, which says where the skill is."""
    cards: list[tuple[str, str, Card]]
    """The skill's name, the digest of its text, and the card; the oldest first."""
    reviews: list[Review]


def exported_studies(store: Store, changes: Mapping[str, int]) -> Iterator[ExportedStudy]:
    """`changes` has one change for each target."""
    for target, change in changes.items():
        study = ExportedStudy(change, Cards(store).of(target), Reviews(store).of(target))
        if study.cards or study.reviews:
            yield study


def import_studies(
    store: Store, studies: Iterable[ExportedStudy], targets: Mapping[int, str]
) -> None:
    """What this store has of a skill, or was told to forget, is left as it is."""
    cards, reviews, forgotten = Cards(store), Reviews(store), Forgotten(store)
    for study in studies:
        target = targets[study.change]
        for name, digest, card in [] if cards.of(target) else study.cards:
            if not forgotten.until(name):
                cards.put_digest(target, name, digest, card)
        for review in [] if reviews.of(target) else study.reviews:
            if not forgotten.until(review.name):
                reviews.put(target, review)
