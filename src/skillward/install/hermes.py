"""Plans for Hermes: one environment, and the profiles that share it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from skillward import __version__
from skillward.errors import SkillwardError, UsageError
from skillward.health import Check
from skillward.install import record, source
from skillward.install.config_file import ConfigFile
from skillward.install.environment import HermesPython, is_managed, run_hermes
from skillward.install.jobs import Action, Job
from skillward.profile import Profile, section, strings
from skillward.routing import host
from skillward.text.editor import KeyEdit

NO_ENVIRONMENT = "Hermes's Python was not found. Put `hermes` on PATH, or give --hermes-python."

_PLUGIN = "skillward"
_ENABLED, _DISABLED = ("plugins", "enabled"), ("plugins", "disabled")
_PROOF = "Check that Hermes loads it"
_NEVER_DAYS = 36_500  # Hermes has no switch for this alone, and reads 0 as "at once"
_ISOLATED = (
    "With `plugins.isolation: host` there is no `hermes skillward` command, the calls of a batch "
    "are not seen in advance, and the background review's writes count as the chat's."
)
_FIRST_MODES = {
    "routing_mode": "deterministic",
    "enforcement_mode": "warn",
    "learning_mode": "shadow",
    "openviking_enabled": False,
}


class Hermes:
    """Plans the jobs of `init`, `setup` and `uninstall` for one installation."""

    def __init__(self, profile: Profile, python: str | None = None) -> None:
        self.home = profile.hermes_home or Path.home().resolve() / ".hermes"
        self.root = self.home.parent.parent if self.home.parent.name == "profiles" else self.home
        self.is_installed = bool(profile.hermes_home or python or shutil.which("hermes"))
        self._python, self._has_this_copy = python, False
        self._is_managed = not python and is_managed(self.root)

    @property
    def is_found(self) -> bool:
        return self._is_managed or bool(self.environment)

    @cached_property
    def environment(self) -> HermesPython | None:
        if not self._python:
            return HermesPython.find(self.root)
        if found := HermesPython.at(Path(os.path.abspath(os.path.expanduser(self._python)))):
            return found
        raise UsageError(f"{self._python} is not a Python that has Hermes.")

    def profiles(self) -> dict[str, Path]:
        """The home of each, by name."""
        named = (path for path in sorted(self.root.glob("profiles/[!.]*")) if path.is_dir())
        return {"default": self.root, **{path.name: path for path in named}}

    def init(self, *, keep_archiving: bool) -> Job:
        def plan() -> tuple[list[Action], list[str]]:
            file, changes = ConfigFile(self.home / "config.yaml"), []
            changes += self._enable(file)
            if not keep_archiving and (days := self.archives_after()) is not None:
                file.apply(KeyEdit("set", ("curator", "archive_after_days"), _NEVER_DAYS))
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
            changes = self._enable(file)
            for key, value in _FIRST_MODES.items():
                if key not in profile.written_settings:
                    file.apply(
                        KeyEdit("set", ("plugins", "entries", _PLUGIN, "settings", key), value)
                    )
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
                actions += source.removing(home)
                if source.is_the_users(clone := home / "plugins" / _PLUGIN):
                    found = self.environment
                    if found and found.package and found.package.is_relative_to(clone):
                        pythons.append(str(found.python))
                    notes.append(f"`hermes plugins remove skillward` deletes the clone {clone}.")
            for python in dict.fromkeys(filter(None, pythons)):
                actions += self._removal(HermesPython.at(Path(python)))
            return actions, notes

        return Job.of("hermes", plan)

    def archives_after(self) -> int | None:
        """The idle days after which Hermes's curator archives a skill; None if it never does."""
        curator = section(Profile.find(self.home).hermes_config, "curator")
        days = 30 if self._is_managed or (self.environment and self.environment.has_pm) else 90
        with suppress(TypeError, ValueError):
            days = int(curator.get("archive_after_days", days))
        return days if curator.get("enabled", True) and days < _NEVER_DAYS else None

    def _enable(self, file: ConfigFile) -> list[str]:
        """A managed Hermes must do it itself, since that is when it resolves dependencies."""
        if self._is_managed:
            return []
        changed = file.apply(KeyEdit("add", _ENABLED, _PLUGIN)) | _remove(file, _DISABLED)
        return ["enable the plugin"] * changed

    def _managed_wiring(self, home: Path, file: ConfigFile, changes: list[str]) -> list[Action]:
        profile, writing = Profile.find(home), source.placing(home)
        is_enabled = state(profile) == "enabled"

        def enable(undo: ExitStack) -> None:
            ConfigFile(file.path).save(undo)  # for the way back
            for verb in ["disable"] * is_enabled + ["enable"]:
                run_hermes(home, "plugins", verb, _PLUGIN)

        def prove(_: ExitStack) -> None:
            run_hermes(home, _PLUGIN, "--version")

        actions = [*writing, *record.saving(profile, file, changes)]
        if writing or not is_enabled:
            actions.append(Action("Have Hermes enable it, and install its dependencies", enable))
        return actions + [Action(_PROOF, prove, False)] * (not _is_isolated(profile))

    def _wiring(self, home: Path, file: ConfigFile, changes: list[str]) -> list[Action]:
        if self._is_managed:
            return self._managed_wiring(home, file, changes)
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
        if environment.has_pm:  # its next update keeps only what the plugin folders ask for
            actions += source.placing(home)
        actions += record.saving(profile, file, changes)
        proof = Action(_PROOF, lambda _: environment.prove(home), False)
        return [*actions, proof]

    def _removal(self, environment: HermesPython | None) -> list[Action]:
        if not (environment and environment.package):
            return []
        summary = f"Remove the package from {environment.python}"
        return [Action(summary, lambda _: environment.remove(self.root))]

    def _advice(self, file: ConfigFile) -> list[str]:
        notes = ["A Hermes that is running takes it up when it restarts."] * bool(file.reverses)
        if state(Profile.find(self.home), "skill-router") == "enabled":
            notes.append(
                "Skillward does skill-router's work: `hermes plugins disable skill-router`."
            )
        others = (home for home in self.profiles().values() if home != self.home)
        if any(state(Profile.find(home)) == "absent" for home in others):
            notes.append("`skillward setup --apply` wires up your other profiles.")
        return notes


