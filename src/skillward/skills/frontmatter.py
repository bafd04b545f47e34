"""Reads the YAML at the top of a SKILL.md, and as much as can be saved when it is broken."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import yaml

MAX_BYTES = 64 * 1024
MAX_DEPTH = 20
MAX_VALUES = 50_000  # counted with every alias expanded

_OPENING = re.compile(r"---[ \t]*\n")
_CLOSING = re.compile(r"\n---[ \t]*$", re.MULTILINE)
_TOP_LEVEL_KEY = r"(?m)^([\w-]+):.*(?:\n[ \t-].*)*"
_ALIAS_OR_INDENT = r"(?m)[*\x85\u2028\u2029]|^[ ?:-]{6}"
_FLAT_LINE = r"""([A-Za-z][\w-]{0,99}): +(?:"([^"\\]*)"|([^\W\d_].*|\d+\.\d+\.\d+))"""
_NOT_TEXT = frozenset({"true", "false", "yes", "no", "on", "off", "null"})


class Problem(NamedTuple):
    """Why the frontmatter could not be read as it stands."""

    kind: Literal["missing", "unclosed", "limit", "syntax", "not-a-mapping"]
    line: int
    detail: str = ""


class Field(NamedTuple):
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


class Frontmatter(NamedTuple):
    data: Mapping[str, Any] = {}
    """Every scalar is text, except `true`, `false` and null, so the whole is valid JSON."""
    fields: Mapping[str, Field] = {}
    problem: Problem | None = None
    lines: int = 0
    """How many lines it takes, both fences included."""

    def text(self, key: str) -> str:
        """A top-level scalar as its author meant it, or nothing."""
        found = self.fields.get(key)
        return found.text.strip() if found and found.type != "null" else ""


def parse_frontmatter(text: str) -> Frontmatter:
    """`text` is a whole SKILL.md, with LF line ends and no byte order mark."""
    if not (opening := _OPENING.match(text)):
        return Frontmatter(problem=Problem("missing", 1))
    if not (closing := _CLOSING.search(text, opening.end() - 1)):
        return Frontmatter(problem=Problem("unclosed", 1))
    source = text[opening.end() : closing.start() + 1]
    read = _load(source, 2)
    if read.problem and read.problem.kind == "syntax":
        read = _salvage(source)._replace(problem=read.problem)
    return read._replace(lines=source.count("\n") + 2)


@lru_cache(maxsize=4)  # the two sides of a write mostly share it, and each is read more than once
def _load(source: str, first_line: int) -> Frontmatter:
    if len(source.encode()) > MAX_BYTES:
        return Frontmatter(problem=Problem("limit", first_line, f"is over {MAX_BYTES // 1024} KB"))
    return _read_flat(source, first_line) or _read_yaml(source, first_line)


def _read_flat(source: str, first_line: int) -> Frontmatter | None:
    """Most frontmatter is lines of `key: text`. A test holds this reading equal to YAML's.

    It spares the hook before a write the import of `yaml`, which takes as long as Python's start.
    """
    fields: dict[str, Field] = {}
    for number, line in enumerate(source.removesuffix("\n").split("\n"), first_line):
        if not (line.isprintable() and (found := re.fullmatch(_FLAT_LINE, line.rstrip()))):
            return None
        key, quoted, bare = found.groups("")
        is_marked = ": " in bare or " #" in bare or bare.endswith(":")
        if is_marked or key in fields or key.lower() in _NOT_TEXT or bare.lower() in _NOT_TEXT:
            return None
        fields[key] = Field(number, "str", quoted or bare)
    return Frontmatter({key: field.text for key, field in fields.items()}, fields)


def _read_yaml(source: str, first_line: int) -> Frontmatter:
    import yaml

    from skillward.text.yaml_limits import cause_of, first_excess

    is_shallow = source.count("[") + source.count("{") < 5 and not re.search(
        _ALIAS_OR_INDENT, source
    )
    try:
        excess = None if is_shallow else first_excess(source, MAX_DEPTH, MAX_VALUES)
        if excess and excess.kind != "no-anchor":  # which the loader reports
            detail = f"has YAML aliases that expand past {MAX_VALUES:,} values"
            detail = f"is nested past {MAX_DEPTH} levels" if excess.kind == "depth" else detail
            return Frontmatter(problem=Problem("limit", first_line + excess.line - 1, detail))
        loader = _loader()(source)
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            return Frontmatter(problem=Problem("not-a-mapping", first_line) if root else None)
        data = loader.construct_document(root)
    except yaml.YAMLError as error:
        line, detail = cause_of(error)
        return Frontmatter(problem=Problem("syntax", first_line + line - 1, detail))
    fields: dict[str, Field] = {}
    for key, value in root.value:  # a key that is no scalar has failed above
        text, rest = "", ""
        if isinstance(value, yaml.ScalarNode):
            text = value.value
            rest = "" if value.style else source[value.end_mark.index :].partition("\n")[0]
        comment = rest.rstrip() if rest.lstrip().startswith("#") else ""
        line, kind = first_line + key.start_mark.line, value.tag.rpartition(":")[2]
        fields[key.value] = Field(line, kind, text, comment, key.value in fields)
    return Frontmatter(data, fields)


@cache
def _loader() -> type[yaml.CSafeLoader]:
    """One that keeps scalars as text: a skill called `off` or a version `1.10` means that."""
    import yaml

    class Loader(yaml.CSafeLoader):
        pass

    def text(loader: Loader, node: yaml.ScalarNode) -> str:
        return str(loader.construct_scalar(node))

    def boolean(_: Loader, node: yaml.ScalarNode) -> bool | str:
        return {"true": True, "false": False}.get(str(node.value).lower(), str(node.value))

    for tag in ("int", "float", "timestamp", "binary", "value", "set"):
        Loader.add_constructor(f"tag:yaml.org,2002:{tag}", text)
    Loader.add_constructor("tag:yaml.org,2002:bool", boolean)
    return Loader


def _salvage(source: str) -> Frontmatter:
    """Read each top-level key by itself, so that one bad line does not hide the skill."""
    data: dict[str, Any] = {}
    fields: dict[str, Field] = {}
    for entry in re.finditer(_TOP_LEVEL_KEY, source):
        line = 2 + source.count("\n", 0, entry.start())
        if (read := _load(entry[0], line)).problem:
            written = " ".join(entry[0].partition(":")[2].split())
            read = Frontmatter({entry[1]: written}, {entry[1]: Field(line, "broken", written)})
        data |= read.data
        fields |= read.fields
    return Frontmatter(data, fields)
