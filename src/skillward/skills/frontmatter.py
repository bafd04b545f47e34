"""Reads the YAML at the top of a SKILL.md, and as much as can be saved when it is broken."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

import yaml

MAX_BYTES = 64 * 1024
MAX_DEPTH = 20
MAX_VALUES = 50_000  # counted with every alias expanded

_OPENING = re.compile(r"---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$", re.MULTILINE)
_TOP_LEVEL_KEY = re.compile(r"^([\w-]+):.*(?:\n[ \t-].*)*", re.MULTILINE)
_ALIAS_OR_INDENT = re.compile(r"[*\x85\u2028\u2029]|^[ ?:-]{6}", re.MULTILINE)


@dataclass(frozen=True)
class Problem:
    """Why the frontmatter could not be read as it stands."""

    kind: Literal["missing", "unclosed", "limit", "syntax", "not-a-mapping"]
    line: int
    detail: str = ""


@dataclass(frozen=True)
class Field:
    """Where a top-level key stands, and what YAML makes of its value."""

    line: int
    type: str
    """The YAML 1.1 type, as a host sees it: `str`, `int`, `bool`, `null`, `seq`, `map`…"""
    text: str
    """A scalar as it was written, so that `off` and `2024` stay text."""
    comment: str = ""
    """What YAML drops after an unquoted value, from the space before its `#`."""
    repeated: bool = False
    """Whether the same key stands further up too."""


@dataclass(frozen=True)
class Frontmatter:
    data: Mapping[str, Any] = field(default_factory=dict)
    """Every scalar is text, except `true`, `false` and null, so the whole is valid JSON."""
    fields: Mapping[str, Field] = field(default_factory=dict)
    lines: int = 0
    """How many lines it takes, both fences included."""
    problem: Problem | None = None

    def text(self, key: str) -> str:
        """A top-level scalar as its author meant it, or nothing."""
        found = self.fields.get(key)
        if found is None or found.type == "null":
            return ""
        return found.text.strip()


class _Loader(yaml.CSafeLoader):
    """Keeps scalars as text: a skill called `off` or a version `1.10` means what it says."""


def _boolean(_: _Loader, node: yaml.ScalarNode) -> bool | str:
    text = str(node.value)
    return {"true": True, "false": False}.get(text.lower(), text)


def _text(loader: _Loader, node: yaml.ScalarNode) -> str:
    return str(loader.construct_scalar(node))


for _tag in ("int", "float", "timestamp", "binary", "value", "set"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _text)
_Loader.add_constructor("tag:yaml.org,2002:bool", _boolean)


class _UnreadableError(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def parse_frontmatter(text: str) -> Frontmatter:
    """`text` is a whole SKILL.md, with LF line ends and no byte order mark."""
    opening = _OPENING.match(text)
    if not opening:
        return Frontmatter(problem=Problem("missing", 1))
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        return Frontmatter(problem=Problem("unclosed", 1))
    source = text[opening.end() : closing.start()]
    lines = source.count("\n") + 2
    try:
        return Frontmatter(*_load(source, first_line=2), lines)
    except _UnreadableError as error:
        salvaged = _salvage(source) if error.problem.kind == "syntax" else ({}, {})
        return Frontmatter(*salvaged, lines, error.problem)


@lru_cache(maxsize=4)  # the two sides of a write mostly share it, and each is read more than once
def _load(source: str, first_line: int) -> tuple[dict[str, Any], dict[str, Field]]:
    loader = _Loader(source)
    try:
        _enforce_limits(source, first_line)
        root = loader.get_single_node()
        if root is None:
            return {}, {}
        if not isinstance(root, yaml.MappingNode):
            raise _UnreadableError(Problem("not-a-mapping", first_line))
        data = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        unclosed = error.context_mark and ("flow" in str(error.context) or "quoted" in str(error))
        mark = error.context_mark if unclosed else error.problem_mark
        line = first_line + (mark.line if mark else 0)
        raise _UnreadableError(Problem("syntax", line, str(error.problem))) from error
    except yaml.YAMLError as error:
        detail = str(error).partition("\n")[0]
        raise _UnreadableError(Problem("syntax", first_line, detail)) from error
    fields: dict[str, Field] = {}
    for key, value in root.value:
        if isinstance(key, yaml.ScalarNode):
            found = _field(key, value, source, first_line)
            fields[key.value] = replace(found, repeated=True) if key.value in fields else found
    return data, fields


def _field(key: yaml.Node, value: yaml.Node, source: str, first_line: int) -> Field:
    line, kind = first_line + key.start_mark.line, value.tag.rpartition(":")[2]
    if not isinstance(value, yaml.ScalarNode):
        return Field(line, kind, "")
    rest = "" if value.style else source[value.end_mark.index :].partition("\n")[0]
    return Field(line, kind, value.value, rest.rstrip() if rest.lstrip().startswith("#") else "")


def _enforce_limits(source: str, first_line: int) -> None:
    """Walk the events, which takes no recursion and expands nothing."""

    def refuse(detail: str, event: yaml.Event | None = None) -> _UnreadableError:
        line = event.start_mark.line if event and event.start_mark else 0
        return _UnreadableError(Problem("limit", first_line + line, detail))

    if len(source.encode()) > MAX_BYTES:
        raise refuse(f"is over {MAX_BYTES // 1024} KB")
    if source.count("[") + source.count("{") < 5 and not _ALIAS_OR_INDENT.search(source):
        return  # as nearly always: too flat to come near a limit
    values = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(source, _Loader):
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 64
            values += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            values += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = MAX_VALUES  # an alias to it from inside never ends
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        if len(opened) > MAX_DEPTH:
            raise refuse(f"is nested past {MAX_DEPTH} levels", event)
        if values > MAX_VALUES:
            raise refuse(f"has YAML aliases that expand past {MAX_VALUES:,} values", event)


def _salvage(source: str) -> tuple[dict[str, Any], dict[str, Field]]:
    """Read each top-level key by itself, so that one bad line does not hide the skill."""
    data: dict[str, Any] = {}
    fields: dict[str, Field] = {}
    for entry in _TOP_LEVEL_KEY.finditer(source):
        line = 2 + source.count("\n", 0, entry.start())
        try:
            more_data, more_fields = _load(entry[0], line)
        except _UnreadableError:
            written = " ".join(entry[0].partition(":")[2].split())
            more_data, more_fields = {entry[1]: written}, {entry[1]: Field(line, "broken", written)}
        data |= more_data
        fields |= more_fields
    return data, fields
