"""Counts by day, for the report's charts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from skillward.library import Library
from skillward.routing import audit
from skillward.skills.catalog import Entry
from skillward.store.uses import uses_of

_DAYS = 30


@dataclass(frozen=True)
class Trend:
    series: dict[str, str]
    """The label of each kind of thing that is counted, by its colour."""
    days: dict[date, Counter[str]]

    @property
    def totals(self) -> Counter[str]:
        return sum(self.days.values(), Counter[str]())

    @property
    def peak(self) -> int:
        return max(counts.total() for counts in self.days.values())


def routing(library: Library) -> Trend:
    series = {"good": "skill loaded", "fair": "skill named, not loaded", "plain": "no skill fitted"}
    return _trend(
        series,
        (
            (
                datetime.fromisoformat(turn.timestamp).astimezone().date(),
                "plain" if not turn.primary else "good" if turn.primary.loaded else "fair",
            )
            for turn in audit.turns(library)
        ),
    )


def success(library: Library, entries: Sequence[Entry]) -> Trend:
    colours = {"worked": "good", "failed": "bad", "unknown": "plain"}
    return _trend(
        {"good": "confirmed", "bad": "failed or corrected", "plain": "no sign either way"},
        (
            (date.fromtimestamp(use.at), colours[use.outcome])
            for entry in entries
            for use in uses_of(library.records, library.profile.key(entry.path))
        ),
    )


def _trend(series: dict[str, str], items: Iterable[tuple[date, str]]) -> Trend:
    days = {date.today() - timedelta(ago): Counter[str]() for ago in reversed(range(_DAYS))}
    for day, colour in items:
        if day in days:
            days[day][colour] += 1
    return Trend(series, days)
