"""Tells a generated value from a name, and from what authors write in a value's place."""

from __future__ import annotations

import re

_ENOUGH = 200  # characters to judge by
_STAND_IN = re.compile(
    r"""
      example | sample | placeholder | redacted | changeme | change[-_]?(?:it|this|me) | replace
    | dummy | fake | your | insert | [-_]here | foobar | deadbeef
    | xxxx | \*\*\* | \.\.\. | … | ••
    | abcdef | abcd1234 | abc123 | 123456 | 654321 | a1b2c3 | 1a2b3c | qwerty
    | 550e8400 | 123e4567  # the UUIDs of every manual
    | (\w)\1{7}
    """,
    re.VERBOSE,
)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_CHUNK = re.compile(r"[A-Za-z0-9]+")
_PRONOUNCEABLE = re.compile(r"(?:[^aeiouy]{0,3}[aeiouy]{1,2}(?![aeiouy]))+[^aeiouy]{0,3}")


def is_stand_in(value: str) -> bool:
    """Whether the value is masked, counts through the alphabet, or says that it is a sample."""
    return bool(_STAND_IN.search(value[:_ENOUGH].lower()))


def looks_random(value: str) -> bool:
    """Generated text keeps switching between digits, capitals and small letters, and has few words.

    Entropy cannot tell: at these lengths `getUserAccessToken` has as much as a key.
    """
    value = value[:_ENOUGH]
    pieces = _PIECE.findall(value)
    length = sum(map(len, pieces))
    switches = len(pieces) - len(_CHUNK.findall(value))
    if switches < max(3, length / 8) or len(set(value)) < min(8, length * 0.6):
        return False
    in_words = sum(
        len(piece)
        for piece in pieces
        if len(piece) > 3 and piece.isalpha() and _PRONOUNCEABLE.fullmatch(piece.lower())
    )
    return in_words < length / 2
