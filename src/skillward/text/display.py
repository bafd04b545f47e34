"""How text goes into a message. Skill text is untrusted: it must not forge lines or escapes."""

from __future__ import annotations

import time
from collections.abc import Iterable
from contextlib import suppress


def printable(text: str) -> str:
    """Spell out control characters, line breaks included, so that they have no effect."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or char in "\t\xa0\u3000" else ascii(char)[1:-1] for char in text
    )


def excerpt(text: str, limit: int = 120) -> str:
    """One printable line of at most about `limit` characters."""
    line = " ".join(text[: limit * 8].split())
    return printable(line if len(line) <= limit else line[: limit - 1] + "…")


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 skill`, `2 skills`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def timestamp(at: float) -> str:
    """ISO 8601, in UTC."""
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(at))


def seconds(when: object) -> float:
    """A time that a host wrote, as a number or in ISO 8601; 0 if it is neither."""
    from datetime import datetime

    if isinstance(when, (float, int)):
        return when
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(when).timestamp() if isinstance(when, str) else 0
    return 0


def closest(word: str, choices: Iterable[str], cutoff: float = 70) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    from rapidfuzz import fuzz, process

    match = process.extractOne(
        word, sorted(choices), scorer=fuzz.ratio, processor=str.casefold, score_cutoff=cutoff
    )
    return match[0] if match else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no choice is near."""
    match = closest(word, choices)
    return f" Did you mean '{printable(match)}'?" if match else ""
