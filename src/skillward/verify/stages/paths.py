"""How a command names the skill's own files."""

from __future__ import annotations

import posixpath
import re
from pathlib import Path

from skillward.services.sandbox import SKILL_DIR
from skillward.skills.shell import SimpleCommand

_VARIABLE = re.compile(r"^\$\{?(?:HERMES_|CLAUDE_)?SKILL_DIR\}?/")
_FILE = re.compile(r"[\w/][\w./-]*\.[A-Za-z]\w{0,4}|scripts/[\w/-]+")
_STAND_IN = r"\$\{(?:HERMES|CLAUDE)_SKILL_DIR\}|(?:\{baseDir\}|SKILL_DIR|<[\w-]*skill[\w-]*>)(?=/)"
_ABOVE = r"""(?:(?:"\$\{?\w+\}?"|\$\{[^}\s]{1,60}\}|[\w~$./@-]){0,200}?/)?"""


def in_the_copy(command: str, folder: Path) -> str:
    """Most skills name their folder as it is installed, where the sandbox cannot see it."""
    installed = rf"{_ABOVE}skills/(?:[\w.-]+/){{0,3}}{re.escape(folder.name)}"
    own = rf"{re.escape(str(folder))}|{installed}|{_STAND_IN}"
    return re.sub(rf"""(?<![^\s"'=(;&|<>])(?:{own})(?![\w.-])""", SKILL_DIR, command)


def named_files(command: SimpleCommand, folder: Path) -> list[str]:
    """The words of a command that read as files, as paths from the skill's folder."""
    words = (in_the_copy(word, folder) for word in (command.program, *command.words))
    paths = (posixpath.normpath(_VARIABLE.sub("", word)) for word in words)
    return list(filter(_FILE.fullmatch, paths))
