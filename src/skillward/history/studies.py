"""The cards and reviews that travel with exported history, so that none is paid for twice."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import msgspec

from skillward.store.cards import Card, Cards
from skillward.store.database import Store
from skillward.store.history import Forgotten
from skillward.store.reviews import Review, Reviews


class ExportedStudy(msgspec.Struct):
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
