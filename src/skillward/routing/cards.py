"""Moves cards between a library and lines of JSON."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from skillward.store.cards import Card, Cards
from skillward.workspace import Workspace


class SkippedCard(NamedTuple):
    line: int
    name: str
    reason: str


def import_cards(
    workspace: Workspace, rows: Iterable[tuple[int, Mapping[str, Any]]], only: Collection[str] = ()
) -> tuple[list[str], list[SkippedCard]]:
    """Each card is for the current version of the skill that it names. `rows` are numbered."""
    catalog, cards = workspace.catalog, Cards(workspace.store)
    entries = {entry.name: entry for entry in reversed(catalog.routable)}
    wanted = {catalog.get(name).name for name in only}
    found, skipped = {}, []
    for line, row in rows:
        name = str(row.get("name", ""))
        if wanted and name not in wanted:
            continue
        try:
            if not isinstance(row.get("name"), str):
                raise ValueError("`name` is not a string" if "name" in row else "it has no `name`")
            if not (entry := entries.get(name)):
                raise ValueError("no skill has this name")
            found[name] = workspace.profile.key(entry.path), name, entry.load().text, Card.read(row)
        except ValueError as error:
            skipped.append(SkippedCard(line, name, str(error)))
    with workspace.store.transaction():
        for card in found.values():
            cards.put(*card)
    return list(found), skipped


def export_cards(workspace: Workspace, only: Collection[str] = ()) -> list[dict[str, Any]]:
    """The card that serves each skill, in the form that `import_cards` reads."""
    catalog, cards = workspace.catalog, Cards(workspace.store)
    rows: dict[str, dict[str, Any]] = {}
    for entry in list(map(catalog.get, only)) or catalog.routable:
        if stored := cards.find(workspace.profile.key(entry.path), entry.load().text):
            rows.setdefault(entry.name, {"name": entry.name, **stored.card._asdict()})
    return list(rows.values())
