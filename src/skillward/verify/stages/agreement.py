"""Scores how far repeated runs of one command agree."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from skillward.rules.consistency import SAME_STRUCTURE
from skillward.services.sandbox import Execution

_SAME_STATUS = 0.4

_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?"
_PASSING = re.compile(
    rf"""(?<![\w/]) (?:/private)? (?:/tmp|/var/tmp|/var/folders|/dev/shm) / [^\s"',:;)\]]+
       | \b tmp[._-]?(?=[a-z]*[\dA-Z_])\w{{6,10}} \b
       | (?<!\d) \d{{4}}-\d\d-\d\d [T_ ] \d\d[:-]\d\d (?:[:-]\d\d(?:[.,]\d{{1,9}})?)?
       | (?<!\d) 20\d{{6}} [T_-]? [0-2]\d[0-5]\d[0-5]\d (?:[._]\d{{1,9}})? (?!\d)
       | (?<=\bat\ ) 0x[\da-f]{{6,16}} \b
       | (?<![\d:]) {_CLOCK} (?![\d:])
       | (?<![\w.]) \d{{1,9}} (?:m\d+)? (?:\.\d+)? \s? (?:[mµun]?s|secs?|seconds) \b""",
    re.VERBOSE,
)
_EPOCH = re.compile(r"(?<![\d.])(\d{10})(?:\d{3}|\d{6}|\d{9}|\.\d{1,9})?(?!\d)")
_WORD = re.compile(r"[\w.+-]+")


class _Print(NamedTuple):
    status: tuple[int, str | None]
    structure: object
    content: object


def score(executions: Sequence[Execution]) -> float:
    pairs = combinations(map(_print_of, executions), 2)
    return round(fmean(_agreement(one, other) for one, other in pairs), 3)


def steady(output: str) -> str:
    """The output with a zero for whatever differs merely because it ran at another time."""
    now = time.time()
    output = _EPOCH.sub(lambda m: "0" if abs(int(m[1]) - now) < 86400 else m[0], output)
    return _PASSING.sub("0", output)


def _agreement(one: _Print, other: _Print) -> float:
    if one.status != other.status:
        return 0
    if one.structure != other.structure:
        return _SAME_STATUS
    return 1 if one.content == other.content else SAME_STRUCTURE


def _print_of(execution: Execution) -> _Print:
    text, status = steady(execution.output), (execution.status, execution.stopped)
    try:
        value = json.loads(text)
        return _Print(status, _shape(value), value)
    except (ValueError, RecursionError):
        lines = [" ".join(line.split()) for line in text.splitlines()]
        return _Print(status, [_WORD.sub("w", line) for line in lines], lines)


def _shape(value: object) -> object:
    if isinstance(value, dict):
        return {key: _shape(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_shape(item) for item in value]
    return float if type(value) is int else type(value)
