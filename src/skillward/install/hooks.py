"""Plans for Claude Code and Codex, whose hooks are set up in the same shape."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillward.install import record
from skillward.install.config_file import ConfigFile
from skillward.install.edits import Edit
from skillward.install.jobs import Action, Job
from skillward.profile import Profile, section

_OURS = re.compile(r"""(?:^|[\s/'"])skillward['"]? hook (?:claude-code|codex)\b""")


@dataclass(frozen=True)
class HookedHost:
    name: str
    program: str
    variable: str
    """Names its folder, where that is not the usual one."""
    file_name: str
    events: Mapping[str, str]
    """Each with the tools that it is for."""
    advice: str

    @property
    def file(self) -> Path:
        folder = os.environ.get(self.variable) or f"~/.{self.program}"
        return Path(folder).expanduser().absolute() / self.file_name

    @property
    def is_installed(self) -> bool:
        return self.file.parent.is_dir() or bool(shutil.which(self.program))

    @property
    def is_wired(self) -> bool:
        with suppress(OSError):
            return bool(_OURS.search(self.file.read_text("utf-8", "replace")))
        return False

    def init(self, profile: Profile) -> Job:
        def plan() -> tuple[list[Action], list[str]]:
            file, command = ConfigFile(self.file), shlex.join([*_program(), "hook", self.name])
            for event, tools in self.events.items():
                # The user may have given ours a time limit or a flag.
                if not any(ours.startswith(command) for _, ours in _ours(file, event)):
                    _take_out(file, event)
                    group: dict[str, object] = {"matcher": tools} if tools else {}
                    group["hooks"] = [{"type": "command", "command": command}]
                    file.apply(Edit("add", ("hooks", event), group))
            change = f"run `{command}` on {', '.join(self.events)}"
            notes = [self.advice] * bool(file.reverses)
            if file.data.get("disableAllHooks"):
                notes = [f"No hook runs until you take `disableAllHooks` out of {self.file}."]
            return record.saving(profile, file, [change]), notes

        return Job.of(self.name, plan)

    def uninstall(self, profile: Profile) -> Job:
        def plan() -> tuple[list[Action], list[str]]:
            file = ConfigFile(self.file)
            record.set_back(profile, file)
            for event in list(section(file.data, "hooks")):
                _take_out(file, event)
            return record.restoring(profile, file, "take Skillward's hooks out"), []

        return Job.of(self.name, plan)


HOOKED_HOSTS = (
    HookedHost(
        "claude-code",
        "claude",
        "CLAUDE_CONFIG_DIR",
        "settings.json",
        {
            "UserPromptSubmit": "",
            "PreToolUse": "Write|Edit|MultiEdit|Bash",
            "PostToolUse": "Write|Edit|MultiEdit|Bash|Skill",
            "PostToolUseFailure": "Write|Edit|MultiEdit|Bash",
            "Stop": "",
        },
        "New sessions have the hooks. `/hooks` lists them.",
    ),
    HookedHost(
        "codex",
        "codex",
        "CODEX_HOME",
        "hooks.json",
        {
            "UserPromptSubmit": "",
            "PreToolUse": "apply_patch|Bash",
            "PostToolUse": "apply_patch|Bash",
            "Stop": "",
        },
        "Codex skips new hooks until you trust them, in `/hooks`.",
    ),
)


def _program() -> list[str]:
    """By its full path, since a host that starts from the desktop has another PATH."""
    script = Path(sysconfig.get_path("scripts"), "skillward")
    # Without -P, a `json.py` in the user's project would be imported.
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "skillward"]


def _ours(file: ConfigFile, event: str) -> Iterator[tuple[Any, str]]:
    """Each of our commands on this event, with the group that holds it."""
    for group in _items(section(file.data, "hooks").get(event)):
        for hook in _items(section(group).get("hooks")):
            if _is_ours(hook):
                yield group, hook["command"]


def _take_out(file: ConfigFile, event: str) -> None:
    for group, _ in list(_ours(file, event)):
        if others := [hook for hook in group["hooks"] if not _is_ours(hook)]:
            file.apply(Edit("add", ("hooks", event), {**group, "hooks": others}))
        file.apply(Edit("remove", ("hooks", event), group))


def _is_ours(hook: object) -> bool:
    return bool(_OURS.search(str(section(hook).get("command"))))


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