def hermes_checks(profile: Profile) -> Iterator[Check]:
    if not (home := profile.hermes_home):
        yield Check("plugin", "SKIP", "There is no Hermes profile.")
        return
    if state(profile) != "enabled":
        yield Check("plugin", "WARN", "Not enabled. Run `skillward init`.")
    elif is_managed(Hermes(profile).root) and not (home / "plugins" / _PLUGIN).exists():
        detail = "Hermes now builds its own environment, which lacks it. Run `skillward init`."
        yield Check("plugin", "WARN", detail)
    else:
        yield Check("plugin", "PASS", f"Enabled in {home}.")
    if state(profile, "skill-router") == "enabled":
        yield Check("plugin", "WARN", "Two routers run. Run `hermes plugins disable skill-router`.")
    if _is_isolated(profile):
        yield Check("isolation", "WARN", _ISOLATED)
    elif not host.current:
        yield Check("hooks", "SKIP", "Only `hermes skillward doctor` can see them.")
    elif lacking := host.current.lacks():
        yield Check("hooks", "WARN", f"This Hermes lacks {', '.join(lacking)}.")
    else:
        yield Check("hooks", "PASS", "Hermes has every hook that Skillward uses.")


def _is_isolated(profile: Profile) -> bool:
    return str(section(profile.hermes_config, "plugins").get("isolation")).lower() == "host"


def state(profile: Profile, plugin: str = _PLUGIN) -> str:
    """Of a plugin: `enabled`, `disabled` or `absent`."""
    plugins = section(profile.hermes_config, "plugins")
    lists = (key for key in ("disabled", "enabled") if plugin in strings(plugins.get(key)))
    return next(lists, "absent")


def _remove(file: ConfigFile, keys: tuple[str, str]) -> bool:
    listed = section(file.data, keys[0]).get(keys[1])
    return isinstance(listed, list) and file.apply(KeyEdit("remove", keys, _PLUGIN, keep=len(keys)))
