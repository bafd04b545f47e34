"""Whether the host would offer a skill, by the rules that Hermes applies to its own list."""

import os
import sys
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from skillward.profile import Profile, section, strings
from skillward.skills.catalog import Entry

Hidden = Literal["unloadable", "disabled", "platform", "environment", "tools", "shadowed"]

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


def hidden_skills(
    entries: Iterable[Entry], profile: Profile, audience: Audience | None = None
) -> dict[str, Hidden]:
    """Why each skill that is not offered is not, by its path."""
    audience = audience or Audience()
    config = section(profile.hermes_config, "skills")
    disabled = {
        *strings(config.get("disabled")),
        *strings(section(config, "platform_disabled").get(audience.channel or "")),
    }
    hidden: dict[str, Hidden] = {}
    offered = set()
    for entry in entries:
        if reason := _reason(entry, disabled, audience):
            hidden[entry.path] = reason
        elif entry.name in offered:
            hidden[entry.path] = "shadowed"
        else:
            offered.add(entry.name)
    return hidden


def _reason(entry: Entry, disabled: set[str], audience: Audience) -> Hidden | None:
    fields = entry.fields
    if not entry.description:
        return "unloadable"
    if disabled and (entry.name in disabled or entry.folder_name in disabled):
        return "disabled"
    if "platforms" in fields and not _any_or_none(map(_is_system, strings(fields["platforms"]))):
        return "platform"
    if "environments" in fields and not _any_or_none(map(_is_in, strings(fields["environments"]))):
        return "environment"
    for kind, present in (("tools", audience.tools), ("toolsets", audience.toolsets)):
        if present is not None and (needs := section(fields, "metadata", "hermes")):
            lacks = any(name not in present for name in strings(needs.get(f"requires_{kind}")))
            if lacks or any(name in present for name in strings(needs.get(f"fallback_for_{kind}"))):
                return "tools"
    return None


def _any_or_none(matches: Iterable[bool]) -> bool:
    return any(list(matches) or [True])


def _is_system(name: str) -> bool:
    return sys.platform.startswith(_SYSTEMS.get(name.lower(), name.lower()))


def _is_in(environment: str) -> bool:
    if environment.lower() == "kanban":
        return bool(os.environ.get("HERMES_KANBAN_TASK") or os.environ.get("HERMES_KANBAN_BOARD"))
    marks = _ENVIRONMENT_MARKS.get(environment.lower())
    return marks is None or any(map(os.path.exists, marks))
