"""What each host's own settings add to its table: more folders, and skills that it withholds.

A host that has no class here reads the folders of its table, and withholds nothing more.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from skillward.profile import Profile, section, strings
from skillward.skills.hosts import ANY_HOST, CLAUDE_CODE, CODEX, HERMES, OPENCLAW, Host

if TYPE_CHECKING:
    from skillward.skills.catalog import Entry
    from skillward.skills.visibility import Audience, Hidden

Data = Mapping[str, Any]
Kind = Literal["skills", "plugin", "commands"]
Place = tuple[Path, Kind, str]
"""A folder that a host reads, with what it holds and the prefix of its names. See `Root`."""

_SYSTEMS = {"macos": "darwin", "windows": "win32"}
_ENVIRONMENT_MARKS = {
    "docker": ("/.dockerenv", "/run/.containerenv"),
    "s6": ("/run/s6", "/package/admin/s6-overlay"),
}


def host_settings(host: Host, cwd: str, profile: Profile) -> HostSettings:
    return _CLASSES.get(host, HostSettings)(host, cwd, profile)


def settings_of(host: Host, cwd: str) -> Data:
    """All its files as one. Tables are merged, one level deep."""
    merged: dict[str, Any] = {}
    for path in host.settings_files(cwd):
        for key, value in _read(Path(path)).items():
            merged[key] = {**section(merged, key), **value} if isinstance(value, dict) else value
    return merged


class HostSettings:
    """The settings of one host when it works in `cwd`, at one moment."""

    def __init__(self, host: Host, cwd: str, profile: Profile) -> None:
        self.host, self.cwd, self._profile = host, cwd, profile

    @cached_property
    def data(self) -> Data:
        return settings_of(self.host, self.cwd)

    def workspaces(self) -> Iterable[str]:
        """The folders that its agents work in."""
        return [self.cwd]

    def places(self) -> list[Place]:
        """All that it reads, first in precedence first. Some are absent."""
        return [(Path(folder), "skills", "") for folder in self.host.folders(self.cwd)]

    def withholds(self, entry: Entry, name: str, audience: Audience | None) -> Hidden | None:
        """Why it does not offer a sound skill, which it calls `name`."""
        return None

    def follows(self, folder: str, top: str) -> bool:
        """Whether it follows the links that lead from its folder `top` to a skill."""
        return True

    def description(self, entry: Entry, name: str) -> str:
        """What its list shows of a skill, before that is cut."""
        return entry.description

    def limits(self) -> tuple[int, int]:
        """The characters and the skills that its list takes. Zero is no limit."""
        return self.host.list_limit, self.host.most_listed


class _Hermes(HostSettings):
    """Its folders are `roots.hermes_roots`."""

    @cached_property
    def data(self) -> Data:
        return section(self._profile.hermes_config, "skills")

    @cached_property
    def _disabled(self) -> dict[str | None, set[str]]:
        """By channel."""
        always, channels = (
            strings(self.data.get("disabled")),
            section(self.data, "platform_disabled"),
        )
        return {None: {*always}} | {key: {*always, *strings(channels[key])} for key in channels}

    def withholds(self, entry: Entry, name: str, audience: Audience | None) -> Hidden | None:
        fields = entry.fields
        disabled = self._disabled.get(audience.channel if audience else None, self._disabled[None])
        if disabled and (name in disabled or entry.folder_name in disabled):
            return "disabled"
        if "platforms" in fields and not _suits(map(_is_system, strings(fields["platforms"]))):
            return "platform"
        if "environments" in fields and not _suits(map(_is_in, strings(fields["environments"]))):
            return "environment"
        if not (audience and (needs := section(fields, "metadata", "hermes"))):
            return None
        channel, tools, toolsets, listed = audience
        channels = strings(needs.get("session_platforms"))
        if channel and not _suits(other.lower() == channel.lower() for other in channels):
            return "environment"
        for kind, present in (("tools", tools), ("toolsets", toolsets)):
            required = strings(needs.get(f"requires_{kind}"))
            replaced = strings(needs.get(f"fallback_for_{kind}"))
            if (required or replaced) and listed is not None and name not in listed:
                return "tools"
            if present is not None and ({*required} - {*present} or {*replaced} & {*present}):
                return "tools"
        return None


class _ClaudeCode(HostSettings):
    def places(self) -> list[Place]:
        places = super().places()
        places += [(Path(o, "commands"), "commands", "") for o in CLAUDE_CODE.owners(self.cwd)]
        enabled = [name for name, on in section(self.data, "enabledPlugins").items() if on]
        record = Path(self.host.home(), "plugins", "installed_plugins.json")
        installed = section(_read(record), "plugins") if enabled else {}
        for plugin in enabled:
            for install in _tables(installed.get(plugin))[:1]:
                for folder in strings(install.get("installPath")):
                    places += _in_plugin(plugin, Path(folder), {}, ("skills", "commands"))
        return places

    def withholds(self, entry: Entry, name: str, audience: Audience | None) -> Hidden | None:
        if entry.root.prefix and not entry.description:
            return "unloadable"
        if self._overrides.get(name) in ("off", "user-invocable-only"):
            return "disabled"
        if "paths" not in entry.fields:
            return None
        paths = {glob.strip() for g in strings(entry.fields["paths"]) for glob in g.split(",")}
        return "paths" if paths - {"**"} else None

    def description(self, entry: Entry, name: str) -> str:
        parts = [entry.description, *strings(entry.fields.get("when_to_use"))]
        return "" if self._overrides.get(name) == "name-only" else " - ".join(parts)

    def limits(self) -> tuple[int, int]:
        if (given := os.environ.get("SLASH_COMMAND_TOOL_CHAR_BUDGET", "")).isdecimal():
            return int(given), 0
        share = self.data.get("skillListingBudgetFraction")
        return round(self.host.list_limit * (share * 100 if isinstance(share, float) else 1)), 0

    @cached_property
    def _overrides(self) -> Data:
        return section(self.data, "skillOverrides")


class _Codex(HostSettings):
    def places(self) -> list[Place]:
        places = super().places()
        # Its bundled skills, which it replaces at each update.
        places.insert(-1, (places[-1][0] / ".system", "plugin", ""))
        for plugin in section(self.data, "plugins"):
            name, _, market = plugin.partition("@")
            cached = Path(self.host.home(), "plugins", "cache", market, name).glob("[!.]*")
            is_enabled = section(self.data, "plugins", plugin).get("enabled") is not False
            if is_enabled and (versions := [folder for folder in cached if folder.is_dir()]):
                folder = max(versions, key=os.path.getmtime)
                manifest = _read(folder / ".codex-plugin/plugin.json")
                places += _in_plugin(plugin, folder, manifest, ("skills",))
        return places

    def withholds(self, entry: Entry, name: str, audience: Audience | None) -> Hidden | None:
        switches = self._switches
        if switches and not switches.get(os.path.realpath(entry.file), switches.get(name, True)):
            return "disabled"
        return "user-only" if "explicit-only" in entry.flaws else None

    @cached_property
    def _switches(self) -> dict[str, bool]:
        """Whether a skill is enabled, by its name or by the real path of its SKILL.md."""
        switches = {}
        for table in _tables(section(self.data, "skills").get("config")):
            key = _real(table["path"]) if table.get("path") else str(table.get("name"))
            switches[key] = table.get("enabled") is not False
        return switches


class _OpenClaw(HostSettings):
    def workspaces(self) -> Iterable[str]:
        return self._agents

    def places(self) -> list[Place]:
        own = (a / "agent/workshop-skills" for a in Path(self.host.home()).glob("agents/*"))
        more = [*own, *strings(section(self.data, "skills", "load").get("extraDirs"))]
        return [*super().places(), *((Path(_real(folder)), "skills", "") for folder in more)]

    def withholds(self, entry: Entry, name: str, audience: Audience | None) -> Hidden | None:
        from shutil import which

        from skillward.skills.requirements import openclaw_block

        data, block = self.data, openclaw_block(entry.fields)
        own = section(data, "skills", "entries", str(block.get("skillKey") or name))
        allowed = self._agents.get(entry.root.cwd, {}).get("skills")
        if own.get("enabled") is False or (isinstance(allowed, list) and name not in allowed):
            return "disabled"
        if not _suits(system == sys.platform for system in strings(block.get("os"))):
            return "platform"
        needs = {key: strings(value) for key, value in section(block, "requires").items()}
        variables = {**os.environ, **section(data, "env", "vars"), **section(own, "env")}
        variables |= {str(block.get("primaryEnv")): True} if own.get("apiKey") else {}
        keys = (path.split(".") for path in needs.get("config", ()) if path != "browser.enabled")
        met = (
            all(map(which, needs.get("bins", ())))
            and _suits(map(which, needs.get("anyBins", ())))
            and all(map(variables.get, needs.get("env", ())))
            and all(section(data, *key[:-1]).get(key[-1]) not in (None, False, "") for key in keys)
        )
        return None if met or block.get("always") is True else "environment"

    def follows(self, folder: str, top: str) -> bool:
        """Only in its two personal folders does it follow a link that leads out."""
        allowed = strings(section(self.data, "skills", "load").get("allowSymlinkTargets"))
        is_inside = any(map(Path(_real(folder)).is_relative_to, map(_real, [top, *allowed])))
        return is_inside or top in self.host.folders(self.host.home())

    def limits(self) -> tuple[int, int]:
        given = {k: v for k, v in section(self.data, "skills", "limits").items() if type(v) is int}
        characters = given.get("maxSkillsPromptChars", self.host.list_limit)
        return characters, given.get("maxSkillsInPrompt", self.host.most_listed)

    @cached_property
    def _agents(self) -> dict[str, Data]:
        """The settings of each agent over the defaults, by its workspace."""
        home, defaults = self.host.home(), section(self.data, "agents", "defaults")
        listed = _tables(section(self.data, "agents").get("list"))
        agents = {str(agent.get("id")): agent for agent in listed}
        agents |= section(self.data, "agents", "entries")
        shared = defaults.get("workspace")
        usual = shared or os.environ.get("OPENCLAW_WORKSPACE_DIR") or Path(home, "workspace")
        found = {_real(usual): defaults}
        for name in agents:
            agent = section(agents, name)
            own = Path(str(shared), name) if shared else Path(home, f"workspace-{name}")
            is_default = name == "main" or agent.get("default") or len(agents) == 1
            folder = agent.get("workspace") or (usual if is_default else own)
            found[_real(folder)] = {**defaults, **agent}
        return found


_CLASSES: dict[Host, type[HostSettings]] = {
    ANY_HOST: _Hermes,  # a folder that no host uses is routed for Hermes
    HERMES: _Hermes,
    CLAUDE_CODE: _ClaudeCode,
    CODEX: _Codex,
    OPENCLAW: _OpenClaw,
}


def _in_plugin(plugin: str, folder: Path, manifest: Data, keys: Iterable[str]) -> Iterator[Place]:
    """The folders of `skills` or `commands` that a plugin has."""
    short = plugin.partition("@")[0]
    manifest = manifest or _read(folder / ".claude-plugin/plugin.json")
    # Plugins that share a repository have no manifests: the marketplace says what each takes.
    market = {} if manifest else _read(folder / ".claude-plugin/marketplace.json")
    listed = next((one for one in _tables(market.get("plugins")) if one.get("name") == short), {})
    for key in keys:
        kind: Kind = "plugin" if key == "skills" else "commands"
        paths = strings(listed.get(key)) or [key, *strings(manifest.get(key))]
        for path in filter(os.path.isdir, dict.fromkeys(folder / p for p in paths)):
            yield path, kind, f"{manifest.get('name') or short}:"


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


def _real(path: object) -> str:
    return os.path.realpath(os.path.expanduser(str(path)))


def _tables(value: object) -> list[Data]:
    return [section(item) for item in value] if isinstance(value, list) else []


def _read(path: Path) -> Data:
    """Empty if it is absent or broken. A slow parser is used only for a file that needs it."""
    with suppress(OSError, ValueError, RecursionError):
        text = path.read_text("utf-8-sig")
        if path.suffix != ".toml":
            with suppress(ValueError):
                return section(json.loads(text))
            import json5  # OpenClaw's file may have comments and bare keys

            return section(json5.loads(text))
        if "skills" in text or "plugins" in text:
            import tomllib

            return tomllib.loads(text)
    return {}
