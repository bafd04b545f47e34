"""Groups the skills that do one job."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from skillward import __version__
from skillward.cache import Cache
from skillward.skills.catalog import Entry
from skillward.skills.managed import without_block
from skillward.store.cards import Cards
from skillward.text.similarity import Descriptions, line_sketch
from skillward.workspace import Workspace

# Cosines. In real libraries, skills that an agent wrote twice have a mean of 0.25 to 0.55.
_RELATED = 0.15
_OVERLAP = 0.25
_COPIED = 0.6
_SHORTEST = 150
_BODY_CHARS = 12_000

_Pairs = dict[tuple[str, str], float]
"""How alike two skills are, by their paths."""


@dataclass(frozen=True)
class Cluster:
    members: list[Entry]
    similarity: float
    """Of the weakest link that holds it together."""


def clusters(workspace: Workspace, threshold: float | None = None) -> list[Cluster]:
    """The most alike first. Another host's copy of a skill is not a duplicate of it.

    With a `threshold`, only descriptions count. Without, so do bodies and cards.
    """
    entries = {entry.path: entry for entry in workspace.catalog.entries if entry.description}
    about = {path: entry.description for path, entry in entries.items()}
    pairs = _alike(about, threshold or workspace.settings.duplicate_threshold)
    if threshold is None:
        pairs = _known_overlaps(workspace, entries) | pairs
    links = [(s, a, b) for (a, b), s in pairs.items() if not _is_copy(entries[a], entries[b])]
    cluster_of = {path: Cluster([entry], 1.0) for path, entry in entries.items()}
    for similarity, path, other in sorted(links, reverse=True):
        if cluster_of[path] is not cluster_of[other]:
            members = [*cluster_of[path].members, *cluster_of[other].members]
            joined = Cluster(sorted(members, key=lambda e: (e.name, e.path)), round(similarity, 2))
            cluster_of |= {member.path: joined for member in members}
    found = {id(cluster): cluster for cluster in cluster_of.values() if len(cluster.members) > 1}
    return sorted(found.values(), key=lambda c: (-c.similarity, c.members[0].name))


def _alike(texts: Mapping[str, str], threshold: float) -> _Pairs:
    index = Descriptions(texts)
    return {
        (key, other): similarity
        for key, text in texts.items()
        for other, similarity in index.similar(text, threshold)
        if key < other
    }


def _known_overlaps(workspace: Workspace, entries: Mapping[str, Entry]) -> _Pairs:
    """Reading every body takes seconds, so the answer is kept while no skill or card changes."""
    origins, cards = workspace.origins(), Cards(workspace.records)
    stock = {path for path, entry in entries.items() if origins.of(entry) in ("bundled", "hub")}
    cache = workspace.cache and Cache(workspace.cache, "overlaps", 1)
    state = (__version__, {path: e.stamp for path, e in entries.items()}, cards.version(), stock)
    known: _Pairs | None = cache.get("", state) if cache else None
    if known is None:
        known = _overlaps(workspace, entries, stock)
        if cache:
            cache.put("", known, state)
    return known


def _overlaps(workspace: Workspace, entries: Mapping[str, Entry], stock: set[str]) -> _Pairs:
    """Pairs that are asked for alike, by description or by card, and that also say alike things."""
    skills = {path: entry.load() for path, entry in entries.items()}
    cards = Cards(workspace.records)
    about = {path: f"{entry.name} {entry.description}" for path, entry in entries.items()}
    requests = {
        path: " ".join([*found.card.requests, *found.card.keywords])
        for path, skill in skills.items()
        if (found := cards.find(workspace.profile.key(path), skill.text))
    }
    steps = {
        path: skill.body[:_BODY_CHARS]
        for path, skill in skills.items()
        if len(skill.body) >= _SHORTEST
    }
    by_words, by_cards = _alike(about, _RELATED), _alike(requests, _RELATED)
    bodies = Descriptions(steps)
    series = Counter(form for entry in entries.values() for form in _forms(entry.name))
    sketches = _alike(
        {p: " ".join(map(str, line_sketch(without_block(s.body)))) for p, s in skills.items()},
        _COPIED,
    )
    overlaps = {}
    for pair in by_words | by_cards | sketches:
        forms = _forms(entries[pair[0]].name) & _forms(entries[pair[1]].name)
        if stock >= {*pair} or any(series[form] > 2 for form in forms):
            continue  # a publisher's set, such as one skill for each language
        if any(f"/{entries[a].name}/" in skills[b].body for a, b in (pair, pair[::-1])):
            continue  # one links to the other's files, so they share the work on purpose
        said = bodies.cosine(*pair)
        both = (max(by_words.get(pair, 0), by_cards.get(pair, 0)) + said) / 2
        if said >= _RELATED and both >= _OVERLAP:
            overlaps[pair] = both
    return overlaps


def _forms(name: str) -> set[tuple[str, ...]]:
    """A name of three words or more, with each of them left blank in turn."""
    parts = name.split("-")
    return {(*parts[:n], "", *parts[n + 1 :]) for n in range(len(parts)) if len(parts) > 2}


def _is_copy(one: Entry, other: Entry) -> bool:
    return one.name == other.name and (one.root.external or other.root.external)
