"""Which skills a host offers to its model, by its table and its settings."""

import os
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from skillward.profile import Profile, section, strings
from skillward.skills.catalog import Entry
from skillward.skills.files import SKILL_FILE
from skillward.skills.host_settings import codex_switches, openclaw_agents, settings_of
from skillward.skills.hosts import ANY_HOST, CLAUDE_CODE, CODEX, HOSTS, OPENCLAW, Host
from skillward.skills.roots import Root, is_within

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

_SYSTEMS = {"macos": "darwin", "windows": "win32"}
_ENVIRONMENT_MARKS = {
    "docker": ("/.dockerenv", "/run/.containerenv"),
    "s6": ("/run/s6", "/package/admin/s6-overlay"),
}


class Audience(NamedTuple):
    """The conversation that skills are offered to. What is not known hides nothing."""

    channel: str | None = None
    """Hermes's `platform`: `cli`, `telegram`…"""
    tools: Collection[str] | None = None
    toolsets: Collection[str] | None = None
    listed: frozenset[str] | None = None
    """The names that Hermes listed in it, which tell how it judged a skill's needs for tools."""


_ANYONE = Audience()
_USER_ONLY = "disable-model-invocation"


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
    if len(reasons) < 2 and not _has_namesakes(entries):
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
    return [listing_of(name, own, profile, audience) for name, own in by_host.items()]


def listing_of(
    name: str, entries: Sequence[Entry], profile: Profile, audience: Audience | None = None
) -> "HostListing":
    kind = _LISTINGS.get(name, _HermesListing)
    return kind(HOSTS.get(name, ANY_HOST), entries, profile, audience or _ANYONE)


class HostListing:
    """One host's view of the skills in its folders, at one moment."""

    def __init__(
        self, host: Host, entries: Sequence[Entry], profile: Profile, audience: Audience
    ) -> None:
        self.host, self.entries = host, entries
        self._profile, self._audience = profile, audience
        self._settings: dict[str, Mapping[str, Any]] = {}
        self._links: dict[str, dict[str, str]] = {}

    def withheld(self) -> dict[str, Hidden]:
        """Why each skill that it does not offer is not, by its path."""
        shadowed: dict[str, Hidden] = dict.fromkeys(self.shadowed, "shadowed")
        return shadowed | self._reasons

    @cached_property
    def shadowed(self) -> dict[str, Entry]:
        """The skill that takes each one's name, by the path of the one that loses."""
        host, winners, losers = self.host, dict[str, Entry](), []
        if host.winner == "both" or not (host.named_by_folder or _has_namesakes(self.entries)):
            return {}
        # Hermes passes over a skill that it withholds. The others settle names first.
        passed = ("unloadable", "misplaced") if host.obeys_user_only else None
        for entry in self.entries:
            if (why := self._reasons.get(entry.path)) and (not passed or why in passed):
                continue
            name = self.name_of(entry) if host.named_by_folder else entry.name
            if (first := winners.setdefault(name, entry)) is not entry:
                if host.winner == "last" and first.root == entry.root:
                    winners[name] = entry
                losers.append((name, entry if winners[name] is first else first))
        return {loser.path: winners[name] for name, loser in losers}

    def name_of(self, entry: Entry) -> str:
        """What the host calls it."""
        if self.host.named_by_folder and entry.root.kind == "skills":
            name = self._in_plain_sight.get(entry.path)
            return name or (self._way_in(entry.path, entry.root) or [entry.folder_name])[-1]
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
        return ""

    def overrun(self) -> tuple[int, int] | None:
        """The characters that its list needs and may have, if they do not fit."""
        host, withheld = self.host, self.withheld()
        needed = sum(
            len(entry.name + self._described(entry)[: host.description_limit or None])
            + host.list_overhead
            for entry in self.entries
            if entry.path not in withheld
        )
        limit = self._list_limit(self.settings(self.entries[0].root)) if needed else 0
        return (needed, limit) if 0 < limit < needed else None

    def most_listed(self) -> int:
        """How many skills its list takes. Zero is no limit."""
        limits = section(self.settings(self.entries[0].root), "skills", "limits")
        given = limits.get("maxSkillsInPrompt")
        return given if isinstance(given, int) else self.host.most_listed

    def settings(self, root: Root) -> Mapping[str, Any]:
        if root.cwd not in self._settings:
            self._settings[root.cwd] = settings_of(
                self.host, root.cwd or str(root.top.parent.parent)
            )
        return self._settings[root.cwd]

    @cached_property
    def _in_plain_sight(self) -> dict[str, str]:
        """The folder's name of each skill that lies directly in its root, as nearly all do."""
        found: dict[str, str] = {}
        for root, own in groupby(self.entries, attrgetter("root")):
            start = len(str(root.top)) + 1
            names = ((entry.path, entry.path[start:]) for entry in own)
            found |= {path: name for path, name in names if name[:1] != "." and os.sep not in name}
        return found

    @cached_property
    def _reasons(self) -> dict[str, Hidden]:
        host, reasons = self.host, dict[str, Hidden]()
        found = self._in_plain_sight if host.depth and host.reads_hard_links else {}
        for entry in self.entries:
            if entry.flaws and not entry.flaws.isdisjoint(host.skips):
                reasons[entry.path] = "unloadable"
            elif host.depth and entry.path not in found and self.misplaced(entry.path, entry.root):
                reasons[entry.path] = "misplaced"
            elif reason := self._reason(entry):
                reasons[entry.path] = reason
            elif (flag := entry.fields.get(_USER_ONLY)) and host.obeys_user_only and _is_true(flag):
                reasons[entry.path] = "user-only"
        return reasons

    def _reason(self, entry: Entry) -> Hidden | None:
        """Why the host's settings, or the fields that only it knows, withhold a sound skill."""
        raise NotImplementedError

    def _described(self, entry: Entry) -> str:
        return entry.description

    def _list_limit(self, settings: Mapping[str, Any]) -> int:
        return self.host.list_limit

    def _way_in(self, folder: str, root: Root) -> list[str]:
        """The folders from the host's own down to a skill. A link may be a shorter way."""
        top = str(root.top)
        parts = folder[len(top) + 1 :].split(os.sep) if len(folder) > len(top) else []
        if len(parts) > 1 and top not in self._links:
            names = os.listdir(top) if os.access(top, os.R_OK) else []
            links = (name for name in names if os.path.islink(os.path.join(top, name)))
            self._links[top] = {os.path.realpath(os.path.join(top, name)): name for name in links}
        return [link] if len(parts) > 1 and (link := self._links[top].get(folder)) else parts


