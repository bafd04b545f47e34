"""How much of one text's wording is in another."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from itertools import pairwise

from skillward.text.names import folded
from skillward.text.patterns import regex
from skillward.text.words import words

_CHARACTER = regex(r"([\u3040-\u9fff])")  # each is a word
_NAME = regex(r"\w+(?:[.-]\w+)*")
_SMALL = 20  # words: so short a text is reworded, not lost


def is_short(text: str) -> bool:
    return len(_words(text[:2000])) < _SMALL


def share_kept(old: str, new: str) -> float:
    """How much of the wording of `old` is in `new`."""
    wanted = _units(old, old)
    return len(wanted & _units(new, old)) / len(wanted) if wanted else 0


def wording_of(text: str) -> set[int]:
    """Short hashes of its words, pairs of words and names, to compare by without keeping it."""
    found, names = _words(text), _NAME.findall(folded(text))
    return _hashed([*found, *map(" ".join, pairwise(found)), *(f"@{name}" for name in names)])


def share_in(old: str, wording: set[int], *, besides: str) -> float:
    """How much of `old` is in a text of this wording, leaving out what `besides` has as well."""
    wanted = _hashed(_units(old, old) - _units(besides, old))
    return len(wanted & wording) / len(wanted) if wanted else 0


def names_any(wording: set[int], names: Iterable[str]) -> bool:
    return not wording.isdisjoint(_hashed(f"@{name}" for name in names))


def _units(text: str, like: str) -> set[str]:
    """Any long text has most words of another on its topic, but not most of its pairs of words."""
    found = _words(text)
    return set(map(" ".join, pairwise(found)) if len(_words(like)) >= 2 * _SMALL else found)


def _hashed(units: Iterable[str]) -> set[int]:
    return {zlib.crc32(unit.encode("utf-8", "replace")) & 0xFFFFFF for unit in units}


def _words(text: str) -> list[str]:
    return words(" ".join(_CHARACTER.split(folded(text))))
