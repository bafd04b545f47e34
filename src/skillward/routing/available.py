"""The skills on offer to one conversation, as of one look at the library."""

import os
from functools import cached_property

from skillward.profile import section, strings
from skillward.routing import bundled
from skillward.routing.readiness import Machine, Readiness, assess
from skillward.skills.catalog import Entry
from skillward.skills.requirements import requirements_of
from skillward.skills.visibility import Audience
from skillward.text.names import normal
from skillward.workspace import Workspace


def routable(workspace: Workspace) -> list[Entry]:
    """All that is ranked, hidden skills included, as of the catalog's last refresh."""
    entries = (*workspace.catalog.routable, *bundled.ranked(workspace))
    # A name that comes from a folder may not be UTF-8. That can be neither indexed nor told.
    return [entry for entry in entries if entry.name.isascii() or _is_text(entry.name)]


def _is_text(name: str) -> bool:
    return name.encode(errors="replace").decode() == name


class AvailableSkills:
    """Readiness is found out when it is first asked for: most skills never come near a plan."""

    def __init__(self, workspace: Workspace, audience: Audience) -> None:
        self._workspace = workspace
        entries = routable(workspace)
        self._hidden = hidden = workspace.hidden(audience)
        offered = {entry.name: entry for entry in entries if entry.path not in hidden}
        self.withheld = {e.name: e for e in reversed(entries) if e.name not in offered}
        """The skills that the host cannot load, by name."""
        self.entries = self.withheld | offered
        self.size = len(offered)
        self._machine = Machine(workspace.profile)
        self._readiness: dict[str, Readiness] = {}

    def find(self, name: str) -> Entry | None:
        """By its name or its folder's, however it is spelt. Skillward's own are found too."""
        if entry := self.entries.get(name):
            return entry
        if name.startswith(bundled.PREFIX):
            return bundled.entries(self._workspace).get(name)
        return self._by_spelling.get(normal(name))

    def readiness(self, entry: Entry) -> Readiness:
        if entry.path not in self._readiness:
            needs, hidden = requirements_of(entry.fields), self._hidden.get(entry.path)
            self._readiness[entry.path] = assess(needs, hidden, self._machine, self._offers)
        return self._readiness[entry.path]

    def is_the_users(self, name: str) -> bool:
        """Whether the user may start it, though the model may not choose it."""
        return self._hidden.get(self.entries[name].path) in ("user-only", "paths")

    def readiness_of(self, name: str) -> Readiness:
        entry = self.find(name)
        return self.readiness(entry) if entry else Readiness("disabled", ("It is not installed.",))

    def dependencies(self, entry: Entry) -> list[str]:
        """As the skill writes them."""
        return [check.name for check in self.readiness(entry).checks if check.type == "skill"]

    def alternatives(self, entry: Entry) -> list[Entry]:
        places = (entry.fields, section(entry.fields, "metadata", "hermes"))
        names = (name for place in places for name in strings(place.get("alternatives")))
        return list(filter(None, map(self.find, names)))

    def are_alternatives(self, one: str, other: str) -> bool:
        first, second = self.find(one), self.find(other)
        if not (first and second):
            return False
        return second in self.alternatives(first) or first in self.alternatives(second)

    def load_as(self, entry: Entry) -> str:
        """Hermes refuses a name that two skills answer to, but takes a path."""
        is_hermes = "hermes" in (entry.root.hosts or ["hermes"])
        if not is_hermes or len(self._workspace.catalog.named(entry.name)) < 2:
            return entry.name
        return os.path.join(entry.category or ".", entry.folder_name)

    def _offers(self, name: str) -> bool:
        entry = self.find(name)
        return entry is not None and entry.path not in self._hidden

    @cached_property
    def _by_spelling(self) -> dict[str, Entry]:
        entries = self.entries.values()
        return {normal(e.folder_name): e for e in entries} | {normal(e.name): e for e in entries}