class _HermesListing(HostListing):
    @cached_property
    def _disabled(self) -> set[str]:
        config = section(self._profile.hermes_config, "skills")
        by_channel = section(config, "platform_disabled").get(self._audience.channel or "")
        return {*strings(config.get("disabled")), *strings(by_channel)}

    def _reason(self, entry: Entry) -> Hidden | None:
        fields, disabled = entry.fields, self._disabled
        if disabled and (entry.name in disabled or entry.folder_name in disabled):
            return "disabled"
        if "platforms" in fields and not _suits(map(_is_system, strings(fields["platforms"]))):
            return "platform"
        if "environments" in fields and not _suits(map(_is_in, strings(fields["environments"]))):
            return "environment"
        if "metadata" not in fields or self._audience == _ANYONE:
            return None
        channel, tools, toolsets, listed = self._audience
        needs = section(fields, "metadata", "hermes")
        channels = strings(needs.get("session_platforms"))
        if channel and not _suits(name.lower() == channel.lower() for name in channels):
            return "environment"
        for kind, present in (("tools", tools), ("toolsets", toolsets)):
            required = strings(needs.get(f"requires_{kind}"))
            replaced = strings(needs.get(f"fallback_for_{kind}"))
            if (required or replaced) and listed is not None and entry.name not in listed:
                return "tools"
            if present is not None and ({*required} - {*present} or {*replaced} & {*present}):
                return "tools"
        return None


