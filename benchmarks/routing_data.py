"""The routing set in ../shared, and rankers over all or part of it."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import ClassVar
from zlib import crc32

from benchmarks.corpus import records, shared
from skillward.library import Library
from skillward.profile import Profile
from skillward.routing.ranking import Ranker, weights
from skillward.routing.ranking.entry import Record
from skillward.routing.ranking.vectors import Vectors
from skillward.routing.router import Router
from skillward.services.embeddings import Vector, make_embedder
from skillward.settings.ranking import RankingSettings
from skillward.skills.skill import Skill


@dataclass(frozen=True)
class Sample:
    """A skill. The ranker can list it as it is."""

    name: str
    text: str
    repository: str = ""
    stamp: int = 0

    def load(self) -> Skill:
        return Skill.of(Path(self.name), self.text)

    def without_body(self) -> Sample:
        return replace(self, text=self.text.removesuffix(self.load().body), stamp=1)


@dataclass(frozen=True)
class Prompt:
    kind: str
    text: str
    skills: frozenset[str]
    not_skills: frozenset[str]
    repository: str


@cache
def skills() -> list[Sample]:
    rows = records(shared("data/routing/skills.jsonl.gz"))
    return [Sample(row["name"], row["text"], row["source"].partition(":")[0]) for row in rows]


@cache
def prompts() -> list[Prompt]:
    rows = records(shared("data/routing/queries.jsonl"))
    return [
        Prompt(
            row["kind"],
            row["prompt"],
            frozenset(row["skills"]),
            frozenset(row["not_skills"]),
            row["source"].partition(":")[0],
        )
        for row in rows
    ]


@cache
def curated_skills() -> list[Sample]:
    """A second library, mostly of other repositories. Where names clash, the first is kept."""
    return skills_of("curated")


def skills_of(*sets: str) -> list[Sample]:
    found: dict[str, Sample] = {}
    for name in sets:
        for row in records(shared(f"data/skills/{name}.jsonl.gz")):
            found.setdefault(row["name"], Sample(row["name"], row["text"], row["source"]))
    return list(found.values())


@cache
def terse_prompts(name: str = "terse") -> list[Prompt]:
    """As short as people really write."""
    written = Path(__file__).with_name(f"routing_{name}.txt").read_text("utf-8")
    lines = [line for line in written.splitlines() if line and line[0] != "#"]
    rows = [(text.strip(), names.split()) for text, _, names in (x.partition("=>") for x in lines)]
    return [
        Prompt("short" if names else "abstain", text, frozenset(names), frozenset(), name)
        for text, names in rows
    ]


class _RememberingEmbedder:
    def __init__(self) -> None:
        model = make_embedder(RankingSettings())
        self.identity = model.identity
        self._one = cache(lambda text: model.embed([text])[0])

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        return list(map(self._one, texts))


_embedder = cache(_RememberingEmbedder)


class _ThriftyRanker(Ranker):
    """Parses and embeds a text once, however many libraries it is used with. Not for timing."""

    _parsed: ClassVar[dict[str, Record]] = {}

    @cached_property
    def _vectors(self) -> Vectors:
        return Vectors(self._cache, _embedder(), self.settings.embedding_batch_size)

    def _record(self, skill: Skill, name: str | None = None) -> Record:
        key = f"{name} {weights.TERMS} {weights.PAIRS} {skill.text}"
        if key not in self._parsed:
            self._parsed[key] = super()._record(skill, name)
        return self._parsed[key]


def ranker_over(library: Sequence[Sample], folder: Path | None, scope: str = "") -> Ranker:
    scope = scope or " ".join(skill.name for skill in library)
    ranker = _ThriftyRanker(lambda: library, folder, RankingSettings(), scope)
    ranker.refresh()
    return ranker


def write_skills(library: Iterable[Sample], root: Path) -> None:
    for skill in library:
        file = root / skill.name / "SKILL.md"
        if not file.exists() or file.read_text("utf-8") != skill.text:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(skill.text, "utf-8")


def router_over(library: Iterable[Sample], scratch: Path) -> Router:
    """The product's own router, with default settings, over these skills as folders."""
    skills = list(library)
    root = scratch / f"skills-{crc32(' '.join(skill.name for skill in skills).encode()):08x}"
    write_skills(skills, root)
    return router_at(root, scratch)


def router_at(root: Path, scratch: Path) -> Router:
    return Router(Library.open([root], Profile(scratch / "home", None)))


def small_libraries(
    pool: Sequence[Sample], asked: Sequence[Prompt], size: int, count: int, seed: str
) -> Iterator[tuple[list[Sample], list[Prompt]]]:
    """Random libraries, each with the prompts that it can answer and some that it cannot.

    A prompt whose skill was not drawn has the kind `absent`. A sibling may still fit it.
    """
    chance = random.Random(f"{size} {seed}")
    refusable = [prompt for prompt in asked if prompt.kind == "abstain"]
    while count:
        library = chance.sample(pool, size)
        names = {skill.name for skill in library}
        if answerable := [prompt for prompt in asked if prompt.skills & names]:
            count -= 1
            others = [p for p in asked if p.skills and not p.skills & names]
            absent = [
                replace(p, kind="absent", skills=frozenset()) for p in chance.sample(others, 5)
            ]
            yield library, answerable + chance.sample(refusable, 10) + absent


def percent(outcomes: Iterable[object]) -> float:
    counted = [bool(outcome) for outcome in outcomes]
    return 100 * sum(counted) / len(counted) if counted else float("nan")


def p95(values: Iterable[float]) -> float:
    ordered = sorted(values)
    return ordered[int(0.95 * len(ordered))]


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = ([f"{v:,.1f}" if isinstance(v, float) else str(v) for v in row] for row in rows)
    rule = ["---", *["--:"] * (len(heads) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, rule, *cells))
