"""Reads what the settings of Claude Code, Codex and OpenClaw say about skills."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillward.profile import section, strings
from skillward.skills.hosts import CLAUDE_CODE, CODEX, OPENCLAW, Host

Data = Mapping[str, Any]


def settings_of(host: Host, cwd: str) -> Data:
    """All its files as one. Tables are merged, one level deep."""
    merged: dict[str, Any] = {}
    for path in host.settings_files(cwd):
        for key, value in _read(Path(path)).items():
            merged[key] = {**section(merged, key), **value} if isinstance(value, dict) else value
    return merged


def plugin_folders(host: Host, cwd: str) -> Iterator[tuple[str, str, Path]]:
    """Each enabled plugin's name, with `skills` or `commands` and a folder of those."""
    installed = {CLAUDE_CODE: _claude_code_plugins, CODEX: _codex_plugins}.get(host)
    for plugin, folder in installed(settings_of(host, cwd)) if installed else ():
        manifest = _read(folder / ".codex-plugin/plugin.json") if host is CODEX else {}
        manifest = manifest or _read(folder / ".claude-plugin/plugin.json")
        name = str(manifest.get("name") or plugin.partition("@")[0])
        # Plugins that share a repository have no manifests: the marketplace says what each takes.
        listed = {} if manifest else _in_marketplace(plugin, folder)
        for kind in ("skills", "commands") if host is CLAUDE_CODE else ("skills",):
            paths = strings(listed.get(kind)) or [kind, *strings(manifest.get(kind))]
            for path in dict.fromkeys(folder / p for p in paths):
                if os.path.isdir(path):
                    yield name, kind, path


def openclaw_agents(settings: Data) -> dict[str, Data]:
    """The settings of each agent over the defaults, by its workspace."""
    defaults = section(settings, "agents", "defaults")
    listed = _tables(section(settings, "agents").get("list"))
    agents = {str(agent.get("id")): agent for agent in listed}
    agents |= section(settings, "agents", "entries")
    shared = defaults.get("workspace")
    usual = os.environ.get("OPENCLAW_WORKSPACE_DIR") or os.path.join(OPENCLAW.home(), "workspace")
    found = {str(shared or usual): defaults}
    for name in agents:
        agent = section(agents, name)
        own = Path(str(shared), name) if shared else Path(OPENCLAW.home(), f"workspace-{name}")
        is_default = name == "main" or agent.get("default") or len(agents) == 1
        folder = agent.get("workspace") or ((shared or usual) if is_default else own)
        found[str(folder)] = {**defaults, **agent}
    return {os.path.realpath(os.path.expanduser(folder)): agent for folder, agent in found.items()}


def codex_switches(settings: Data) -> dict[str, bool]:
    """Whether a skill is enabled, by its name or by the real path of its SKILL.md."""
    switches = {}
    for table in _tables(section(settings, "skills").get("config")):
        path = table.get("path")
        key = os.path.realpath(os.path.expanduser(str(path))) if path else str(table.get("name"))
        switches[key] = table.get("enabled") is not False
    return switches


def _in_marketplace(plugin: str, folder: Path) -> Data:
    listed = _tables(_read(folder / ".claude-plugin/marketplace.json").get("plugins"))
    return next((one for one in listed if one.get("name") == plugin.partition("@")[0]), {})


def _claude_code_plugins(settings: Data) -> Iterator[tuple[str, Path]]:
    enabled = [name for name, on in section(settings, "enabledPlugins").items() if on]
    record = Path(CLAUDE_CODE.home(), "plugins", "installed_plugins.json")
    installed = section(_read(record), "plugins") if enabled else {}
    for name in enabled:
        for install in _tables(installed.get(name))[:1]:
            yield from ((name, Path(path)) for path in strings(install.get("installPath")))


def _codex_plugins(settings: Data) -> Iterator[tuple[str, Path]]:
    for name in section(settings, "plugins"):
        plugin, _, market = name.partition("@")
        if section(settings, "plugins", name).get("enabled") is not False:
            cached = Path(CODEX.home(), "plugins", "cache", market, plugin).glob("[!.]*")
            if versions := [folder for folder in cached if folder.is_dir()]:
                yield name, max(versions, key=os.path.getmtime)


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
