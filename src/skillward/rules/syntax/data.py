"""Finds the first fault in JSON and YAML, without building what they describe."""

from __future__ import annotations

import json
import re
from itertools import accumulate

import yaml

from skillward.rules.syntax.fault import MAX_DEPTH, Fault, too_deep
from skillward.text.patterns import regex

_MAX_VALUES = 1_000_000
_JSON_FIX = 'Write strict JSON, as in `{"key": [1, 2]}`: double quotes, no comments, no last comma.'
_YAML_FIX = 'Indent with spaces, close every bracket and quote, and quote values: `key: "a: b"`.'
_TAKES_COMMENTS = regex(
    r"""(?:^|/) (?: [tj]sconfig[^/]* | \.?devcontainer(?:/.*)? | \.vscode/.* | \.eslintrc
      | \.babelrc
        | settings | launch | tasks | keybindings | extensions | appsettings[^/]* | deno
        | biome | turbo
        | tslint | typedoc | api-extractor | pyrightconfig | language-configuration | wrangler
        | openclaw | opencode | renovate ) \.json$""",
    re.VERBOSE,
)
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = regex(rf"({_STRING})|//.*|/\*(?s:.*?)(?:\*/|\Z)")
_LAST_COMMA = regex(rf"({_STRING})|,(?=\s*+[\]}}])")
_NOT_BRACKETS = regex(rf'{_STRING}|[^"\[\]{{}}]+')


def json_fault(path: str, text: str) -> Fault | None:
    if _TAKES_COMMENTS.search(path):
        for pattern in (_COMMENT, _LAST_COMMA):
            text = pattern.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    fault = _strict_json_fault(text) if text.strip() else None
    # Logs and exports are often one value a line, whatever they are called.
    return fault if fault and json_lines_fault(path, text) else None


def json_lines_fault(path: str, text: str) -> Fault | None:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and (fault := _strict_json_fault(line)):
            return fault._replace(line=number)
    return None


def _strict_json_fault(text: str) -> Fault | None:
    if text.count("[") + text.count("{") > MAX_DEPTH:
        steps = (1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", text))
        if any(depth > MAX_DEPTH for depth in accumulate(steps)):
            return too_deep(1)
    try:
        json.loads(text, parse_int=len)  # a very long number is valid, though `int` refuses it
    except json.JSONDecodeError as error:
        cause = re.sub(r"(?: starting)? at$", "", error.msg)
        return Fault(error.lineno, cause[0].lower() + cause[1:], _JSON_FIX)
    return None


def yaml_fault(path: str, text: str) -> Fault | None:
    try:
        return _walk(text)
    except yaml.MarkedYAMLError as error:
        unclosed = any(word in str(error.context) for word in ("flow", "quoted", "simple key"))
        mark = error.context_mark if unclosed else error.problem_mark
        return Fault(mark.line + 1 if mark else 1, str(error.problem), _YAML_FIX)
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        return Fault(line, "it has a control character", 'Escape it in double quotes: `"\\e"`.')


def _walk(text: str) -> Fault | None:
    """Events take no recursion, expand no alias and construct no tag."""
    values = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1
            values += 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = 1
            if len(opened) > MAX_DEPTH:
                return too_deep(_line(event))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before + 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                fix = 'Define the anchor first, or quote a value that starts with a star: `"*a"`.'
                return Fault(_line(event), f"the alias *{event.anchor} has no anchor", fix)
            values += sizes[event.anchor]
            if values > _MAX_VALUES:
                cause = f"its aliases expand past {_MAX_VALUES:,} values"
                return Fault(_line(event), cause, "Write the data without aliases of aliases.")
    return None


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
