"""Turns the paths and names on a command line into skills, and the library around them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skillward.commands.interface import Call
from skillward.errors import UsageError
from skillward.library import Library
from skillward.skills.catalog import Entry
from skillward.skills.roots import given_roots, hermes_roots


@dataclass(frozen=True)
class Selection:
    library: Library
    entries: list[Entry]
    relative: bool
    """Whether paths were given from the working directory, and should be shown so."""

    def shown(self, folder: Path) -> Path:
        return Path(os.path.relpath(folder)) if self.relative else folder


def select(call: Call, words: Sequence[str]) -> Selection:
    """Each word is a path if one exists, or else the name of a skill in the library."""
    if os.environ.get("PRE_COMMIT") and not (words or call.args.skills):
        words = ["."]  # a repository's own `args` replace the hook's, and may hold only options
    paths = [w for w in words if os.path.lexists(os.path.expanduser(w)) or w.startswith(("/", "."))]
    names = [word for word in words if word not in paths] if len(paths) < len(words) else []
    given = paths or call.args.skills
    relative = bool(given) and not any(os.path.isabs(path) or path[:1] == "~" for path in given)
    if paths:
        chosen = given_roots(paths, call.profile)
        around = call.library.roots if call.args.skills or names else []
        if any("hermes" in root.hosts and not root.external for root in chosen):
            around = [*around, *hermes_roots(call.profile)]
        call.library = Library(call.profile, [*chosen, *around])
    catalog = call.library.catalog
    catalog.keep_parsed()
    catalog.refresh()
    entries = [catalog.get(name) for name in names] if words else catalog.entries
    if paths:
        wanted = {id(root) for root in chosen}
        named = {entry.path for entry in entries}
        entries += [e for e in catalog.entries if id(e.root) in wanted and e.path not in named]
        if not entries:
            raise UsageError(f"There is no SKILL.md in {', '.join(paths[:3])}.")
    return Selection(call.library, entries, relative)
