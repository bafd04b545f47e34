"""Which skills a host offers to its model, by its table and its settings."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

from skillward.profile import Profile
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
from skillward.skills.host_settings import HostSettings, host_settings
from skillward.skills.hosts import ANY_HOST, HOSTS
from skillward.skills.roots import Root

Hidden = Literal[
    "unloadable",
    "misplaced",
    "disabled",
    "user-only",
    "paths",
    "platform",
    "environment",
    "tools",
    "shadowed",
]
Misplaced = Literal["", "nested", "deep", "dot-folder", "escaping-folder", "hard-link"]

_USER_ONLY = "disable-model-invocation"


class Audience(NamedTuple):
    """The conversation that skills are offered to. What is not known hides nothing."""

    channel: str | None = None
    """Hermes's `platform`: `cli`, `telegram`…"""
    tools: Collection[str] | None = None
    toolsets: Collection[str] | None = None
    listed: frozenset[str] | None = None
    """The names that Hermes listed in it, which tell how it judged a skill's needs for tools."""


def hidden_skills(
    entries: Sequence[Entry], profile: Profile, audience: Audience | None = None
) -> dict[str, Hidden]:
    """Why each skill that none of its hosts offers is not offered, by its path.

    Skills of one name count as one skill, in whichever hosts they are: the first that is offered.
    """
    reasons = [listing.withheld() for listing in listings(entries, profile, audience)]
    hidden: dict[str, Hidden] = {}
    for withheld in reversed(reasons):
        hidden |= withheld
    if len(reasons) < 2 and len({entry.name for entry in entries}) == len(entries):
        return hidden
    offered = set()
    for entry in entries:
        if (path := entry.path) in hidden:
            if sum(path in withheld for withheld in reasons) >= len(entry.root.hosts):
                continue
            del hidden[path]
        if entry.name in offered:
            hidden[path] = "shadowed"
        offered.add(entry.name)
    return hidden


def listings(
    entries: Iterable[Entry], profile: Profile, audience: Audience | None = None
) -> list["HostListing"]:
    """One for each host that uses any of these skills."""
    by_host: defaultdict[str, list[Entry]] = defaultdict(list)
    for hosts, own in groupby(entries, attrgetter("root.hosts")):
        alike = list(own)
        for name in hosts or ("",):
            by_host[name] += alike
    return [HostListing(name, own, profile, audience) for name, own in by_host.items()]


