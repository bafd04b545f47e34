"""Whether a skill can be used on this machine. It names what is missing, and never a value."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

from skillward.profile import Profile, section
from skillward.skills.requirements import Requirements
from skillward.text.display import excerpt

Status = Literal["ready", "unknown", "setup_required", "dependency_missing", "broken", "disabled"]
STATUSES: tuple[Status, ...] = get_args(Status)
"""Best first."""

_HIDDEN: dict[str, tuple[Status, str]] = {
    "unloadable": ("broken", "SKILL.md cannot be read, or has no description."),
    "unfinished": ("broken", "It names files that have not been written yet."),
    "disabled": ("disabled", "The host's configuration disables it."),
    "misplaced": ("disabled", "The host does not look for skills where it is."),
    "user-only": ("disabled", "Only the user may start it."),
    "paths": ("disabled", "The host offers it only once a matching file is touched."),
    "platform": ("disabled", "It is for another operating system."),
    "environment": ("disabled", "It is for another environment."),
    "tools": ("disabled", "It does not suit the tools of this conversation."),
    "shadowed": ("disabled", "Another skill of the same name comes first."),
}
_STATES = {True: "available", False: "missing", None: "unknown"}
_MAX_CHECKS = 100
_OFF = ("false", "no", "off", "0")
_ASSIGNED = r"""(?m)^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*["']?[^\s"'#]"""


class Dependency(NamedTuple):
    type: str
    name: str
    available: bool | None

    def __str__(self) -> str:
        return f"{self.type.replace('_', ' ')} {excerpt(self.name, 60)}"


class Readiness(NamedTuple):
    status: Status
    reasons: tuple[str, ...] = ()
    checks: tuple[Dependency, ...] = ()

    @property
    def usable(self) -> bool:
        return self.status not in ("broken", "disabled")

    @property
    def lacking(self) -> bool:
        """It can be loaded, but not followed before something is installed or set up."""
        return self.status in ("setup_required", "dependency_missing")

    def to_json(self) -> dict[str, Any]:
        """In skill-router's format."""
        absent = [check for check in self.checks if check.available is False]
        setup = [check.name for check in absent if check.type == "config"]
        missing = [{"type": c.type, "name": c.name} for c in absent if c.type != "config"]
        unknown = [{"type": c.type, "name": c.name} for c in self.checks if c.available is None]
        return {
            "readiness_version": 2,
            "readiness_status": self.status,
            "setup_needed": self.status == "setup_required" or bool(setup),
            "dependency_checks": [
                c._asdict() | {"state": _STATES[c.available]} for c in self.checks
            ],
            "missing_dependencies": missing,
            "unknown_dependencies": unknown,
            "setup_requirements": setup,
            "readiness_summary": {
                "checked": len(self.checks),
                "available": len(self.checks) - len(absent) - len(unknown),
                "missing": len(missing),
                "unknown": len(unknown),
                "setup": len(setup),
            },
            "readiness_reasons": list(self.reasons),
        }


class Machine:
    """Looks up what skills require, without importing or starting any of it.

    Each answer is true, false, or nothing where it cannot be found out from here.
    """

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


def assess(
    needs: Requirements, hidden: str | None, machine: Machine, has_skill: Callable[[str], bool]
) -> Readiness:
    """`hidden` is why the host does not offer the skill, if it does not."""
    if hidden:
        status, reason = _HIDDEN.get(hidden, ("disabled", "The host does not offer it."))
        return Readiness(status, (reason,))
    if needs.malformed:
        return Readiness("broken", tuple(map(str, needs.malformed)))
    checks = tuple(_checks(needs, machine, has_skill))
    absent = [check for check in checks if check.available is False]
    unknown = [check for check in checks if check.available is None]
    reasons = tuple(f"Missing {check}." for check in absent)
    if any(check.type != "config" for check in absent):
        return Readiness("dependency_missing", reasons, checks)
    if unknown:
        return Readiness("unknown", (*reasons, *(f"Cannot check {c}." for c in unknown)), checks)
    if absent or needs.setup_required:
        return Readiness("setup_required", reasons or ("It says that it must be set up.",), checks)
    if needs.declared:
        return Readiness("ready", (), checks)
    return Readiness("unknown", ("It declares no requirements.",))


def _checks(
    needs: Requirements, machine: Machine, has_skill: Callable[[str], bool]
) -> Iterator[Dependency]:
    if needs.systems:
        yield Dependency("system", " or ".join(needs.systems), sys.platform in needs.systems)
    if needs.always:
        return
    if choices := needs.any_commands[:_MAX_CHECKS]:
        found = set(map(machine.has_command, choices))
        yield Dependency("command", " or ".join(choices), True in found or found.pop())
    lookups: list[tuple[str, tuple[str, ...], Callable[[str], bool | None]]] = [
        ("command", needs.commands, machine.has_command),
        ("python_module", needs.python_modules, machine.has_module),
        ("package", needs.packages, machine.has_package),
        ("skill", needs.skills, has_skill),
        ("mcp", needs.mcps, machine.has_mcp),
        ("config", needs.config, machine.has_config),
        ("config", needs.environment, machine.has_variable),
        ("openclaw_config", needs.host_config, lambda _: None),
    ]
    for kind, names, look_up in lookups:
        for name in names[:_MAX_CHECKS]:
            key = name.partition("=")[0].strip() if kind == "config" else name
            yield Dependency(kind, key, look_up(key))
