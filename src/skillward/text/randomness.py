"""Tells a generated value from a name, and from what authors write in a value's place."""

from __future__ import annotations

import re
from itertools import pairwise

from skillward.text.patterns import regex

_ENOUGH = 200  # characters to judge by
_STAND_IN = regex(
    r"""
      example | sample | placeholder | redacted | changeme | change[-_]?(?:it|this|me) | replace
    | dummy | fake | your | insert | [-_]here | foobar | deadbeef
    | xxxx | \*\*\* | \.\.\. | … | ••
    | abcdef | abcd1234 | abc123 | 123456 | 654321 | a1b2c3 | 1a2b3c | qwerty
    | 550e8400 | 123e4567  # the UUIDs of every manual
    | sflkxwrjsmekkf2qt4 | eyjzdwiioiixmjm0nty3odkw | 4ec39hqlyjwdarjt  # published samples
    | dxnlcjpwyxnz | dxnlcm5hbwu6 | qwxhzgrpbjpv  # `user:pass` and the like, in Base64
    | (\w)\1{7}
    """,
    re.VERBOSE,
)
_ROWS = ("1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (row, at) for row, keys in enumerate(_ROWS) for at, key in enumerate(keys)}
_PIECE = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_CHUNK = regex(r"[^-_./:=,]+")
_WORD = regex(r"[A-Za-z][a-z]{3,}|(?<![^\W_])[A-Z]{4,}(?![^\W_])")
_PRONOUNCEABLE = regex(r"(?:[^aeiouy]{0,3}[aeiouy]{1,2}(?![aeiouy]))+[^aeiouy]{0,3}")


def is_stand_in(value: str) -> bool:
    """Whether the value is masked, counts through the alphabet, or says that it is a sample."""
    return bool(_STAND_IN.search(value[:_ENOUGH].lower()))


def is_keyboard_walk(value: str) -> bool:
    """Whether each key lies beside the one before it."""
    places = [_KEYS.get(key) for key in value[:_ENOUGH].lower()]
    steps = (a and b and max(abs(a[0] - b[0]), abs(a[1] - b[1])) <= 1 for a, b in pairwise(places))
    return all(steps)


def looks_random(value: str) -> bool:
    """Generated text keeps switching between digits, capitals and small letters, and has few words.

    Entropy cannot tell: at these lengths `getUserAccessToken` has as much as a key.
    """
    value = value[:_ENOUGH]
    switches = len(_PIECE.findall(value)) - len(_CHUNK.findall(value))
    return switches >= max(3, len(value) / 9) and is_varied(value)


def is_varied(value: str) -> bool:
    """Whether it has many different characters, and less than half of it is words."""
    value = value[:_ENOUGH]
    in_words = sum(len(w) for w in _WORD.findall(value) if _PRONOUNCEABLE.fullmatch(w.lower()))
    return len(set(value)) >= min(8, len(value) * 0.6) and in_words < len(value) / 2
