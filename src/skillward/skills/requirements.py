"""What a skill's frontmatter says that it needs, in any host's spelling, as one value.

This only reads the declaration. Whether the machine meets it is for the caller to find out.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from skillward.text.display import excerpt

# For each kind of block, the field of `Requirements` that each of its keys feeds.
_REQUIREMENTS = {key: key for key in ("commands", "python_modules", "skills", "mcps", "config")}
_PREREQUISITES = {"commands": "commands", "env_vars": "environment", "pip": "packages"}
_REQUIRES = {
    "bins": "commands",
    "anyBins": "any_commands",
    "env": "environment",
    "config": "host_config",
    "skills": "skills",
}
_HERMES = {"requires_tools": "tools", "requires_toolsets": "toolsets"}
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Installer(NamedTuple):
    """One of OpenClaw's `install` entries."""

    kind: str
    """`brew`, `node`, `go`, `uv`, `download`…"""
    package: str
    commands: tuple[str, ...]


class Malformed(NamedTuple):
    """A declaration that could not be read. It never quotes a value, which may be a secret."""

    key: str
    """Where it stands, as in `metadata.hermes.requirements.commands`."""
    expected: str

    def __str__(self) -> str:
        return f"`{excerpt(self.key)}` must be {self.expected}."


class Requirements(NamedTuple):
    """Names are in the order written, once each. What is malformed is left out, the rest kept."""

    commands: tuple[str, ...] = ()
    any_commands: tuple[str, ...] = ()
    """One of these is enough."""
    python_modules: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    """As given to pip, so not always the name to import."""
    skills: tuple[str, ...] = ()
    mcps: tuple[str, ...] = ()
    config: tuple[str, ...] = ()
    """The keys of `requirements.config`."""
    host_config: tuple[str, ...] = ()
    """Paths in OpenClaw's own configuration, which no other host can look up."""
    environment: tuple[str, ...] = ()
    optional_environment: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    toolsets: tuple[str, ...] = ()
    systems: tuple[str, ...] = ()
    """OpenClaw's `os`, as `sys.platform` spells them. One of these is enough."""
    setup_required: bool = False
    always: bool = False
    """OpenClaw offers the skill even when what it requires is missing."""
    install: tuple[Installer, ...] = ()
    declared: bool = False
    """Whether anything is declared. An empty list counts: it says that nothing is needed."""
    malformed: tuple[Malformed, ...] = ()

    @property
    def programs(self) -> frozenset[str]:
        """Every program that is named, whether needed, an alternative or installed."""
        installed = (name for installer in self.install for name in installer.commands)
        return frozenset((*self.commands, *self.any_commands, *installed))


def requirements_of(data: Mapping[str, Any]) -> Requirements:
    """Read `frontmatter.data`. Never raises, whatever is in it."""
    reader = _Reader()
    metadata = _mapping(data.get("metadata"))
    for prefix, scope in (("", data), ("metadata.hermes.", _mapping(metadata.get("hermes")))):
        reader.hermes(prefix, scope)
    reader.openclaw("metadata.", metadata)  # skills for several hosts leave the host's name out
    reader.openclaw("metadata.openclaw.", openclaw_block(data))
    return reader.result()


def openclaw_block(data: Mapping[str, Any]) -> Mapping[str, Any]:
    """What OpenClaw reads of the frontmatter's `metadata`, under its present or its old name."""
    metadata = _mapping(data.get("metadata"))
    return _mapping(metadata.get("openclaw") or metadata.get("clawdbot"))


class _Reader:
    def __init__(self) -> None:
        self.found: defaultdict[str, list[Any]] = defaultdict(list)
        self.flags: dict[str, bool] = {}

    def hermes(self, prefix: str, scope: Mapping[str, Any]) -> None:
        self._block(prefix, scope, "requirements", _REQUIREMENTS)
        self._block(prefix, scope, "prerequisites", _PREREQUISITES)
        self._lists(prefix, scope, {**_HERMES, "required_environment_variables": "environment"})
        self._lists(
            f"{prefix}setup.", _mapping(scope.get("setup")), {"collect_secrets": "environment"}
        )
        self._flag(prefix, scope, "setup_required")

    def openclaw(self, prefix: str, scope: Mapping[str, Any]) -> None:
        self._block(prefix, scope, "requires", _REQUIRES)
        self._lists(prefix, scope, {"os": "systems"})
        self._flag(prefix, scope, "always")
        for entry in _entries(scope.get("install")):
            if isinstance(entry, Mapping):
                sources = (entry.get(key) for key in ("formula", "package", "module", "url"))
                package = next((source for source in sources if isinstance(source, str)), "")
                bins = tuple(name for name in _entries(entry.get("bins")) if isinstance(name, str))
                self.found["install"].append(Installer(str(entry.get("kind", "")), package, bins))
            elif not isinstance(entry, str):
                self._refuse(f"{prefix}install", "a list of installers")

    def result(self) -> Requirements:
        values: dict[str, Any] = {key: tuple(dict.fromkeys(v)) for key, v in self.found.items()}
        values.update(self.flags)
        return Requirements(**values)

    def _block(
        self, prefix: str, scope: Mapping[str, Any], key: str, targets: Mapping[str, str]
    ) -> None:
        block = scope.get(key)
        if isinstance(block, Mapping):
            self._lists(f"{prefix}{key}.", block, targets)
        # People also use these keys for a note to the reader, which no host acts on.
        elif not all(isinstance(note, str) for note in _entries(block)):
            self._refuse(prefix + key, f"a mapping with keys from {', '.join(targets)}")

    def _lists(self, prefix: str, scope: Mapping[str, Any], targets: Mapping[str, str]) -> None:
        for key, target in targets.items():
            if scope.get(key) is not None:
                self.flags["declared"] = True
                for entry in _entries(scope[key]):
                    self._entry(prefix + key, entry, target)

    def _entry(self, key: str, entry: object, target: str) -> None:
        optional = False
        if isinstance(entry, Mapping):
            optional = _TRUTH.get(str(entry.get("optional")).lower(), False)
            entry = entry.get("name") or entry.get("env_var") or entry.get("key")
        if not isinstance(entry, str) or not entry.strip():
            self._refuse(key, "a list of names")
            return
        for name in _names(entry, target):
            if target == "environment" and not _VARIABLE.fullmatch(name):
                self._refuse(key, "a list of names of variables, without values")
            elif not optional:
                self.found[target].append(name)
            elif target == "environment":
                self.found["optional_environment"].append(name)

    def _flag(self, prefix: str, scope: Mapping[str, Any], key: str) -> None:
        if scope.get(key) is None:
            return
        value = _TRUTH.get(str(scope[key]).lower())
        if value is None:
            self._refuse(prefix + key, "true or false")
        elif value:
            self.flags[key] = self.flags["declared"] = True

    def _refuse(self, key: str, expected: str) -> None:
        self.flags["declared"] = True
        self.found["malformed"].append(Malformed(key, expected))


def _names(entry: str, target: str) -> Iterator[str]:
    """`git, jq` is two names, but a comma in `torch>=2,<3` separates nothing."""
    parts = [entry] if target == "packages" else entry.split(",")
    return filter(None, map(str.strip, parts))


def _entries(value: object) -> list[Any]:
    """One entry may be written without its list."""
    if value is None or value == "" or value == {}:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _mapping(value: object) -> Mapping[str, Any]:
    """The Agent Skills format allows only text in `metadata`, so some write JSON there."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        from skillward.skills.frontmatter import parse_frontmatter

        return parse_frontmatter(f"---\n{value}\n---\n").data
    return value if isinstance(value, Mapping) else {}
