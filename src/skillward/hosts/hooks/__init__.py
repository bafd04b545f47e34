"""The hooks of Claude Code, and of Codex, whose events have the same shape.

The host starts a process for every prompt and tool call, and most calls touch no skill. This
module, `folders` and `quiet` tell so with `os` and `json` alone: `typing` or `pathlib` would each
cost more than the answer.
"""

from __future__ import annotations

import json
import os
import sys

from skillward.hosts.hooks.folders import in_a_skill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

HOSTS = ("claude-code", "codex", "openclaw")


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
        event = json.loads(sys.stdin.buffer.read().decode("utf-8", "replace").lstrip("\ufeff"))
        if not isinstance(event, dict):
            raise ValueError("it is not an object")
    except (ValueError, RecursionError) as error:
        print(f"skillward hook: standard input must be one JSON event: {error}", file=sys.stderr)
        return 1
    if _matters(host, skills, event):
        from skillward.hosts.hooks.answers import answer

        if reply := answer(host, skills, event):
            print(json.dumps(reply))
    return 0


def _matters(host: str, skills: Sequence[str], event: dict[str, Any]) -> bool:
    tool, given = event.get("tool_name"), event.get("tool_input")
    if not isinstance(given, dict):
        return tool is None
    cwd = str(event.get("cwd") or "")
    if tool in ("Write", "Edit", "MultiEdit"):
        return in_a_skill(os.path.join(cwd, str(given.get("file_path"))))
    if tool == "apply_patch":
        heads = (line.strip() for line in str(given.get("command")).split("\n"))
        paths = (line.partition(": ")[2] for line in heads if line.startswith("*** "))
        return any(in_a_skill(os.path.join(cwd, path)) for path in paths if path)
    if tool == "Bash":
        from skillward.hosts.hooks.quiet import Stillness

        return "skillward" in str(given.get("command")) or not Stillness(host, skills, cwd).holds()
    return tool == "Skill"
