"""Reads from Hermes's messages what the user asked, and which skills the conversation holds."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from skillward.conversations.loads import invoked_skills

_PREAMBLE = re.compile(
    r"\[(?:IMPORTANT: You are running as a scheduled cron job|System note:|Note:).*?\]\n\n",
    re.DOTALL,
)
_FROM_HERMES = ("[IMPORTANT:", "[System note:", "[ASYNC DELEGATION")


def text_of(content: object) -> str:
    """A message with images is a list of parts."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    return "\n".join(
        text_of(part.get("text") if isinstance(part, dict) else part) for part in content
    )


def request_in(message: str) -> str:
    """Nothing where Hermes wrote the message: a notice, or the text of a skill that was invoked."""
    while preamble := _PREAMBLE.match(message):
        message = message[preamble.end() :]
    return "" if message.startswith(_FROM_HERMES) else message.strip()


def held_skills(history: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """A result that compression has shortened no longer counts."""
    for message in history:
        text = text_of(message.get("content"))
        if message.get("role") == "user":
            yield from invoked_skills(text)
        elif message.get("role") == "tool" and (name := viewed_skill(text)):
            yield name


def viewed_skill(result: str) -> str | None:
    """The skill whose instructions are in this result of a tool."""
    if result.startswith('{"success": true, "name":'):
        with suppress(ValueError):
            data = json.JSONDecoder().raw_decode(result)[0]
            if "content" in data and "file" not in data:
                return str(data["name"])
    return None
