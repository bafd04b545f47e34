"""The user's git aliases, read afresh on each run: a new one leaves the binary as it was."""

from __future__ import annotations

import os
import re
from pathlib import Path

_ENTRY = re.compile(
    r"^[ \t]*(?:\[(?P<section>[\w.-]+)[^\]\n]*\][ \t]*)?(?:(?P<key>[\w-]+)[ \t]*=(?P<value>.*))?",
    re.MULTILINE,
)


def of_user() -> set[str]:
    """Conditional includes count too: a skill may be used in any repository."""
    config = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    waiting = [os.environ.get("GIT_CONFIG_GLOBAL", ""), "~/.gitconfig", f"{config}/git/config"]
    aliases, seen = set(), set()
    while waiting:
        path = os.path.expanduser(waiting.pop())
        if not os.path.isfile(path) or os.path.realpath(path) in seen:
            continue
        seen.add(os.path.realpath(path))
        try:
            text = Path(path).read_text("utf-8-sig", "replace")
        except OSError:
            continue
        section = ""
        for entry in _ENTRY.finditer(text):
            section, key = (entry["section"] or section).lower(), (entry["key"] or "").lower()
            if section == "alias" and key:
                aliases.add(key)
            elif section in ("include", "includeif") and key == "path":
                target = re.split(r"\s[#;]", entry["value"])[0].strip().strip('"')
                waiting.append(os.path.join(os.path.dirname(path), os.path.expanduser(target)))
    return aliases