class HostListing:
    """One host's view of the skills in its folders, at one moment."""

    def __init__(
        self,
        host: str,
        entries: Sequence[Entry],
        profile: Profile,
        audience: Audience | None = None,
    ) -> None:
        self.host, self.entries = HOSTS.get(host, ANY_HOST), entries
        self._profile, self._audience = profile, None if audience == Audience() else audience
        self._settings: dict[str, HostSettings] = {}
        self._links: dict[str, dict[str, str]] = {}

    def withheld(self) -> dict[str, Hidden]:
        """Why each skill that it does not offer is not, by its path."""
        shadowed: dict[str, Hidden] = dict.fromkeys(self.shadowed, "shadowed")
        return shadowed | self._reasons

    @cached_property
    def shadowed(self) -> dict[str, Entry]:
        """The skill that takes each one's name, by the path of the one that loses."""
        host, winners, losers = self.host, dict[str, Entry](), []
        if host.winner == "both" or len(set(self._names)) == len(self._names):
            return {}
        # Hermes passes over a skill that it withholds. The others settle names first.
        passed = ("unloadable", "misplaced") if host.obeys_user_only else None
        for name, entry in zip(self._names, self.entries, strict=True):
            if (why := self._reasons.get(entry.path)) and (not passed or why in passed):
                continue
            if (first := winners.setdefault(name, entry)) is not entry:
                if host.winner == "last" and first.root == entry.root:
                    winners[name] = entry
                losers.append((name, entry if winners[name] is first else first))
        return {loser.path: winners[name] for name, loser in losers}

    def name_of(self, entry: Entry) -> str:
        """What the host calls it."""
        if self.host.named_by_folder and entry.root.kind == "skills":
            return (self._way_in(entry.path, entry.root) or [entry.folder_name])[-1]
        return entry.name

    def misplaced(self, folder: str, root: Root) -> Misplaced:
        """Why the host does not find a skill in this folder, which need not exist yet."""
        host = self.host
        if not host.depth or root.kind == "commands":
            return ""
        parts = self._way_in(folder, root)
        if len(parts) > host.depth or not host.enters_skills:
            above = (os.path.join(root.top, *parts[:n], SKILL_FILE) for n in range(1, len(parts)))
            if any(map(os.path.lexists, above)):
                return "nested"
        if len(parts) > host.depth:
            return "deep"
        if not host.enters_dot_folders and any(part.startswith(".") for part in parts):
            return "dot-folder"
        file = os.path.join(folder, SKILL_FILE)
        if not host.reads_hard_links and os.path.exists(file) and os.stat(file).st_nlink > 1:
            return "hard-link"
        return "" if self._settings_in(root).follows(folder, str(root.top)) else "escaping-folder"

    def overrun(self) -> tuple[int, int] | None:
        """The characters that its list needs and may have, if they do not fit."""
        host, withheld, needed = self.host, self.withheld(), 0
        for name, entry in zip(self._names, self.entries, strict=True):
            if entry.path not in withheld:
                shown = self._settings_in(entry.root).description(entry, name)
                needed += len(entry.name + shown[: host.description_limit or None])
                needed += host.list_overhead
        limit = self._settings_in(self.entries[0].root).limits()[0] if needed else 0
        return (needed, limit) if 0 < limit < needed else None

    def most_listed(self) -> int:
        """How many skills its list takes. Zero is no limit."""
        return self._settings_in(self.entries[0].root).limits()[1]

    def _settings_in(self, root: Root) -> HostSettings:
        if root.cwd not in self._settings:
            cwd = root.cwd or str(root.top.parent.parent)
            self._settings[root.cwd] = host_settings(self.host, cwd, self._profile)
        return self._settings[root.cwd]

    @cached_property
    def _in_plain_sight(self) -> dict[str, str]:
        """The folder's name of each skill that lies directly in its root, as nearly all do.

        Every prompt's hook looks at all skills, and these need no closer look at their place.
        """
        found: dict[str, str] = {}
        for root, own in groupby(self.entries, attrgetter("root")):
            if root.kind == "skills" and self.host.depth and self.host.reads_hard_links:
                start = len(str(root.top)) + 1
                for entry in own:
                    if os.sep not in (name := entry.path[start:]) and name[:1] not in ".":
                        found[entry.path] = name
        return found

    @cached_property
    def _names(self) -> list[str]:
        """`name_of` each entry."""
        if not self.host.named_by_folder:
            return [entry.name for entry in self.entries]
        plain = self._in_plain_sight
        return [plain.get(entry.path) or self.name_of(entry) for entry in self.entries]

    @cached_property
    def _reasons(self) -> dict[str, Hidden]:
        host, plain, reasons = self.host, self._in_plain_sight, dict[str, Hidden]()
        for name, entry in zip(self._names, self.entries, strict=True):
            if entry.flaws and not entry.flaws.isdisjoint(host.skips):
                reasons[entry.path] = "unloadable"
            elif host.depth and entry.path not in plain and self.misplaced(entry.path, entry.root):
                reasons[entry.path] = "misplaced"
            elif reason := self._settings_in(entry.root).withholds(entry, name, self._audience):
                reasons[entry.path] = reason
            elif _USER_ONLY in entry.fields and host.obeys_user_only and _is_user_only(entry):
                reasons[entry.path] = "user-only"
        return reasons

    def _way_in(self, folder: str, root: Root) -> list[str]:
        """The folders from the host's own down to a skill. A link may be a shorter way."""
        top = str(root.top)
        parts = folder[len(top) + 1 :].split(os.sep) if len(folder) > len(top) else []
        if len(parts) > 1 and top not in self._links:
            names = os.listdir(top) if os.access(top, os.R_OK) else []
            links = (name for name in names if os.path.islink(os.path.join(top, name)))
            self._links[top] = {os.path.realpath(os.path.join(top, name)): name for name in links}
        return [link] if len(parts) > 1 and (link := self._links[top].get(folder)) else parts


def _is_user_only(entry: Entry) -> bool:
    return str(entry.fields[_USER_ONLY]).lower() in ("true", "yes", "on", "1")
