"""Wires OpenClaw: copies our plugin into its state folder, and enables that."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from skillward.atomic import replace_file
from skillward.install import record
from skillward.install.config_file import ConfigFile
from skillward.install.hooked import HookedHost, Wiring, own_command, start_faults
from skillward.install.jobs import Action
from skillward.profile import Profile, section, strings
from skillward.skills.hosts import OPENCLAW
from skillward.text.editor import KeyEdit

_SOURCE = Path(__file__).with_name("openclaw_plugin")
_ENTRY = ("plugins", "entries", "skillward")
_PATHS = ("plugins", "load", "paths")
_ALLOWED = ("plugins", "allow")


class OpenClaw(HookedHost):
    name = program = "openclaw"

    @property
    def file(self) -> Path:
        return Path(OPENCLAW.settings_files("")[0]).absolute()

    @property
    def plugin(self) -> Path:
        """A copy, since OpenClaw refuses its whole configuration if a plugin's folder is gone."""
        return Path(OPENCLAW.home(), "skillward-plugin")

    def _read(self) -> ConfigFile:
        return ConfigFile(self.file, is_json5=True)

    def _is_wired(self, file: ConfigFile) -> bool:
        return bool(section(file.data, *_ENTRY).get("enabled"))

    def _wire(self, profile: Profile, file: ConfigFile) -> Wiring:
        command = [*own_command(), "hook", self.name]
        file.apply(KeyEdit("add", _PATHS, str(self.plugin)))
        file.apply(KeyEdit("set", (*_ENTRY, "enabled"), True))
        file.apply(KeyEdit("set", (*_ENTRY, "hooks", "allowConversationAccess"), True))
        if _command(file)[: len(command)] != command:  # the user may have added a flag
            file.apply(KeyEdit("set", (*_ENTRY, "config", "command"), None))
            file.apply(KeyEdit("set", (*_ENTRY, "config", "command"), command))
        if section(file.data, "plugins").get("allow"):
            file.apply(KeyEdit("add", _ALLOWED, "skillward"))
        actions = [] if self._is_current() else [self._put(f"Copy the plugin to {self.plugin}")]
        change = "enable the plugin, and let it read prompts"
        actions += record.saving(profile, file, [change])
        return actions, [*self._switched_off(file)] or ["Restart its gateway."] * bool(actions)

    def _unwire(self, profile: Profile, file: ConfigFile) -> Wiring:
        record.set_back(profile, file)
        file.apply(KeyEdit("set", _ENTRY, None))
        file.apply(KeyEdit("remove", _PATHS, str(self.plugin)))
        if section(file.data, "plugins").get("allow") != ["skillward"]:  # an empty list allows all
            file.apply(KeyEdit("remove", _ALLOWED, "skillward"))
        actions = record.restoring(profile, file, "take Skillward's plugin out")
        if self.plugin.is_dir():
            actions.append(self._put(f"Remove {self.plugin}", remove=True))
        return actions, []

    def _faults(self, file: ConfigFile) -> Iterator[str]:
        yield from self._switched_off(file)
        if not section(file.data, *_ENTRY, "hooks").get("allowConversationAccess"):
            yield "The plugin may not read prompts."
        if not self._is_current():
            yield f"The plugin in {self.plugin} is missing, or of another version."
        words = [*_command(file), "hook"]
        yield from start_faults(words[: words.index("hook")] or ["skillward"], self.name)

    def _switched_off(self, file: ConfigFile) -> Iterator[str]:
        plugins = section(file.data, "plugins")
        if plugins.get("enabled") is False:
            yield f"No plugin runs while `plugins.enabled` is false in {self.file}."
        if "skillward" in strings(plugins.get("deny")):
            yield f"The plugin does not run while `plugins.deny` names it in {self.file}."

    def _is_current(self) -> bool:
        return _files(self.plugin) == _files(_SOURCE)

    def _put(self, summary: str, *, remove: bool = False) -> Action:
        def perform(undo: ExitStack) -> None:
            undo.callback(_write, self.plugin, _files(self.plugin))
            _write(self.plugin, {} if remove else _files(_SOURCE))

        return Action(summary, perform)


def _command(file: ConfigFile) -> list[str]:
    return strings(section(file.data, *_ENTRY, "config").get("command"))


def _files(folder: Path) -> dict[str, bytes]:
    """Those of the plugin's files that are in this folder."""
    paths = (folder / name for name in os.listdir(_SOURCE))
    return {path.name: path.read_bytes() for path in paths if path.is_file()}


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in os.listdir(_SOURCE):
        if name in files:
            replace_file(folder / name, files[name])
        else:
            (folder / name).unlink(missing_ok=True)
    with suppress(OSError):  # only if that left it empty
        folder.rmdir()
