"""Splits text into words, and reduces words to stems."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from operator import add

import Stemmer

from skillward.text.lexicon import lexicon

_WORD = re.compile(r"[^\W_]{1,200}(?:\+\+|#)?")


def words(text: str) -> list[str]:
    """Runs of letters and digits, in NFKC form and their own case. `C++` and `C#` stay whole."""
    return _WORD.findall(unicodedata.normalize("NFKC", text))


def count_tokens(text: str) -> int:
    """About what a model is charged: a token for four characters, or for one of a wide script."""
    wide = 0 if text.isascii() else (len(text.encode(errors="replace")) - len(text)) // 2
    return (len(text) - wide) // 4 + wide


def is_one_slip(one: str, other: str) -> bool:
    """Whether they differ by one letter that was added, dropped or changed, or by two swapped.

    rapidfuzz would tell as much, but takes a prompt's hook longer to import than all of routing.
    """
    shorter = min(len(one), len(other))
    same = next((at for at in range(shorter) if one[at] != other[at]), shorter)
    a, b = one[same:], other[same:]
    swapped = a[:2] == b[1::-1] and a[2:] == b[2:]
    return a != b and (a[1:] in (b, b[1:]) or a == b[1:] or swapped)


def is_unspaced(char: str) -> bool:
    """Whether this is Thai, Chinese, Japanese or Korean, where spaces do not mark the words."""
    return "\u3040" <= char <= "\ud7a3" or "\u0e00" <= char <= "\u0e7f"


def same_script(one: str, other: str) -> bool:
    """Whether both are mostly Latin, or neither is. Only then can words show a shared topic."""
    latin = [
        2 * sum(map(str.isascii, found := stems(text[:2000]))) > len(found) for text in (one, other)
    ]
    return latin[0] == latin[1]


@lru_cache(maxsize=50_000)
def stem(word: str, language: str = "english") -> str:
    """The Snowball stem of a lower-case word."""
    return str(Stemmer.Stemmer(language, 0).stemWord(word))  # a stemmer is not thread-safe


def stems(text: str) -> list[str]:
    """What `text` is about, in order: English stems, without stop words.

    In a script without spaces, each pair of neighbouring characters counts as a stem.
    """
    return [each for word in words(text.casefold()) for each in _stems_of(word)]


@lru_cache(maxsize=50_000)
def _stems_of(word: str) -> tuple[str, ...]:
    stop_words = lexicon("common").words("stop")
    if word.isascii() or not any(map(is_unspaced, word)):
        return () if word in stop_words else (stem(word),)
    found: list[str] = []
    marked = "".join(" " if char in stop_words and is_unspaced(char) else char for char in word)
    for run in re.findall(r"[!-~]+|[^ -~]+", marked):
        found += _stems_of(run) if run.isascii() else [*map(add, run, run[1:])] or [run]
    return tuple(found)
