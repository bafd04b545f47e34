"""Hermes's memory files: entries between separators, each addressed by a piece of its text."""

from __future__ import annotations

from collections.abc import Sequence

from skillward.skills.files import File, Tree

ACTIONS = ("add", "replace", "amend", "remove")
"""`amend` is the tool's `patch`: it changes only the piece that selects the entry."""

_SEPARATOR = "\n§\n"


def entries(tree: Tree | None) -> list[str]:
    text = b"".join(file.read() for file in (tree or {}).values()).decode("utf-8", "replace")
    return [
        entry for part in text.replace("\r\n", "\n").split(_SEPARATOR) if (entry := part.strip())
    ]


def entry_with(tree: Tree | None, piece: str) -> str:
    """The entry that Hermes would pick; nothing if none or several match."""
    matches = {entry for entry in entries(tree) if piece.strip() and piece.strip() in entry}
    if piece.strip() in matches:
        return piece.strip()
    return matches.pop() if len(matches) == 1 else ""


def after(tree: Tree | None, name: str, action: str, old: str, text: str) -> Tree | None:
    """The file as Hermes will write it, if it accepts the operation."""
    result, chosen = entries(tree), entry_with(tree, old)
    if action == "add" and text.strip() not in result:
        result.append(text.strip())
    elif chosen and action == "replace":
        result[result.index(chosen)] = text.strip()
    elif chosen and action == "amend":
        result[result.index(chosen)] = chosen.replace(old, text, 1)
    elif chosen and action == "remove":
        result.remove(chosen)
    else:
        return tree
    return _file(name, result, tree)


def with_entries_back(before: Tree | None, after: Tree | None, now: Tree | None) -> Tree | None:
    """`now`, with the entries that went between `before` and `after` in their old places."""
    result, kept = entries(now), entries(after)
    for position, entry in enumerate(entries(before)):
        if entry not in kept and entry not in result:
            result.insert(position, entry)
    return _file(next(iter(before)), result, now) if before and result != entries(now) else now


def without_change(before: Tree | None, after: Tree | None, now: Tree) -> Tree | None:
    """`now` with that change taken out of it, entry by entry, even where the lines are adjacent.

    None if an entry that it added has changed since.
    """
    added = set(entries(after)) - set(entries(before))
    if not added <= set(entries(now)):
        return None
    kept = entries(with_entries_back(before, after, now))
    return _file(next(iter(now)), [entry for entry in kept if entry not in added], now)


def _file(name: str, texts: Sequence[str], like: Tree | None) -> Tree:
    content = _SEPARATOR.join(texts).encode("utf-8", "replace")
    return {name: File.of(content, like[name].mode if like else 0o100600)}
