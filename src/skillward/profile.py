"""A profile: where one user's skills, settings and state are."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from skillward.settings import Settings
from skillward.settings.reading import merged, read_settings
from skillward.text.display import excerpt


class Profile:
    """Configuration is read once, on first use. Make a new `Profile` to see later edits."""

    def __init__(self, home: Path, hermes_home: Path | None = None) -> None:
        self.home = home
        """Skillward's own folder: the store, `config.yaml` and `cache/`."""
        self.hermes_home = hermes_home

    @classmethod
    def find(cls, hermes_home: Path | None = None) -> Profile:
        """The profile of `hermes_home`, or else the one that the environment points at."""
        hermes_home = hermes_home.resolve() if hermes_home else _installed_hermes_home()
        if chosen := os.environ.get("SKILLWARD_HOME"):
            home = Path(chosen).expanduser().absolute()
            if hermes_home and hermes_home.parent.name == "profiles":
                home = home / "profiles" / hermes_home.name
        elif hermes_home:
            home = hermes_home / "skillward"
        else:
            home = _data_folder() / "skillward"
        return cls(home, hermes_home)

    @property
    def cache(self) -> Path:
        """A folder of this profile's caches, which may be deleted at any time."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.home / "cache").mkdir(mode=0o700, exist_ok=True)
        return self.home / "cache"

    @property
    def config_files(self) -> list[Path]:
        return [home / "config.yaml" for home in (self.hermes_home, self.home) if home]

    @property
    def hermes_config(self) -> Mapping[str, Any]:
        return self._configs[0].get(self.hermes_home, {})

    @property
    def settings(self) -> Settings:
        return self._settings[0]

    @property
    def written_settings(self) -> dict[str, Any]:
        """What the user has set, by flat key, before it is checked."""
        entries = section(self.hermes_config, "plugins", "entries")
        return merged(
            section(entries, "skill-router", "settings"),
            self._configs[0].get(self.home, {}),
            section(entries, "skillward", "settings"),
        )

    @property
    def problems(self) -> list[str]:
        """What is wrong with the configuration files, one sentence each."""
        return [*self._configs[1], *self._settings[1]]

    def key(self, path: Path | str) -> str:
        """How the store names a path: from the Hermes home, so that a profile can be moved."""
        text = str(path).encode("utf-8", "backslashreplace").decode()
        return text.removeprefix(f"{self.hermes_home}{os.sep}") if self.hermes_home else text

    def path(self, key: str) -> Path:
        return (self.hermes_home or self.home) / key

    @cached_property
    def _configs(self) -> tuple[dict[Path | None, Mapping[str, Any]], list[str]]:
        configs: dict[Path | None, Mapping[str, Any]] = {}
        problems = []
        for path in filter(os.path.isfile, self.config_files):
            import yaml

            try:
                configs[path.parent] = section(yaml.load(path.read_bytes(), yaml.CSafeLoader))
            except (OSError, ValueError, yaml.YAMLError) as error:
                problems.append(f"{path} is ignored: {excerpt(str(error), 200)}")
        return configs, problems

    @cached_property
    def _settings(self) -> tuple[Settings, list[str]]:
        return read_settings(self.written_settings)


def section(data: object, *keys: str) -> Mapping[str, Any]:
    """The mapping at `keys` in data that a person wrote; empty if anything else is there."""
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data if isinstance(data, Mapping) else {}


def strings(value: object) -> list[str]:
    """A list that a person wrote, who may have given its only item bare."""
    items = value if isinstance(value, list | tuple) else [value]
    return [text for item in items if isinstance(item, str | int) and (text := str(item).strip())]


def _data_folder() -> Path:
    """As platformdirs has it, whose import would add a tenth to every prompt's hook."""
    if os.path.isabs(chosen := os.environ.get("XDG_DATA_HOME", "")):
        return Path(chosen)
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    return Path.home() / usual


def _installed_hermes_home() -> Path | None:
    if chosen := os.environ.get("HERMES_HOME"):
        return Path(chosen).expanduser().resolve()
    root = Path.home() / ".hermes"
    if not root.is_dir():
        return None
    marker = root / "active_profile"
    active = marker.read_text("utf-8", "replace").strip() if marker.is_file() else ""
    named = root / "profiles" / active
    return (named if active and named.is_dir() else root).resolve()
