"""Reads the tests that a skill declares under `verification`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from skillward.services.sandbox.interface import MAX_SECONDS
from skillward.skills.shell import SimpleCommand, parse_shell
from skillward.skills.skill import Skill
from skillward.text import did_you_mean, excerpt
from skillward.verify.stages import declares_tests

MAX_TESTS = 20
DEFAULT_SECONDS = 30.0

_KEYS = ("test_command", "expected_output_contains", "timeout_seconds")
_SKILL_DIR = re.compile(r"^\$\{?(?:HERMES_|CLAUDE_)?SKILL_DIR\}?/")


@dataclass(frozen=True)
class Declared:
    line: int
    command: str = ""
    expected: tuple[str, ...] = ()
    seconds: float = DEFAULT_SECONDS
    problem: str = ""
    """Why it cannot be run as it is written."""


def declared_tests(skill: Skill) -> list[Declared]:
    if not declares_tests(skill.frontmatter.data):
        return []
    written = skill.frontmatter.data["verification"]
    items = written if isinstance(written, list) else [written]
    first = skill.frontmatter.fields["verification"].line
    if len(items) > MAX_TESTS:
        return [Declared(first, problem=f"there are more than {MAX_TESTS} tests")]
    rest = skill.text.split("\n", skill.frontmatter.lines)[first - 1 : -1]
    lines = [number for number, text in enumerate(rest, first) if "test_command" in text]
    if len(lines) != len(items):
        lines = [first] * len(items)
    return [_read(item, line) for item, line in zip(items, lines, strict=True)]


def named_files(command: SimpleCommand) -> Iterator[str]:
    """The words of a command that read as files, as paths from the skill's folder."""
    for word in (command.program, *command.words):
        path = posixpath.normpath(_SKILL_DIR.sub("", word))
        if re.fullmatch(r"[\w/][\w./-]*\.[A-Za-z]\w{0,4}|scripts/[\w/-]+", path):
            yield path


def missing_script(skill: Skill, test: Declared) -> str | None:
    """The script that a test starts with, if the skill lacks it. Later ones it may make itself."""
    paths = (path for c in parse_shell(test.command).commands[:1] for path in named_files(c))
    script = next(paths, "")
    return script if script.startswith("scripts/") and not skill.has(script) else None


def _read(item: Any, line: int) -> Declared:
    if not isinstance(item, Mapping):
        return Declared(line, problem="an item of the list has no `test_command`")
    for key in map(str, item):
        # A misspelt expectation would otherwise pass whatever is printed.
        hint = did_you_mean(key, _KEYS) if key not in _KEYS else ""
        if hint or (key not in _KEYS and key.startswith("expect")):
            return Declared(line, problem=f"`{excerpt(key)}` is not a key.{hint}".rstrip("."))
    command, wanted = _text(item.get("test_command")), item.get("expected_output_contains")
    if not command or not command.strip() or "\0" in command:
        return Declared(line, problem="`test_command` is not a shell command")
    listed = [] if wanted is None else wanted if isinstance(wanted, list) else [wanted]
    expected = [text.strip("\n") for text in map(_text, listed) if text is not None]
    if len(expected) < len(listed):
        return Declared(line, problem="`expected_output_contains` is not text or a list of texts")
    try:
        seconds = float(str(item.get("timeout_seconds") or DEFAULT_SECONDS))
    except ValueError:
        seconds = 0
    if not seconds > 0:
        return Declared(line, problem="`timeout_seconds` is not a number above 0")
    return Declared(line, command.strip(), tuple(expected), min(seconds, MAX_SECONDS))


def _text(value: object) -> str | None:
    """YAML reads a bare `true`, which is also a command, as a boolean."""
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else None
