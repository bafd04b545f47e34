"""Regular expressions that are compiled when they are first used.

A hook is a new process each time, and needs few of the patterns in the modules that it imports.
"""

from __future__ import annotations

import re
from typing import Any, cast

CLAUSE_END = (
    r"[,;:.!?](?![A-Za-z\d_/])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)|[，；：。！？—(（]|\s[-–]+\s"
)
"""The marks at which a clause ends, or an aside begins."""


class _Deferred:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(re.compile(self._source, self._flags), name)
        return found


def regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`. Use its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[str]", _Deferred(source, flags))
