"""How well plans agree with labelled prompts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from skillward.routing.plan import Route
from skillward.text.display import excerpt


@dataclass(frozen=True)
class Case:
    """With neither `skills` nor `not_skills`, no skill should be chosen."""

    prompt: str
    skills: frozenset[str]
    """Any of them is a right answer."""
    not_skills: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Share:
    count: int
    of: int

    @classmethod
    def among(cls, outcomes: Iterable[bool]) -> Share:
        listed = list(outcomes)
        return cls(sum(listed), len(listed))


@dataclass(frozen=True)
class Miss:
    prompt: str
    expected: list[str]
    got: str | None


@dataclass(frozen=True)
class Accuracy:
    first: Share
    """Of the prompts that have a right answer, whatever its score."""
    first_four: Share
    chosen: Share
    """The primary skill of the plan."""
    abstained: Share
    violations: Share
    misses: list[Miss]


def measure(cases: Sequence[Case], routes: Sequence[Route]) -> Accuracy:
    top = [[c.name for c in route.candidates[:4] if c.score] for route in routes]
    rows = list(zip(cases, top, [route.primary for route in routes], strict=True))
    answerable = [row for row in rows if row[0].skills]
    return Accuracy(
        Share.among(not case.skills.isdisjoint(names[:1]) for case, names, _ in answerable),
        Share.among(not case.skills.isdisjoint(names) for case, names, _ in answerable),
        Share.among(got in case.skills for case, _, got in answerable),
        Share.among(got is None for case, _, got in rows if not case.skills | case.not_skills),
        Share.among(got in case.not_skills for case, _, got in rows if case.not_skills),
        [
            Miss(excerpt(case.prompt, 300), sorted(case.skills), got)
            for case, _, got in rows
            if not _is_right(case, got)
        ],
    )


def _is_right(case: Case, got: str | None) -> bool:
    if case.skills:
        return got in case.skills
    return got not in case.not_skills if case.not_skills else got is None
