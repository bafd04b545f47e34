"""The Python environment that Hermes runs in, which is seldom the one that we run in."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from skillward.errors import SkillwardError
from skillward.install import source
from skillward.services.process import run
from skillward.services.programs.hermes import likely_pythons
from skillward.text.display import excerpt

_SECONDS = 900
_AGAIN_IN_UV = ("--reinstall-package", "skillward", "--compile-bytecode")
_LOOK = """
import json
from importlib.util import find_spec
found = {name: find_spec(name) for name in ("hermes_cli", "skillward", "pip", "pm")}
print(json.dumps({name: spec and spec.origin for name, spec in found.items()}))
"""
# Hermes hides a plugin that fails to load, and lists it as enabled all the same.
_LOAD = """
import sys
from hermes_cli.plugins import discover_plugins, get_plugin_manager
discover_plugins()
ours = [plugin for plugin in get_plugin_manager().list_plugins() if plugin["name"] == "skillward"]
if not ours or not ours[0]["enabled"] or not ours[0]["middleware"]:
    sys.exit(ours and ours[0]["error"] or "it is not among the plugins that Hermes loaded")
import skillward.hosts.hermes.middleware
"""


@dataclass(frozen=True)
class HermesPython:
    python: Path
    package: Path | None
    """The folder of the Skillward that it has."""
    has_pip: bool
    has_pm: bool
    """Whether this Hermes has its package manager, which may replace the environment."""

    @classmethod
    def at(cls, python: Path) -> HermesPython | None:
        """None if that is no Python, or one without Hermes."""
        with suppress(OSError, ValueError, IndexError, SkillwardError):
            found = json.loads(_run([python, "-I", "-c", _LOOK]).splitlines()[-1])
            package = Path(found["skillward"]).parent if found["skillward"] else None
            if found["hermes_cli"]:
                return cls(python, package, bool(found["pip"]), bool(found["pm"]))
        return None

    @classmethod
    def find(cls, hermes_root: Path) -> HermesPython | None:
        return next(filter(None, map(cls.at, dict.fromkeys(likely_pythons(hermes_root)))), None)

    def install(self, hermes_root: Path, cache: Path) -> None:
        checkout = source.checkout()
        wanted = ["--editable"] * bool(checkout)
        wanted.append(f"{checkout or source.pack(cache)}{source.extras()}")
        if uv := self._uv(hermes_root):
            _run([uv, "pip", "install", "--python", self.python, *_AGAIN_IN_UV, *wanted])
            return
        if self.package:  # pip takes an equal version for the same code
            _run([*self._pip(), "install", "--force-reinstall", "--no-deps", *wanted])
        _run([*self._pip(), "install", *wanted])

    def remove(self, hermes_root: Path) -> None:
        if uv := self._uv(hermes_root):
            _run([uv, "pip", "uninstall", "--python", self.python, "skillward"])
        else:
            _run([*self._pip(), "uninstall", "--yes", "skillward"])

    def prove(self, hermes_home: Path) -> None:
        """Have Hermes's own loader load the plugin, in this profile."""
        try:
            _run([self.python, "-I", "-c", _LOAD], HERMES_HOME=str(hermes_home))
        except SkillwardError as error:
            raise SkillwardError(f"Hermes does not load the plugin. {error}") from None

    def _uv(self, hermes_root: Path) -> str | None:
        """Hermes's installer makes an environment without pip, and keeps a uv of its own."""
        path = os.pathsep.join([str(hermes_root / "bin"), *os.get_exec_path()])
        return None if self.has_pip else shutil.which("uv", path=path)

    def _pip(self) -> list[str | Path]:
        quiet = ("-I", "-m", "pip", "--disable-pip-version-check", "--no-input")
        if self.has_pip:
            return [self.python, *quiet]
        if find_spec("pip"):
            return [sys.executable, *quiet, "--python", self.python]
        raise SkillwardError(f"{self.python} has no pip, and uv is not on PATH. Install either.")


def is_managed(hermes_root: Path) -> bool:
    """Whether Hermes builds its own environment, from its plugin folders. Pip's work is lost."""
    return any(hermes_root.glob("installs/*/environments/*"))


def run_hermes(home: Path, *words: str) -> str:
    if not (program := shutil.which("hermes")):
        raise SkillwardError("`hermes` is not on PATH.")
    # Without it, a default home gives way to the profile that the user has made active.
    profile = home.name if home.parent.name == "profiles" else "default"
    return _run([program, "--profile", profile, *words], HERMES_HOME=str(home))


def _run(command: Sequence[str | Path], **environment: str) -> str:
    done = run(command, _SECONDS, env=os.environ | environment, errors_apart=True)
    if done.status is None:
        raise SkillwardError(f"{command[0]} took more than {_SECONDS // 60} minutes.")
    if done.status:
        last = "\n".join((done.errors or done.output).strip().splitlines()[-4:])
        raise SkillwardError(f"{command[0]} failed: {excerpt(last, 600)}")
    return done.output
