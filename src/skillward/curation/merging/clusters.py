"""Groups the skills whose descriptions say nearly the same."""

from __future__ import annotations

from dataclasses import dataclass

from skillward.skills.catalog import Entry
from skillward.text.similarity import Descriptions
from skillward.workspace import Workspace


@dataclass(frozen=True)
class Cluster:
    members: list[Entry]
    similarity: float
    """Of the weakest link that holds it together."""


def clusters(workspace: Workspace, threshold: float) -> list[Cluster]:
    """The most alike first. Another host's copy of a skill is not a duplicate of it."""
    entries = {entry.path: entry for entry in workspace.catalog.entries if entry.description}
    descriptions = Descriptions({path: entry.description for path, entry in entries.items()})
    links = [
        (similarity, path, other)
        for path, entry in entries.items()
        for other, similarity in descriptions.similar(entry.description, threshold)
        if path < other and not _is_copy(entry, entries[other])
    ]
    cluster_of = {path: Cluster([entry], 1.0) for path, entry in entries.items()}
    for similarity, path, other in sorted(links, reverse=True):
        if cluster_of[path] is not cluster_of[other]:
            members = [*cluster_of[path].members, *cluster_of[other].members]
            joined = Cluster(sorted(members, key=lambda e: (e.name, e.path)), round(similarity, 2))
            cluster_of |= {member.path: joined for member in members}
    found = {id(cluster): cluster for cluster in cluster_of.values() if len(cluster.members) > 1}
    return sorted(found.values(), key=lambda c: (-c.similarity, c.members[0].name))


def _is_copy(one: Entry, other: Entry) -> bool:
    return one.name == other.name and (one.root.external or other.root.external)
