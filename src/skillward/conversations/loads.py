"""Finds the skills that Hermes loaded without a tool call: by slash command, cron job or flag."""

from __future__ import annotations

import re

_INVOKED = re.compile(
    r'^\[IMPORTANT: The user (?:has invoked|launched this CLI session with) the "([^"\n]+)" skill'
    r"(?! bundle)|^Skills loaded: (.+)",
    re.MULTILINE,
)


def invoked_skills(message: str) -> list[str]:
    found = _INVOKED.findall(message) if "[IMPORTANT:" in message[:2000] else ()
    return [name for one, several in found for name in ([one] if one else several.split(", "))]
