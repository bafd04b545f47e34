"""Plans for Hermes: one environment, and the profiles that share it."""

from __future__ import annotations

import os
import shutil
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from skillward import __version__
from skillward.errors import SkillwardError, UsageError
from skillward.install import record, source
from skillward.install.config_file import ConfigFile
from skillward.install.edits import Edit
from skillward.install.environment import Environment
from skillward.install.jobs import Action, Job
from skillward.profile import Profile, section, strings

NO_ENVIRONMENT = "Hermes's Python was not found. Put `hermes` on PATH, or give --hermes-python."

_PLUGIN = "skillward"
_ENABLED, _DISABLED = ("plugins", "enabled"), ("plugins", "disabled")
_NEVER_DAYS = 36_500  # Hermes has no switch for this alone, and reads 0 as "at once"
_FIRST_MODES = {
    "routing_mode": "deterministic",
    "enforcement_mode": "warn",
    "learning_mode": "shadow",
    "openviking_enabled": False,
}


class Hermes:
    def __init__(self, profile: Profile, python: str | None = None) -> None:
        self.home = profile.hermes_home or Path.home().resolve() / ".hermes"
        self.root = self.home.parent.parent if self.home.parent.name == "profiles" else self.home
        self.is_installed = bool(profile.hermes_home or python or shutil.which("hermes"))
        self._python, self._has_this_copy = python, False

    @cached_property
    def environment(self) -> Environment | None:
        if not self._python:
            return Environment.find(self.root)
        if found := Environment.at(Path(os.path.abspath(os.path.expanduser(self._python)))):
            return found
        raise UsageError(f"{self._python} is not a Python that has Hermes.")

    def profiles(self) -> dict[str, Path]:
        """The home of each, by name."""
        named = (path for path in sorted(self.root.glob("profiles/[!.]*")) if path.is_dir())
        return {"default": self.root, **{path.name: path for path in named}}

    def init(self, *, keep_archiving: bool) -> Job:
        def plan() -> tuple[list[Action], list[str]]:
            file, changes = ConfigFile(self.home / "config.yaml"), []
            if file.apply(Edit("add", _ENABLED, _PLUGIN)) | _remove(file, _DISABLED):
                changes.append("enable the plugin")
            if not keep_archiving and (days := self.archives_after()) is not None:
                file.apply(Edit("set", ("curator", "archive_after_days"), _NEVER_DAYS))
                changes.append(f"stop archiving skills after {days} idle days")
            return self._wiring(self.home, file, changes), self._advice(file)

        return Job.of("hermes", plan)

    def setup(self, name: str) -> Job:
        """As skill-router's `setup`: a profile that has the plugin disabled is left alone."""

        def plan() -> tuple[list[Action], list[str]]:
            if not (home := self.profiles().get(name)):
                raise SkillwardError("There is no such profile. `skillward profiles` lists them.")
            file, profile = ConfigFile(home / "config.yaml"), Profile.find(home)
            if state(profile) == "disabled":
                return [], ["The plugin is disabled here, and stays so."]
            changes = ["enable the plugin"] * file.apply(Edit("add", _ENABLED, _PLUGIN))
            for key, value in _FIRST_MODES.items():
                if key not in profile.written_settings:
                    file.apply(Edit("set", ("plugins", "entries", _PLUGIN, "settings", key), value))
                    changes.append(f"set {key} to {str(value).lower()}")
            return self._wiring(home, file, changes), []

        return Job.of(name, plan)

    def uninstall(self) -> Job:
        """From every profile, since they share the package."""

        def plan() -> tuple[list[Action], list[str]]:
            actions, notes, pythons = [], [], []
            for home in self.profiles().values():
                file, profile = ConfigFile(home / "config.yaml"), Profile.find(home)
                pythons.append(record.recorded(profile, file.path).python)
                record.set_back(profile, file)
                _remove(file, _ENABLED)
                actions += record.restoring(
                    profile, file, "take the plugin out, and set back the rest"
                )
                if (clone := home / "plugins" / _PLUGIN).exists():
                    found = self.environment
                    if found and found.package and found.package.is_relative_to(clone):
                        pythons.append(str(found.python))
                    notes.append(f"`hermes plugins remove skillward` deletes the clone {clone}.")
            for python in dict.fromkeys(filter(None, pythons)):
                actions += self._removal(Environment.at(Path(python)))
            return actions, notes

        return Job.of("hermes", plan)

    def archives_after(self) -> int | None:
        """The idle days after which Hermes's curator archives a skill; None if it never does."""
        curator, days = section(Profile.find(self.home).hermes_config, "curator"), 90
        with suppress(TypeError, ValueError):
            days = int(curator.get("archive_after_days", days))
        return days if curator.get("enabled", True) and days < _NEVER_DAYS else None

    def _wiring(self, home: Path, file: ConfigFile, changes: list[str]) -> list[Action]:
        if not (environment := self.environment):
            raise SkillwardError(NO_ENVIRONMENT)
        profile = Profile.find(home)

        def install(undo: ExitStack) -> None:
            if self._has_this_copy:
                return
            environment.install(self.root, profile.cache)
            self._has_this_copy = True
            if not environment.package:
                undo.callback(setattr, self, "_has_this_copy", False)
                undo.callback(environment.remove, self.root)
                record.note_package(profile, file.path, environment.python, undo)

        actions = []
        if not (environment.package and source.is_this_copy(environment.package)):
            copy = f"skillward{source.extras()} {__version__}"
            actions.append(Action(f"Install this copy of {copy} for {environment.python}", install))
        actions += record.saving(profile, file, changes)
        proof = Action("Check that Hermes loads it", lambda _: environment.prove(home), False)
        return [*actions, proof]

    def _removal(self, environment: Environment | None) -> list[Action]:
        if not (environment and environment.package):
            return []
        summary = f"Remove the package from {environment.python}"
        return [Action(summary, lambda _: environment.remove(self.root))]

    def _advice(self, file: ConfigFile) -> list[str]:
        notes = ["A Hermes that is running takes it up when it restarts."] * bool(file.reverses)
        if "skill-router" in strings(section(file.data, "plugins").get("enabled")):
            notes.append(
                "Skillward does skill-router's work: `hermes plugins disable skill-router`."
            )
        others = (home for home in self.profiles().values() if home != self.home)
        if any(state(Profile.find(home)) == "absent" for home in others):
            notes.append("`skillward setup --apply` wires up your other profiles.")
        return notes


def state(profile: Profile) -> str:
    """Of the plugin: `enabled`, `disabled` or `absent`."""
    plugins = section(profile.hermes_config, "plugins")
    lists = (key for key in ("disabled", "enabled") if _PLUGIN in strings(plugins.get(key)))
    return next(lists, "absent")


def _remove(file: ConfigFile, keys: tuple[str, str]) -> bool:
    listed = section(file.data, keys[0]).get(keys[1])
    return isinstance(listed, list) and file.apply(Edit("remove", keys, _PLUGIN, keep=len(keys)))
