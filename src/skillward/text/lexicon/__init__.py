"""Word lists as data: `lexicon("common")` is common.toml in this folder, read on first use.

In a file, `[words]` holds lists of words between white space, and `[cues]` holds lists of phrases,
written as `skillward.text.cues` describes. Any other table is its reader's own.
"""

from __future__ import annotations

import os
import re
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from skillward.cache import Cache, machine_folder, stamp

if TYPE_CHECKING:
    from skillward.text.cues import Cues, Matcher


class Lexicon:
    def __init__(self, name: str) -> None:
        self._path = os.path.join(os.path.dirname(__file__), f"{name}.toml")
        self._words: dict[str, frozenset[str]] = {}

    @cached_property
    def tables(self) -> dict[str, Any]:
        """Kept in the cache, since each hook is a new process and TOML is slow to parse."""
        saved, version = Cache(machine_folder(), "lexicon", 64), stamp(self._path)
        tables: dict[str, Any] | None = saved.get(self._path, version)
        if tables is None:
            import tomllib

            with open(self._path, "rb") as file:
                saved.put(self._path, tables := tomllib.load(file), version)
        return tables

    def words(self, name: str) -> frozenset[str]:
        if name not in self._words:
            self._words[name] = frozenset(self.tables["words"][name].split())
        return self._words[name]

    @cache  # noqa: B019 - lexicons live as long as the process
    def needles(self, *names: str) -> frozenset[str]:
        """Word lists as strings to search a whole document for."""
        return needles(" ".join(self.tables["words"][name] for name in names))

    def choices(self, *names: str) -> str:
        """Word lists as a group of a regular expression."""
        return f"(?:{'|'.join(map(re.escape, sorted(self.needles(*names), reverse=True)))})"

    def cues(self, text: str) -> Cues:
        """Every phrase of every list that stands in `text`, which is about a sentence long."""
        return _cues(self._matcher, text)

    @cached_property
    def _matcher(self) -> Matcher:
        from skillward.text.cues import Matcher

        return Matcher(self.tables["cues"], self.words)


@cache
def lexicon(name: str) -> Lexicon:
    return Lexicon(name)


def needles(source: str) -> frozenset[str]:
    """The strings between white space, in which `+` is a space, and a last `0` is any digit."""
    return frozenset(
        word[:-1] + end
        for word in (word.replace("+", " ") for word in source.split())
        for end in ("0123456789" if word[-1] == "0" else word[-1])
    )


@lru_cache(maxsize=2048)
def _cues(matcher: Matcher, text: str) -> Cues:
    return matcher.find(text)
