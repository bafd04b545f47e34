"""Bounds YAML before it is loaded. The loader recurses in C unchecked, and aliases multiply."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import yaml

MAX_DEPTH = 100
MAX_VALUES = 1_000_000


class Excess(NamedTuple):
    """The first place at which YAML must not be loaded."""

    kind: Literal["depth", "values", "no-anchor"]
    line: int
    """From 1."""
    anchor: str = ""
    """What an alias names, which nothing has defined."""


def load_yaml(
    source: str | bytes, loader: type[yaml.CSafeLoader | yaml.BaseLoader] = yaml.CSafeLoader
) -> Any:
    """Raises `ValueError` past the limits, and `yaml.YAMLError`."""
    excess = first_excess(source)
    if excess and excess.kind == "depth":
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    if excess and excess.kind == "values":
        raise ValueError(f"its aliases expand past {MAX_VALUES:,} values")
    return yaml.load(source, loader)


def first_excess(
    source: str | bytes, most_depth: int = MAX_DEPTH, most_values: int = MAX_VALUES
) -> Excess | None:
    """Walks the events, which takes no recursion and expands nothing. Raises `yaml.YAMLError`.

    Values are counted with every alias expanded, and a long text counts as several.
    """
    values = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(source, yaml.CSafeLoader):
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 64
            values += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = most_values  # an alias to it from inside never ends
            values += 1
            if len(opened) > most_depth:
                return Excess("depth", line)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                return Excess("no-anchor", line, str(event.anchor))
            values += sizes[event.anchor]
            if values > most_values:
                return Excess("values", line)
    return None


def cause_of(error: yaml.YAMLError) -> tuple[int, str]:
    """The line, from 1, and what is wrong. What is never closed is reported where it opens."""
    if not isinstance(error, yaml.MarkedYAMLError):
        return 1, str(error).partition("\n")[0]
    is_unclosed = any(word in str(error.context) for word in ("flow", "quoted", "simple key"))
    mark = error.context_mark if is_unclosed else error.problem_mark
    return mark.line + 1 if mark else 1, str(error.problem)
