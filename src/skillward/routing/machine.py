"""Looks up what skills require, without importing or starting any of it."""

import os
import re
import sys
from functools import cached_property

from skillward.profile import Profile, section

_OFF = ("false", "no", "off", "0")
_ASSIGNED = r"""(?m)^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*["']?[^\s"'#]"""


class Machine:
    """Each answer is true, false, or nothing where it cannot be found out from here."""

    def __init__(self, profile: Profile) -> None:
        self._home, self._config = profile.hermes_home, profile.hermes_config

    def has_command(self, name: str) -> bool | None:
        import shutil

        return shutil.which(name) is not None if self._runs_here else None

    def has_module(self, name: str) -> bool | None:
        from importlib.machinery import PathFinder
        from importlib.util import find_spec

        if not self._runs_here:
            return None
        top, *inner = parts = name.split(".")
        if name in sys.modules or not all(map(str.isidentifier, parts)):
            return name in sys.modules or self.has_package(name)
        spec = find_spec(top)
        for part in inner:  # given a dotted name, `find_spec` would import the parents
            folders = spec and spec.submodule_search_locations
            spec = PathFinder.find_spec(part, list(folders)) if folders else None
        return spec is not None

    def has_package(self, requirement: str) -> bool | None:
        from importlib.metadata import distributions

        name = re.match(r"[\w.-]+", requirement)
        return any(True for _ in distributions(name=name[0])) if name and self._runs_here else None

    def has_mcp(self, name: str) -> bool | None:
        """Whether it is configured and switched on, which is not to say that it answers."""
        if not self._home:
            return None
        server = section(self._config, "mcp_servers", name)
        return bool(server) and str(server.get("enabled")).lower() not in _OFF

    def has_variable(self, name: str) -> bool:
        return bool(os.environ.get(name)) or name in self._dotenv

    def has_config(self, key: str) -> bool:
        """As a variable, a dotted path in Hermes's configuration, or one under `skills.config`."""
        *parents, last = key.split(".")
        places = (self._config, section(self._config, "skills", "config"))
        values = (v for p in places for v in (p.get(key), section(p, *parents).get(last)))
        return self.has_variable(key) or any(value not in (None, "") for value in values)

    @property
    def _runs_here(self) -> bool:
        """Hermes may run commands in a container or on another machine."""
        return section(self._config, "terminal").get("backend") in (None, "local")

    @cached_property
    def _dotenv(self) -> set[str]:
        """The names that Hermes's `.env` sets. The values are not kept."""
        try:
            text = (self._home / ".env").read_text("utf-8-sig", "replace") if self._home else ""
        except OSError:
            return set()
        return set(re.findall(_ASSIGNED, text))
