"""The routing set in ../shared, and rankers over all or part of it."""

from __future__ import annotations

import json
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from zlib import crc32

from benchmarks.corpus import OWN, records, shared
from skillward.library import Library
from skillward.profile import Profile
from skillward.routing.entry import make_entry
from skillward.routing.fields import Fields, read_fields
from skillward.routing.ranker import Ranker
from skillward.routing.router import Router
from skillward.routing.scoring import WEIGHTS
from skillward.routing.vectors import Vectors
from skillward.services.embeddings import Vector, make_embedder
from skillward.settings import Settings
from skillward.skills.skill import Skill
from skillward.store.cards import Card
from skillward.store.index import IndexEntry


@dataclass(frozen=True)
class Sample:
    name: str
    text: str
    repository: str = ""
    card: Card | None = None

    def load(self) -> Skill:
        return Skill.of(Path(self.name), self.text)

    def without_card(self) -> Sample:
        return replace(self, card=None)

    def without_body(self) -> Sample:
        return replace(self, text=self.text.removesuffix(self.load().body))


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
    text = (OWN / f"routing/{name}.txt").read_text("utf-8")
    lines = [line.partition("=>") for line in text.splitlines() if line and line[0] != "#"]
    return [labelled(text.strip(), names.split(), name) for text, _, names in lines]


@cache
def everyday_skills() -> list[Sample]:
    """With their cards, and by the names in their frontmatter."""
    rows = records(shared("data/skills/curated.jsonl.gz"))
    rows = [row for row in rows if row["source"] == "BillAgner/hermes-agent"]
    cards = {row["name"]: Card.read(row) for row in records(shared("data/routing/cards.jsonl"))}
    found: dict[str, Sample] = {}
    for row in rows + records(shared("data/skills/agent-written.jsonl.gz")):
        name = Sample(row["name"], row["text"]).load().name
        found.setdefault(name, Sample(name, row["text"], row["source"], card=cards[name]))
    return list(found.values())


def everyday_prompts(half: int) -> list[Prompt]:
    """The weights are fitted on half 0, and half 1 is reported."""
    rows = records(shared("data/routing/everyday.jsonl"))[half::2]
    return [labelled(row["prompt"], row["skills"], "everyday") for row in rows]


def personal_skills() -> list[Sample]:
    """A small library of short skills, with cards. Model-written."""
    rows = records(OWN / "routing/personal.jsonl")
    return [written(r["name"], r["description"], r["body"], Card.read(r)) for r in rows]


def written(name: str, description: str, body: str, card: Card | None = None) -> Sample:
    quoted = json.dumps(description, ensure_ascii=False)
    return Sample(name, f"---\nname: {name}\ndescription: {quoted}\n---\n{body}", card=card)


def labelled(text: str, names: Sequence[str], source: str) -> Prompt:
    return Prompt("short" if names else "abstain", text, frozenset(names), frozenset(), source)


def with_cards(library: Sequence[Sample], share: float) -> list[Sample]:
    """The library with that share of its cards, chosen by a hash of the name."""
    return [s if crc32(s.name.encode()) < share * 2**32 else s.without_card() for s in library]


def split(library: Sequence[Sample], parts: int, seed: str) -> list[list[Sample]]:
    shuffled = random.Random(seed).sample(library, len(library))
    return [shuffled[part::parts] for part in range(parts)]


def answerable(library: Sequence[Sample], asked: Sequence[Prompt]) -> list[Prompt]:
    """Those that one of these skills is right for, or none is."""
    names = {skill.name for skill in library}
    return [prompt for prompt in asked if not prompt.skills or prompt.skills & names]


class _RememberingEmbedder:
    def __init__(self) -> None:
        model = make_embedder(Settings())
        self.identity = model.identity
        self._one = cache(lambda text: model.embed([text])[0])

    def embed(self, texts: Sequence[str], *, patient: bool = False) -> list[Vector]:
        return list(map(self._one, texts))


_embedder = cache(_RememberingEmbedder)


class _Samples:
    """The source of a ranker."""

    def __init__(self, library: Sequence[Sample]) -> None:
        self.skills = {skill.name: skill for skill in library}

    def version(self) -> int:
        return 0

    def stamps(self) -> dict[str, int]:
        return dict.fromkeys(self.skills, 0)


class _ThriftyRanker(Ranker):
    """Parses and embeds a text once, however many libraries it is used with. Not for timing."""

    @cached_property
    def _vectors(self) -> Vectors:
        return Vectors(self._cache, _embedder(), self.settings.embedding_batch_size)

    def _load(self, name: str) -> IndexEntry:
        return _entry(self.source.skills[name], str(WEIGHTS["parts"]))


@cache
def _entry(skill: Sample, weights: str) -> IndexEntry:
    return make_entry(skill.name, fields_of(skill.name, skill.text), skill.card)


@cache
def fields_of(name: str, text: str) -> Fields:
    return read_fields(Skill.of(Path(name), text), Settings().max_skill_chars)


def ranker_over(library: Sequence[Sample], folder: Path) -> Ranker:
    scope = " ".join(f"{skill.name} {len(skill.text)} {skill.card}" for skill in library)
    return _ThriftyRanker(_Samples(library), folder, Settings(), scope)


def write_skills(library: Iterable[Sample], root: Path) -> None:
    for skill in library:
        file = root / skill.name.replace("/", "-") / "SKILL.md"
        if not file.exists() or file.read_text("utf-8") != skill.text:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(skill.text, "utf-8")


def router_over(library: Iterable[Sample], scratch: Path) -> Router:
    """The product's own router, with default settings, over these skills as folders."""
    skills = list(library)
    root = scratch / f"skills-{crc32(' '.join(skill.name for skill in skills).encode()):08x}"
    write_skills(skills, root)
    cards = [{"name": skill.name, **skill.card._asdict()} for skill in skills if skill.card]
    home = scratch / f"cards-{root.name}-{len(cards)}" if cards else scratch
    workspace = Library.open([root], Profile(home / "home", None))
    if len(workspace.export_cards() if cards else ()) < len(cards):
        workspace.import_cards(enumerate(cards))
    return workspace.router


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
        if own := [prompt for prompt in asked if prompt.skills & names]:
            count -= 1
            others = [p for p in asked if p.skills and not p.skills & names]
            absent = [
                replace(p, kind="absent", skills=frozenset()) for p in chance.sample(others, 5)
            ]
            yield library, own + chance.sample(refusable, 10) + absent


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
