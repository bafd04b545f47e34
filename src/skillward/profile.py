"""A profile: where one user's skills, settings and state are."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from skillward.atomic import make_private_folder
from skillward.settings import Settings, merged, read_settings
from skillward.text.display import excerpt

STORE_NAME = "skillward.db"


class Profile:
    """Configuration is read once, on first use. Make a new `Profile` to see later edits."""

    def __init__(self, home: Path, hermes_home: Path | None = None) -> None:
        self.home = home
        """Skillward's own folder: the store, `config.yaml` and `cache/`."""
        self.hermes_home = hermes_home

    @classmethod
    def find(cls, hermes_home: Path | None = None) -> Profile:
        """The profile of `hermes_home`, or else the one that the environment points at.

        Hermes's default profile shares its folder with the other agents, so installing or
        removing Hermes moves nothing. Any other Hermes home has a folder of its own.
        """
        hermes_home = hermes_home.resolve() if hermes_home else _installed_hermes_home()
        if chosen := os.environ.get("SKILLWARD_HOME"):
            home = Path(chosen).expanduser().absolute()
            if hermes_home and hermes_home.parent.name == "profiles":
                home = home / "profiles" / hermes_home.name
        elif hermes_home and hermes_home != _usual_hermes_home():
            home = hermes_home / "skillward"
        else:
            home = _usual_hermes_home() / "skillward"  # where the first release put it
            if not os.path.exists(home / STORE_NAME):
                home = _data_folder() / "skillward"
        return cls(home, hermes_home)

    def siblings(self) -> list[Path]:
        """The folders of this user's other stores, one for each of Hermes's other profiles."""
        if chosen := os.environ.get("SKILLWARD_HOME"):
            base = Path(chosen).expanduser().absolute()
            homes = [base, *base.glob("profiles/*")]
        else:
            hermes = _usual_hermes_home()
            homes = [_data_folder(), hermes, *hermes.glob("profiles/*")]
            homes = [home / "skillward" for home in homes]
        others = (home for home in homes if home.resolve() != self.home.resolve())
        return [home for home in others if os.path.exists(home / STORE_NAME)]

    @property
    def cache(self) -> Path:
        """A folder of this profile's caches, which may be deleted at any time."""
        make_private_folder(self.home)
        (self.home / "cache").mkdir(mode=0o700, exist_ok=True)
        return self.home / "cache"

    @property
    def config_files(self) -> list[Path]:
        """Hermes's, then Skillward's own."""
        hermes = [self.hermes_home] if self.hermes_home else []
        return [home / "config.yaml" for home in (*hermes, *self._own_folders)]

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
            *(self._configs[0].get(folder, {}) for folder in self._own_folders),
            section(entries, "skillward", "settings"),
        )

    @property
    def problems(self) -> list[str]:
        """What is wrong with the configuration files, one sentence each."""
        return [*self._configs[1], *self._settings[1]]

    def key(self, path: Path | str) -> str:
        """How the store names a path: from the Hermes home or from `~`, so that both can move."""
        text = str(path).encode("utf-8", "backslashreplace").decode()
        for prefix, short in self._prefixes:
            if text.startswith(prefix):
                return short + text[len(prefix) :]
        return text

    def path(self, key: str) -> Path:
        if "\\udc" in key:  # a byte of a name that is not UTF-8
            key = re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda found: chr(int(found[1], 16)), key)
        (hermes, _), (user, short) = self._prefixes
        return Path(user, key[len(short) :]) if key.startswith(short) else Path(hermes, key)

    @cached_property
    def _prefixes(self) -> list[tuple[str, str]]:
        hermes = self.hermes_home or _usual_hermes_home()
        return [(os.path.join(hermes, ""), ""), (user_prefix(), f"~{os.sep}")]

    @property
    def _own_folders(self) -> list[Path]:
        """Settings count in the Hermes home too, wherever the store is."""
        if not self.hermes_home or os.environ.get("SKILLWARD_HOME"):
            return [self.home]
        return list(dict.fromkeys([self.home, self.hermes_home / "skillward"]))

    @cached_property
    def _configs(self) -> tuple[dict[Path | None, Mapping[str, Any]], list[str]]:
        configs: dict[Path | None, Mapping[str, Any]] = {}
        problems = []
        for path in filter(os.path.isfile, self.config_files):
            try:
                configs[path.parent] = _read_config(path)
            except (OSError, ValueError) as error:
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


def is_shared(key: str) -> bool:
    """Whether a key of the store names the same path in every profile."""
    return key.startswith(f"~{os.sep}") or os.path.isabs(key)


def user_prefix() -> str:
    """What the path of everything in the user's home folder starts with."""
    return os.path.join(os.path.realpath(Path.home()), "")


def _read_config(path: Path) -> Mapping[str, Any]:
    import yaml

    from skillward.text.yaml_limits import load_yaml

    try:
        data = load_yaml(path.read_bytes())
    except yaml.YAMLError as error:
        raise ValueError(error) from error
    if data is not None and not isinstance(data, Mapping):
        raise ValueError("write each setting as `key: value`, with a space after the colon")
    return data or {}


def _usual_hermes_home() -> Path:
    return (Path.home() / ".hermes").resolve()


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
