"""Wires Claude Code and Codex, whose hooks are set up in the same shape."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from skillward.install import record
from skillward.install.config_file import ConfigFile
from skillward.install.hooked import HookedHost, Wiring, own_command, start_faults
from skillward.install.openclaw import OpenClaw
from skillward.profile import Profile, section
from skillward.skills.hosts import HOSTS
from skillward.text.display import excerpt
from skillward.text.editor import KeyEdit

Group = dict[str, Any]

# One word of a command, with nothing in it that makes the shell run something else.
_WORD = r"""(?:[^\s'"\\;&|<>()`#]|\\.|'[^']*'|"[^"`(]*")"""
_PROGRAM = rf"""{_WORD}*?skillward|'[^']*skillward'|"[^"`(]*skillward"|{_WORD}+ -P -m skillward"""
_HOOK = rf"hook (?:{'|'.join(HOSTS)})\b"
_PROBE = "--version >/dev/null"
_IS_OURS = re.compile(rf"({_PROGRAM}) (?:{_HOOK}(?: +{_WORD}+)*|{_PROBE}) *")
_RUNS_OURS = re.compile(rf"""skillward['"]? {_HOOK}""")


class CommandHooks(HookedHost):
    """A host with a `hooks` object in a JSON file."""

    file_name: ClassVar[str]
    events: ClassVar[Mapping[str, str]]
    """Each with the tools that it is for."""
    advice: ClassVar[str]

    @property
    def file(self) -> Path:
        return Path(HOSTS[self.name].home(), self.file_name)

    def groups(self, program: str) -> Iterator[tuple[str, Group]]:
        """Our hooks, by event. `program` is the shell's words for Skillward."""
        hook = {"type": "command", "command": f"{program} hook {self.name}"}
        for event, tools in self.events.items():
            yield event, ({"matcher": tools} if tools else {}) | {"hooks": [hook]}

    def _is_wired(self, file: ConfigFile) -> bool:
        return any(_RUNS_OURS.search(command) for command in _commands(file))

    def _wire(self, profile: Profile, file: ConfigFile) -> Wiring:
        program = shlex.join(own_command())
        _repoint(file, program)
        for event, group in self.groups(program):
            # The user may have given ours a flag, or made it part of a command of their own.
            words = group["hooks"][0]["command"].removeprefix(program)
            if not any(re.search(f"skillward['\"]?{words}", c) for c in _commands(file, event)):
                file.apply(KeyEdit("add", ("hooks", event), group))
        change = f"run `{program} hook {self.name}` on {', '.join(self.events)}"
        notes = [*self._switched_off(file)] or [self.advice] * bool(file.reverses)
        return record.saving(profile, file, [change]), notes

    def _unwire(self, profile: Profile, file: ConfigFile) -> Wiring:
        record.set_back(profile, file)
        _repoint(file, None)
        notes = [
            f"Your own hook `{excerpt(command, 200)}` also runs Skillward. It was left as it is."
            for command in dict.fromkeys(filter(_RUNS_OURS.search, _commands(file)))
        ]
        return record.restoring(profile, file, "take Skillward's hooks out"), notes

    def _faults(self, file: ConfigFile) -> Iterator[str]:
        yield from self._switched_off(file)
        lacking = (e for e in self.events if not any(map(_RUNS_OURS.search, _commands(file, e))))
        if named := ", ".join(lacking):
            yield f"There is no hook on {named}."
        for program in {found[1] for found in map(_IS_OURS.fullmatch, _commands(file)) if found}:
            yield from start_faults(_split(program), self.name)

    def _switched_off(self, file: ConfigFile) -> Iterator[str]:
        if file.data.get("disableAllHooks"):
            yield f"No hook runs until you take `disableAllHooks` out of {self.file}."


class Codex(CommandHooks):
    name, program, file_name = "codex", "codex", "hooks.json"
    events: ClassVar = {
        "UserPromptSubmit": "",
        "PreToolUse": "apply_patch|Bash",
        "PostToolUse": "apply_patch|Bash",
        "Stop": "",
    }
    advice = "Codex skips new hooks until you trust them, in `/hooks`."


class ClaudeCode(CommandHooks):
    """Its hooks come from `init` or from our plugin, which stands back when it sees the former."""

    name, program, file_name = "claude-code", "claude", "settings.json"
    events: ClassVar = {
        "UserPromptSubmit": "",
        "PreToolUse": "Write|Edit|MultiEdit|Bash",
        "PostToolUse": "Write|Edit|MultiEdit|Bash|Skill",
        "PostToolUseFailure": "Write|Edit|MultiEdit|Bash",
        "Stop": "",
    }
    advice = "New sessions have the hooks. `/hooks` lists them."

    def groups(self, program: str) -> Iterator[tuple[str, Group]]:
        """A last group stops writes to skills while Skillward cannot start.

        `onFailure` on the gate itself would stop every tool once the program is gone.
        """
        yield from super().groups(program)
        probe = {"type": "command", "command": f"{program} {_PROBE}", "onFailure": "block"}
        hooks = [probe | {"if": f"{tool}(//**/.claude/skills/**)"} for tool in ("Write", "Edit")]
        yield "PreToolUse", {"matcher": "Write|Edit", "hooks": hooks}

    def _is_wired(self, file: ConfigFile) -> bool:
        return bool(_plugins(file)) or super()._is_wired(file)

    def _wire(self, profile: Profile, file: ConfigFile) -> Wiring:
        if not self._only_plugin(file):
            return super()._wire(profile, file)
        file.apply(KeyEdit("set", ("env", "SKILLWARD_COMMAND"), shlex.join(own_command())))
        notes = [*self._switched_off(file)] or ["The plugin has the hooks, so none is added."]
        return record.saving(profile, file, ["tell the plugin where Skillward is"]), notes

    def _unwire(self, profile: Profile, file: ConfigFile) -> Wiring:
        plugins = _plugins(file)
        for plugin in plugins:
            file.apply(KeyEdit("set", ("enabledPlugins", plugin), False))
        actions, notes = super()._unwire(profile, file)
        return actions, [*notes, *(f"`/plugin uninstall {p}` deletes the plugin." for p in plugins)]

    def _faults(self, file: ConfigFile) -> Iterator[str]:
        if not self._only_plugin(file):
            yield from super()._faults(file)
            return
        yield from self._switched_off(file)
        named = _split(str(section(file.data, "env").get("SKILLWARD_COMMAND", "")))
        places = (named, ["skillward"], [os.path.expanduser("~/.local/bin/skillward")])
        found = next((words for words in places if words and shutil.which(words[0])), None)
        yield from start_faults(found or ["skillward"], self.name)

    def _only_plugin(self, file: ConfigFile) -> bool:
        return bool(_plugins(file)) and not super()._is_wired(file)


HOOKED_HOSTS: Sequence[HookedHost] = (ClaudeCode(), Codex(), OpenClaw())


def _plugins(file: ConfigFile) -> list[str]:
    enabled = section(file.data, "enabledPlugins")
    return [name for name in enabled if enabled[name] and name.startswith("skillward@")]


def _groups(file: ConfigFile, only: str = "") -> Iterator[tuple[str, Group]]:
    for event, groups in list(section(file.data, "hooks").items()):
        if only in ("", event) and isinstance(groups, list):
            yield from ((event, g) for g in groups if isinstance(section(g).get("hooks"), list))


def _commands(file: ConfigFile, event: str = "") -> list[str]:
    return [_command(hook) for _, group in _groups(file, event) for hook in group["hooks"]]


def _command(hook: object) -> str:
    return str(section(hook).get("command"))


def _repoint(file: ConfigFile, program: str | None) -> None:
    """Puts `program` into each command that runs nothing but Skillward. None drops those."""

    def renewed(hook: Any) -> Iterator[Any]:
        if not (ours := _IS_OURS.fullmatch(_command(hook))):
            yield hook
        elif program:
            yield {**hook, "command": program + ours[0].removeprefix(ours[1])}

    for event, group in list(_groups(file)):
        if (hooks := [new for old in group["hooks"] for new in renewed(old)]) != group["hooks"]:
            if hooks:
                file.apply(KeyEdit("add", ("hooks", event), {**group, "hooks": hooks}))
            file.apply(KeyEdit("remove", ("hooks", event), group))


def _split(program: str) -> list[str]:
    with suppress(ValueError):
        return [os.path.expanduser(os.path.expandvars(word)) for word in shlex.split(program)]
    return []
