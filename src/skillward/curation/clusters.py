"""Groups the skills that do one job."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from skillward import __version__
from skillward.cache import Cache
from skillward.rules.duplicate_index import Duplicates
from skillward.skills.catalog import Entry
from skillward.store.cards import Cards
from skillward.store.routing import cards_version
from skillward.text.similarity import Descriptions
from skillward.workspace import Workspace

# Cosines. In real libraries, skills that an agent wrote twice have a mean of 0.25 to 0.55.
_RELATED = 0.15
_OVERLAP = 0.25
_SHORTEST = 150
_BODY_CHARS = 12_000

_Pairs = dict[tuple[str, str], float]
"""How alike two skills are, by their paths."""


@dataclass(frozen=True)
class Cluster:
    members: list[Entry]
    similarity: float
    """Of the weakest link that holds it together."""
    mergeable: list[Entry]
    """Those of its members that a person may merge: not pinned or installed, and of one host."""


def clusters(workspace: Workspace, threshold: float | None = None) -> list[Cluster]:
    """The most alike first. Another host's copy of a skill is no duplicate, and nor is a sibling.

    With a `threshold`, only descriptions count. Without, so do bodies and cards.
    """
    entries = {entry.path: entry for entry in workspace.catalog.entries if entry.description}
    about = {path: entry.description for path, entry in entries.items()}
    pairs = Descriptions(about).pairs(threshold or workspace.settings.duplicate_threshold)
    if threshold is None:
        pairs = _known_overlaps(workspace, entries) | pairs
    links = [
        (similarity, a, b)
        for (a, b), similarity in pairs.items()
        if not workspace.part(Duplicates).belong_apart(a, entries[a].name, about[a], entries[b])
    ]
    group_of, weakest = {path: frozenset([path]) for path in entries}, {}
    for similarity, a, b in sorted(links, reverse=True):
        if b not in group_of[a]:
            joined = group_of[a] | group_of[b]
            group_of |= dict.fromkeys(joined, joined)
            weakest[joined] = round(similarity, 2)
    origins, found = workspace.origins(), []
    for group in weakest.keys() & group_of.values():
        members = sorted((entries[path] for path in group), key=lambda e: (e.name, e.path))
        free = [entry for entry in members if not origins.why_left_alone(entry)]
        hosts = [entry.root.hosts for entry in free]  # a merge must take a skill from no host
        mergeable = [entry for entry in free if entry.root.hosts == max(hosts, key=hosts.count)]
        found.append(Cluster(members, weakest[group], mergeable))
    return sorted(found, key=lambda c: (-c.similarity, c.members[0].name, c.members[0].path))


def _known_overlaps(workspace: Workspace, entries: Mapping[str, Entry]) -> _Pairs:
    """Reading every body takes seconds, so the answer is kept while no skill or card changes."""
    origins, cards = workspace.origins(), cards_version(workspace.records)
    stock = {path for path, entry in entries.items() if origins.of(entry) in ("bundled", "hub")}
    cache = workspace.cache and Cache(workspace.cache, "overlaps", 1)
    state = (__version__, {path: e.stamp for path, e in entries.items()}, cards, stock)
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
    by_words, by_cards = (Descriptions(texts).pairs(_RELATED) for texts in (about, requests))
    bodies, duplicates = Descriptions(steps), workspace.part(Duplicates)
    copied = [pair for pair in duplicates.copied_pairs() if entries.keys() >= {*pair}]
    series, overlaps = duplicates.series(), {}
    for pair in {*by_words, *by_cards, *copied}:
        if stock >= {*pair} or series[pair[0]] & series[pair[1]]:
            continue  # a publisher's set, such as one skill for each language
        if any(f"/{entries[a].name}/" in skills[b].body for a, b in (pair, pair[::-1])):
            continue  # one links to the other's files, so they share the work on purpose
        said = bodies.cosine(*pair)
        both = (max(by_words.get(pair, 0), by_cards.get(pair, 0)) + said) / 2
        if said >= _RELATED and both >= _OVERLAP:
            overlaps[pair] = both
    return overlaps
