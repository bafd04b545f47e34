"""The hooks of Claude Code, Codex and our OpenClaw plugin, whose events have one shape.

The host starts a process for every prompt and tool call, and most calls touch no skill. This
module and `stamp` tell so with little more than `os` and `json`: `typing` or `pathlib` would each
cost more than the answer.
"""

from __future__ import annotations

import json
import os
import sys
from functools import cache

from skillward.skills.hosts import CLAUDE_CODE, parents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from skillward.hosts.hooks.stamp import ChangeStamp

HOSTS = ("claude-code", "codex", "openclaw")
_REMOVERS = ("rm", "mv", "-delete", "unlink", "shred", "trash", "--remove-source-files")
_OVERWRITERS = ("cp", "sed", "tee", "truncate")
_MOST_FOLDERS = 8
_PUNCTUATION = str.maketrans(";&|()'\"", "\n\n\n    ")
_PATTERNS = str.maketrans("?[{", "***")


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
        is_before = event.get("hook_event_name") == "PreToolUse"
        may_matter = _may_destroy(command, cwd, stamp) if is_before else "/SKILL.md" in command
        return may_matter or not stamp.holds()
    return tool == "Skill"


def _may_destroy(command: str, cwd: str, stamp: ChangeStamp) -> bool:
    """Whether a command must be parsed, since it may remove what an ordinary look does not keep."""
    if "skill" in command.lower() or "skills" in cwd.split(os.sep) or _may_be_kept(f"{cwd}/x"):
        return True
    if not any(mark in command for mark in (">", *_REMOVERS, *_OVERWRITERS)):
        return False
    folders, spaced = [cwd], command.replace(">", " > ").translate(_PUNCTUATION)
    for words in map(str.split, spaced.split("\n")):
        programs = {word.rpartition("/")[2] for word in words}
        if "cd" in words or "pushd" in words:
            folder = words[-1] if words[-1] != "cd" else "~"
            folders.append(os.path.join(folders[-1], os.path.expanduser(folder)))
        if len(folders) > _MOST_FOLDERS:
            return True
        if removes := not programs.isdisjoint(_REMOVERS):
            is_open = "xargs" in programs or not {*"$`\\\0"}.isdisjoint("".join(words))
            if is_open or not all(map(os.path.isdir, folders[1:])):
                return True
        elif programs.isdisjoint(_OVERWRITERS):
            words = [words[n + 1] for n, word in enumerate(words[:-1]) if word == ">"]
        # A move destroys nothing above the place that it goes to.
        given = words[: words.index(">")] if ">" in words else words
        above = {*(given[:-1] if words[:1] == ["mv"] and "-t" not in words else words)}
        for word in {*words}:
            start = os.path.expanduser(word.translate(_PATTERNS).partition("*")[0])
            for path in (os.path.join(folder, start) for folder in folders):
                if removes and (_may_be_kept(path) or (word in above and stamp.reaches(path))):
                    return True
                if _is_listed(os.path.abspath(path)):
                    return True
    return False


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
