"""The hooks of Claude Code, Codex and our OpenClaw plugin, whose events have one shape.

The host starts a process for every prompt and tool call, and most calls touch no skill. This
module and `stamp` tell so with little more than `os` and `json`: `typing` or `pathlib` would each
cost more than the answer.
"""

from __future__ import annotations

import json
import os
import re
import sys
from functools import cache

from skillward.skills.hosts import CLAUDE_CODE, parents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from skillward.hosts.hooks.stamp import ChangeStamp

HOSTS = ("claude-code", "codex", "openclaw")
MAY_DESTROY = (
    r"\b(?:rm|rmtree|rmSync|remove|unlink|shred|truncate|trash|clean|mv|move|rename|cp|install"
    r"|rsync|ln|sed|perl|tee|dd|write_text|write_bytes)\b"
    r"""|-delete|["']wb?["']|>(?!&| ?/dev/null)"""
)
"""A command that has none of these is not parsed: `writes.destruction` would find nothing."""


def main(words: Sequence[str]) -> int:
    """`skillward hook WORDS`. A wrong call exits 1, since 2 would discard the user's prompt."""
    hosts, skills, rest = [], [], iter(words)
    for word in rest:
        if word.partition("=")[0] == "--skills":
            skills.append(word.partition("=")[2] or next(rest, ""))
        elif word != "--json":
            hosts.append(word)
    if len(hosts) != 1 or hosts[0] not in HOSTS or not all(skills):
        print(f"usage: skillward hook {{{','.join(HOSTS)}}} [--skills DIR]", file=sys.stderr)
        return 1
    return respond(hosts[0], skills)


def respond(host: str, skills: Sequence[str]) -> int:
    """Answer the event on standard input."""
    try:
        event = json.loads(sys.stdin.buffer.read().decode(errors="replace").removeprefix("\ufeff"))
        if not isinstance(event, dict):
            raise ValueError("it is not an object")
    except (ValueError, RecursionError) as error:
        print(f"skillward hook: standard input must be one JSON event: {error}", file=sys.stderr)
        return 1
    places.cache_clear()
    if _matters(host, skills, event):
        from skillward.hosts.hooks.event import HookEvent

        if reply := HookEvent(host, skills, event).answer():
            print(json.dumps(reply))
    return 0


def project_of(event: dict[str, Any]) -> str:
    """The folder that decides which skills the host has. OpenClaw's tools may run in another."""
    return os.path.abspath(str(event.get("workspace") or event.get("cwd") or ""))


def may_run_us(command: str) -> bool:
    return "skillward" in command or "curator-evolver" in command


def _matters(host: str, skills: Sequence[str], event: dict[str, Any]) -> bool:
    tool, given = event.get("tool_name"), event.get("tool_input")
    if not isinstance(given, dict):
        return tool is None and "hook_event_name" in event
    cwd, command = str(event.get("cwd") or ""), str(given.get("command"))
    if tool in ("Write", "Edit", "MultiEdit"):
        path = os.path.join(cwd, str(given.get("file_path")))
        return _may_be_kept(path) or (path.endswith(".md") and _is_memory_moved(project_of(event)))
    if tool == "apply_patch":
        heads = (line.strip() for line in command.split("\n"))
        paths = (line.partition(": ")[2] for line in heads if line.startswith("*** "))
        return any(_may_be_kept(os.path.join(cwd, path)) for path in paths if path)
    if tool == "Bash":
        from skillward.hosts.hooks.stamp import ChangeStamp

        stamp = ChangeStamp(host, skills, project_of(event))
        if not stamp.holds():
            return True
        if event.get("hook_event_name") == "PreToolUse":
            return may_run_us(command) or _may_destroy(command, cwd, stamp)
        return "/SKILL.md" in command
    return tool == "Skill"


def _may_destroy(command: str, cwd: str, stamp: ChangeStamp) -> bool:
    """Whether a command would remove or overwrite what history keeps, or a folder above it."""
    if not re.search(MAY_DESTROY, command):
        return False
    from skillward.writes.destruction import destroyed_paths

    paths = destroyed_paths(command, os.path.abspath(cwd), is_safe=lambda _: False)
    return any(stamp.reaches(path) or _may_be_kept(path) for path in paths)


def _is_listed(path: str) -> bool:
    """Whether it is in a folder of skills, or behind a skill's link, as of the last look."""
    return f"{path}{os.sep}".startswith(places())


@cache
def places() -> tuple[str, ...]:
    """`stamp` lists them, each with a slash at its end."""
    try:
        with open(places_file(), "rb") as file:
            return tuple(filter(None, os.fsdecode(file.read()).split("\0")))
    except OSError:
        return ()


def places_file() -> str:
    """In `cache.machine_folder`, which would cost each call an import."""
    folder = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(folder, "skillward", "places")


def _may_be_kept(path: str) -> bool:
    """Whether a file is a SKILL.md, below one, listed or in Claude Code's memory."""
    try:
        spellings = {os.path.abspath(path), os.path.realpath(path)}
    except (OSError, ValueError):
        return False
    return any(
        os.path.basename(spelling) in ("SKILL.md", "CLAUDE.md")
        or "agent-memory" in spelling
        or _is_listed(spelling)
        or spelling.split(os.sep)[-4:-1:2] == ["projects", "memory"]
        or any(os.path.lexists(os.path.join(folder, "SKILL.md")) for folder in parents(spelling))
        for spelling in spellings
    )


def _is_memory_moved(project: str) -> bool:
    for path in filter(os.path.isfile, CLAUDE_CODE.settings_files(project)):
        if os.access(path, os.R_OK):
            with open(path, "rb") as file:
                if CLAUDE_CODE.moves_memory.encode() in file.read():
                    return True
    return False
