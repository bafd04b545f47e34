"""The routing set in ../shared, and rankers over all or part of it."""

from __future__ import annotations

import gzip
import json
import random
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from skillward.routing.ranking import Ranker
from skillward.settings.ranking import RankingSettings
from skillward.skills.skill import Skill

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
DATA = SHARED / "routing"
TERSE = Path(__file__).with_name("routing_terse.txt")


@dataclass(frozen=True)
class Sample:
    """A skill. The ranker can list it as it is."""

    name: str
    text: str
    repository: str = ""
    stamp: int = 0

    def load(self) -> Skill:
        return Skill.of(Path(self.name), self.text)


@dataclass(frozen=True)
class Prompt:
    kind: str
    text: str
    skills: frozenset[str]
    not_skills: frozenset[str]
    repository: str


@cache
def skills() -> list[Sample]:
    if not DATA.is_dir():
        sys.exit("Skipped: ../shared/data/routing is not here.")
    with gzip.open(DATA / "skills.jsonl.gz") as lines:
        rows = list(map(json.loads, lines))
    return [Sample(row["name"], row["text"], row["source"].partition(":")[0]) for row in rows]


@cache
def prompts() -> list[Prompt]:
    rows = map(json.loads, (DATA / "queries.jsonl").read_bytes().splitlines()) if skills() else ()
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
    found: dict[str, Sample] = {}
    with gzip.open(SHARED / "skills" / "curated.jsonl.gz") as lines:
        for row in map(json.loads, lines):
            found.setdefault(row["name"], Sample(row["name"], row["text"], row["source"]))
    return list(found.values())


@cache
def terse_prompts() -> list[Prompt]:
    """For `curated_skills`, and as short as people really write."""
    lines = [line for line in TERSE.read_text("utf-8").splitlines() if line and line[0] != "#"]
    rows = [(text.strip(), names.split()) for text, _, names in (x.partition("=>") for x in lines)]
    return [
        Prompt("short" if names else "abstain", text, frozenset(names), frozenset(), "terse")
        for text, names in rows
    ]


def ranker_over(library: Sequence[Sample], folder: Path, scope: str = "") -> Ranker:
    ranker = Ranker(lambda: library, folder, RankingSettings(), scope)
    ranker.refresh()
    return ranker


def small_libraries(size: int, count: int, seed: int) -> Iterator[list[Sample]]:
    """Random libraries, each with at least one skill that some prompt asks for."""
    chance = random.Random(f"{size} {seed}")
    wanted = {name for prompt in prompts() for name in prompt.skills}
    while count:
        library = chance.sample(skills(), size)
        if any(skill.name in wanted for skill in library):
            count -= 1
            yield library


def percent(outcomes: Iterable[object]) -> float:
    counted = [bool(outcome) for outcome in outcomes]
    return 100 * sum(counted) / len(counted) if counted else float("nan")
