"""How well plans agree with labelled prompts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from skillward.conversations.past import past_prompts
from skillward.errors import SkillwardError
from skillward.routing.plan import Mode, Route
from skillward.routing.regression.prompts import example_prompts
from skillward.routing.router import Router
from skillward.text.display import excerpt

Source = Literal["examples", "history"]


@dataclass(frozen=True)
class Case:
    """With neither `skills` nor `not_skills`, no skill should be chosen."""

    prompt: str
    skills: frozenset[str]
    """Any of them is a right answer."""
    not_skills: frozenset[str] = frozenset()

    def accepts(self, primary: str | None) -> bool:
        if self.skills:
            return primary in self.skills
        return primary not in self.not_skills if self.not_skills else primary is None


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

    every = list(_known_cases(router, given) if isinstance(given, str) else given)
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
    rows = list(zip(cases, routes, strict=True))

    def right_among(given: Callable[[Route], Sequence[str | None]]) -> Share:
        return Share.among(not c.skills.isdisjoint(given(route)) for c, route in rows if c.skills)

    return Accuracy(
        first=right_among(lambda route: [c.name for c in route.candidates[:1] if c.score]),
        first_four=right_among(lambda route: [c.name for c in route.candidates[:4] if c.score]),
        chosen=right_among(lambda route: [route.primary]),
        offered=right_among(lambda route: route.offered),
        abstained=Share.among(not r.primary for c, r in rows if not c.skills | c.not_skills),
        violations=Share.among(r.primary in c.not_skills for c, r in rows if c.not_skills),
        misses=[
            Miss(excerpt(case.prompt, 300), sorted(case.skills), route.primary)
            for case, route in rows
            if not case.accepts(route.primary)
        ],
        skipped=len(every) - len(cases),
        mode=worst.mode,
        fallback=worst.fallback._asdict() if worst.fallback else None,
    )


def _known_cases(router: Router, source: Source) -> Iterator[Case]:
    workspace = router.workspace
    if source == "history":
        yield from (Case(text, frozenset(names)) for text, names in past_prompts(workspace.profile))
        return
    for entry in workspace.catalog.entries:
        skill = entry.load()
        card = router.ranker.source.card(skill)
        for prompt in (*example_prompts(skill), *(card.requests if card else ())):
            yield Case(prompt, frozenset({entry.name}))
