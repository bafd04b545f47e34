"""How well plans agree with labelled prompts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from skillward.conversations.past import past_prompts
from skillward.errors import SkillwardError
from skillward.routing.indexing import LibraryCards
from skillward.routing.regression.prompts import example_prompts
from skillward.routing.router import Mode, Router
from skillward.text.display import excerpt
from skillward.workspace import Workspace

Source = Literal["examples", "history"]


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
    offered: Share
    """The first three of the primary, supporting and suggested skills."""
    abstained: Share
    violations: Share
    misses: list[Miss]
    skipped: int
    """Prompts whose skills are not offered."""
    mode: str
    fallback: dict[str, str] | None


def evaluate(
    router: Router,
    given: Sequence[Case] | Source,
    mode: Mode | None,
    progress: Callable[[Sequence[Case]], Iterable[Case]],
) -> Accuracy:
    available, catalog = router.available(), router.workspace.catalog

    def names(labels: frozenset[str]) -> frozenset[str]:
        return frozenset(e.name if (e := catalog.find(name)) else name for name in labels)

    every = list(_known_cases(router.workspace, given) if isinstance(given, str) else given)
    offered = available.entries.keys() - available.withheld
    named = (Case(case.prompt, names(case.skills), names(case.not_skills)) for case in every)
    cases = [case for case in named if not case.skills or case.skills & offered]
    if not cases:
        raise SkillwardError(
            "Found no prompts for the skills of this library. Give some with `--file FILE` or "
            "`--history`, or list them under `triggers` in a skill's frontmatter."
        )
    router.prepare(mode)
    routes = [router.route(case.prompt, mode=mode) for case in progress(cases)]
    worst = next((route for route in routes if route.fallback), routes[0])
    top = [[c.name for c in route.candidates[:4] if c.score] for route in routes]
    rows = list(zip(cases, top, [route.primary for route in routes], strict=True))
    answerable = [row for row in rows if row[0].skills]
    return Accuracy(
        Share.among(not case.skills.isdisjoint(names[:1]) for case, names, _ in answerable),
        Share.among(not case.skills.isdisjoint(names) for case, names, _ in answerable),
        Share.among(got in case.skills for case, _, got in answerable),
        Share.among(
            not c.skills.isdisjoint(r.offered)
            for c, r in zip(cases, routes, strict=True)
            if c.skills
        ),
        Share.among(got is None for case, _, got in rows if not case.skills | case.not_skills),
        Share.among(got in case.not_skills for case, _, got in rows if case.not_skills),
        [
            Miss(excerpt(case.prompt, 300), sorted(case.skills), got)
            for case, _, got in rows
            if not _is_right(case, got)
        ],
        len(every) - len(cases),
        worst.mode,
        worst.fallback._asdict() if worst.fallback else None,
    )


def _known_cases(workspace: Workspace, source: Source) -> Iterator[Case]:
    if source == "history":
        yield from (Case(text, frozenset(names)) for text, names in past_prompts(workspace.profile))
        return
    for entry in workspace.catalog.entries:
        skill = entry.load()
        card = LibraryCards(workspace).of(skill)
        for prompt in (*example_prompts(skill), *(card.requests if card else ())):
            yield Case(prompt, frozenset({entry.name}))


def _is_right(case: Case, got: str | None) -> bool:
    if case.skills:
        return got in case.skills
    return got not in case.not_skills if case.not_skills else got is None
