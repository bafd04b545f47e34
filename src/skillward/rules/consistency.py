"""A test passes, and yet prints something of another shape each time.

`verify --run --repeat N` compares every pair of runs. A pair scores 1 if it is the same, 0.7 if
only values differ, 0.4 if the structure of the output differs, and 0 if the exit status does.
Timestamps, durations, addresses and temporary paths are ignored. A test's score is the mean of its
pairs, and the skill's `consistency_score` is that of its worst test. Under 0.7 is a warning.
"""

from __future__ import annotations

import json
import re
import time
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from skillward.rules.finding import Finding
from skillward.services.sandbox import Execution
from skillward.text.secrets import masked_excerpt

SAME_STRUCTURE = 0.7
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


def finding(line: int, command: str, runs: int, consistency: float) -> Finding:
    shown = masked_excerpt(command)
    return Finding(
        rule="consistency",
        line=line,
        message=f"The output of `{shown}` changed shape over {runs} runs "
        f"(consistency {consistency:.2f}).",
        fix="Make it repeatable: seed what is random, and sort what has no order.",
        subject=shown,
    )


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