class _ClaudeCodeListing(HostListing):
    def _reason(self, entry: Entry) -> Hidden | None:
        if entry.root.prefix and not entry.description:
            return "unloadable"
        if self._override(entry) in ("off", "user-invocable-only"):
            return "disabled"
        if "paths" not in entry.fields:
            return None
        paths = {glob.strip() for g in strings(entry.fields["paths"]) for glob in g.split(",")}
        return "paths" if paths - {"**"} else None

    def _described(self, entry: Entry) -> str:
        parts = [entry.description, *strings(entry.fields.get("when_to_use"))]
        return "" if self._override(entry) == "name-only" else " - ".join(parts)

    def _list_limit(self, settings: Mapping[str, Any]) -> int:
        if (given := os.environ.get("SLASH_COMMAND_TOOL_CHAR_BUDGET", "")).isdecimal():
            return int(given)
        share = settings.get("skillListingBudgetFraction")
        return round(self.host.list_limit * (share * 100 if isinstance(share, float) else 1))

    def _override(self, entry: Entry) -> object:
        overrides = self.settings(entry.root).get("skillOverrides")
        return overrides and section(overrides).get(self.name_of(entry))


class _CodexListing(HostListing):
    @cached_property
    def _switches(self) -> dict[str, bool]:
        return codex_switches(self.settings(self.entries[0].root))

    def _reason(self, entry: Entry) -> Hidden | None:
        if switches := self._switches:
            by_name = switches.get(entry.name, True)
            if not switches.get(os.path.realpath(entry.file), by_name):
                return "disabled"
        return "user-only" if "explicit-only" in entry.flaws else None


class _OpenClawListing(HostListing):
    def misplaced(self, folder: str, root: Root) -> Misplaced:
        """Only in its two personal folders does it follow a link that leads out."""
        if found := super().misplaced(folder, root):
            return found
        allowed = section(self.settings(root), "skills", "load").get("allowSymlinkTargets")
        targets = [str(root.top), *map(os.path.expanduser, strings(allowed))]
        real = os.path.realpath(folder)
        if any(is_within(real, os.path.realpath(target)) for target in targets):
            return ""
        return "" if str(root.top) in OPENCLAW.folders(OPENCLAW.home()) else "escaping-folder"

    def _reason(self, entry: Entry) -> Hidden | None:
        from shutil import which

        from skillward.skills.requirements import openclaw_block

        settings, block = self.settings(entry.root), openclaw_block(entry.fields)
        own = section(settings, "skills", "entries", str(block.get("skillKey") or entry.name))
        allowed = openclaw_agents(settings).get(entry.root.cwd, {}).get("skills")
        if own.get("enabled") is False or (isinstance(allowed, list) and entry.name not in allowed):
            return "disabled"
        if not _suits(name == sys.platform for name in strings(block.get("os"))):
            return "platform"
        needs = {key: strings(value) for key, value in section(block, "requires").items()}
        variables = {**os.environ, **section(settings, "env", "vars"), **section(own, "env")}
        variables |= {str(block.get("primaryEnv")): True} if own.get("apiKey") else {}
        keys = (path.split(".") for path in needs.get("config", ()) if path != "browser.enabled")
        met = (
            all(map(which, needs.get("bins", ())))
            and _suits(map(which, needs.get("anyBins", ())))
            and all(map(variables.get, needs.get("env", ())))
            and all(
                section(settings, *key[:-1]).get(key[-1]) not in (None, False, "") for key in keys
            )
        )
        return None if met or block.get("always") is True else "environment"

    def _list_limit(self, settings: Mapping[str, Any]) -> int:
        given = section(settings, "skills", "limits").get("maxSkillsPromptChars")
        return given if isinstance(given, int) else self.host.list_limit


_LISTINGS: dict[str, type[HostListing]] = {
    CLAUDE_CODE.name: _ClaudeCodeListing,
    CODEX.name: _CodexListing,
    OPENCLAW.name: _OpenClawListing,
}


def _has_namesakes(entries: Sequence[Entry]) -> bool:
    return len({entry.name for entry in entries}) < len(entries)


def _is_true(value: object) -> bool:
    return str(value).lower() in ("true", "yes", "on", "1")


def _suits(matches: Iterable[object]) -> bool:
    """Whether one of some conditions holds, or there are none."""
    return any(list(matches) or [True])


def _is_system(name: str) -> bool:
    return sys.platform.startswith(_SYSTEMS.get(name.lower(), name.lower()))


def _is_in(environment: str) -> bool:
    if environment.lower() == "kanban":
        return bool(os.environ.get("HERMES_KANBAN_TASK") or os.environ.get("HERMES_KANBAN_BOARD"))
    marks = _ENVIRONMENT_MARKS.get(environment.lower())
    return marks is None or any(map(os.path.exists, marks))
