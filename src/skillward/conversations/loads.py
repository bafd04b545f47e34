"""Finds the skills that a message loads, in any host."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from skillward.conversations.messages import ToolCall, leading_object, text_of

# By slash command, cron job or flag in Hermes; by `/name` in Claude Code; by `$name` in Codex.
_HERMES = re.compile(
    r'^\[IMPORTANT: The user (?:has invoked|launched this CLI session with) the "([^"\n]+)" skill'
    r"(?! bundle)|^Skills loaded: (.+)",
    re.MULTILINE,
)
_TYPED = re.compile(
    r"(?:<command-message>[^<]*</command-message>\s*)?<command-name>/?([^<\s]+)<"
    r"|<skill>\s*<name>([^<]+)</name>(?:\s*<path>([^<]+)/SKILL\.md<)?"
)
_PRINTED = re.compile(r"(?:^|[;&] *)(?:cat|sed -n|head|nl)\b[^;&|>]*?([^\s;&|>'\"]+)/SKILL\.md")
_CODEX_SHELLS = ("exec_command", "shell", "shell_command")
_LOADING_TOOLS = frozenset({"skill_view", "Skill", "Read", "read", *_CODEX_SHELLS})


def invoked_skills(message: str) -> list[str]:
    """The skills, by name or folder, that a host put into this message of the user's."""
    if typed := _TYPED.match(message):
        return [typed[1] or typed[3] or typed[2]]
    found = _HERMES.findall(message) if "[IMPORTANT:" in message[:2000] else ()
    return [name for one, several in found for name in ([one] if one else several.split(", "))]


def requested_skills(call: ToolCall) -> list[str]:
    """The skills, by name or folder, that a call asks for.

    Where a host has a tool for that, a skill of its own that is read as a file is being edited.
    """
    if call.name not in _LOADING_TOOLS:
        return []
    path = call.path
    if call.name == "skill_view":
        asked = [call.text("name")] if path in ("", "SKILL.md") else []
    elif call.name == "Skill":
        asked = [call.text("skill").removeprefix("/")]
    elif call.name in ("Read", "read") and path.endswith("/SKILL.md"):
        asked = [] if ".claude/" in path else [path.removesuffix("/SKILL.md")]
    else:
        asked = _PRINTED.findall(call.command[:2000]) if call.name in _CODEX_SHELLS else []
    return [name for name in asked if name]


def held_skills(history: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Those in Hermes's messages. A result that compression has shortened no longer counts."""
    for message in history:
        text = text_of(message.get("content"))
        if message.get("role") == "user":
            yield from invoked_skills(text)
        elif message.get("role") == "tool" and (name := viewed_skill(text)):
            yield name


def viewed_skill(result: str) -> str | None:
    """The skill whose instructions are in this result of a tool."""
    data = result.startswith('{"success": true, "name":') and leading_object(result)[0]
    return str(data["name"]) if data and "content" in data and "file" not in data else None
