"""Reads the tests that a skill declares under `verification`."""

from __future__ import annotations

import re
from dataclasses import dataclass

import yaml

from skillward.services.sandbox import MAX_SECONDS
from skillward.skills.frontmatter import parse_frontmatter
from skillward.skills.skill import Skill
from skillward.text.display import did_you_mean, excerpt
from skillward.verify.stages import declares_tests

MAX_TESTS = 20
DEFAULT_SECONDS = 30.0

_KEYS = ("test_command", "expected_output_contains", "timeout_seconds")
_MISPLACED = "`test_command` must stand directly under a top-level `verification`."


@dataclass(frozen=True)
class Declared:
    line: int
    command: str = ""
    expected: tuple[str, ...] = ()
    seconds: float = DEFAULT_SECONDS
    problem: str = ""
    """Why it cannot be run as it is written."""


def declared_tests(skill: Skill) -> list[Declared]:
    """Read from YAML's nodes, which know their line and keep `True` and `{"a": 1}` as written."""
    if not declares_tests(skill.frontmatter.data):
        return []
    if (source := _source(skill)) is None:
        return [Declared(1, problem="the frontmatter is not valid YAML.")]
    items = _listed(_members(yaml.compose(source, yaml.CSafeLoader)).get("verification"))
    if not declares_tests({"verification": [dict.fromkeys(_members(item)) for item in items]}):
        line = skill.text.partition("test_command:")[0].count("\n") + 1
        return [Declared(min(line, skill.frontmatter.lines), problem=_MISPLACED)]
    if len(items) > MAX_TESTS:
        return [Declared(_line(items[0]), problem=f"there are more than {MAX_TESTS} tests.")]
    return [_read(item, source) for item in items]


def _source(skill: Skill) -> str | None:
    """YAML that is known to be within the limits, with every line where it is in the file."""
    frontmatter = skill.frontmatter
    source = "\n".join(skill.text.split("\n", frontmatter.lines)[: frontmatter.lines - 1]) + "\n"
    if not frontmatter.problem:
        return source
    own = re.search(r"(?m)^verification:.*\n(?:[ \t-].*\n|\n)*", source)
    if not own or parse_frontmatter(f"---\n{own[0]}---\n").problem:
        return None
    return "\n" * source.count("\n", 0, own.start()) + own[0]


def _read(item: yaml.Node, source: str) -> Declared:
    members = _members(item)
    line = _line(members.get("test_command", item))
    for key in members:
        # A misspelt expectation would otherwise pass whatever is printed.
        hint = did_you_mean(key, _KEYS)
        if key not in _KEYS and (hint or key.startswith(("expect", "timeout"))):
            return Declared(line, problem=f"`{excerpt(key)}` is not a key.{hint}")
    command = (_scalar(members.get("test_command")) or "").strip()
    if not command or "\0" in command:
        return Declared(line, problem="`test_command` is missing, or is not a shell command.")
    texts = [_as_written(node, source) for node in _listed(members.get("expected_output_contains"))]
    if None in texts:
        return Declared(line, problem="`expected_output_contains` is not text or a list of texts.")
    try:
        seconds = float(_as_written(members.get("timeout_seconds"), source) or DEFAULT_SECONDS)
    except ValueError:
        seconds = 0
    if not seconds > 0:
        return Declared(line, problem="`timeout_seconds` is not a number above 0.")
    expected = tuple(text.strip("\n") for text in texts if text)
    return Declared(line, command, expected, min(seconds, MAX_SECONDS))


def _listed(node: yaml.Node | None) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node] if node else []


def _members(node: yaml.Node | None) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        return {}
    yaml.constructor.SafeConstructor().flatten_mapping(node)  # merges `<<`
    return {str(key.value): value for key, value in node.value}


def _scalar(node: yaml.Node | None) -> str | None:
    """Empty where nothing is given, and None for a list or a mapping."""
    if node is None or node.tag.endswith(":null"):
        return ""
    return str(node.value) if isinstance(node, yaml.ScalarNode) else None


def _as_written(node: yaml.Node | None, source: str) -> str | None:
    if isinstance(node, yaml.CollectionNode) and node.flow_style:
        return source[node.start_mark.index : node.end_mark.index]
    return _scalar(node)


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
