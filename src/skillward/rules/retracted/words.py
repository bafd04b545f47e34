"""Compares a skill's text with a conversation's: the words of code, and the ideas of prose."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import Stemmer

_HOME = re.compile(r"(?<![\w.~-])(?:/(?:home|Users)/[\w.-]+|/root|\$HOME|\$\{HOME\})(?=/)")
_WINDOWS = re.compile(r"\b[A-Z]:\\[^\s`'\"]*")
_WORD = re.compile(
    r"""[a-z][a-z\d]{1,9}://[\w.:@/~%+-]+
      | (?:%[A-Za-z][/:.T-]?){2,}  # a date's format
      | localhost:\d+/[\w./~%+-]* | ~?/[一-鿿][一-鿿\w./+-]*
      | (?<=['"]) [^'"\s]{0,40} [\^\[\\|] [^'"\s]{0,40} (?=['"](?:\s|[,)]|$))  # a pattern
      | (?<![^\s(]) \* (?![^\s)])  # all, in SQL or a schedule
      | (?<![\w-]) --?[A-Za-z][\w:-]*
      | (?: (?<![)\]]) [$~./]{1,12} )? \w [\w./@+-]* (?: (?<=/) [一-鿿][一-鿿\w./+-]* )?""",
    re.ASCII | re.VERBOSE,
)
_IDEA = re.compile(r"\d+(?:[.:]\d+)*|[a-z][a-z\d]*(?:'[a-z]+)?|[一-鿿]+")
_NOT_CODE = re.compile(r"(?:^|\s)#.*|<[\w -]+>|\$\{?\w+\}?|^[a-z]\w* = (?=[\w.]+\()")
_HAN_FILLER = re.compile(
    "[的了是在和与或就都也还又把被给对这那个些吗呢吧啊我你它们不没要会先再很]|应该|其实|可以|已经|所以|因为"
)
_NAME = re.compile(r"[A-Za-z][\w-]*[/_.\d]|[/%\\][A-Za-z]")
_STEP_END = re.compile(r"&&|\|\||[;|\n`]")
_FILLER = """a about actually after again all already also always an and any anymore anything are
    aren't as at be because been before being both but by can can't cannot could did didn't do does
    doesn't don't each either else even ever every for from get gets go goes going got had has have
    here how i i'd i'll i'm i've if in instead into is isn't it it's its just let let's like may me
    might more must my need needs never no nope nor not now of off ok okay on once one only or other
    our out please quite rather really right said see should since so some sorry still such sure
    than thanks that that's the their them then there there's these they they're thing this those
    though to too until us use used uses using very via was wasn't way we we're were what when
    where which while why will with without won't work worked working works would wrong yes yet you
    you're your ask asked meant mean want wanted make correct incorrect mistake hmm"""
FILLER = frozenset(_FILLER.split())


def normal(text: str) -> str:
    """With each way of writing the home folder as `~`, and continued lines joined."""
    if ":\\" in text:
        text = _WINDOWS.sub(lambda path: re.sub(r"\\+", "/", path[0]), text)
    if "/home/" in text or "/Users/" in text or "/root/" in text or "HOME" in text:
        text = _HOME.sub("~", text)
    return text.replace("\\\n", " ")


def words_of(code: str) -> list[str]:
    """Programs, flags, paths, names and numbers, in order. `--a=b` is two words."""
    return [word.rstrip("./:").removeprefix("./") for word in _WORD.findall(code)]


def code_words(code: str) -> list[str]:
    """Without comments, and without the slots and variables in which copies differ."""
    return [word for word in words_of(_NOT_CODE.sub(" ", code)) if word not in FILLER]


def likeness(one: Sequence[str], other: Sequence[str]) -> float:
    """From 0, with no word in common, to 1."""
    these, those = set(one), set(other)
    return 2 * len(these & those) / (len(these) + len(those) or 1)


def places(word: str, text: str) -> Iterator[int]:
    """Where `word` stands whole. A folder stands in the paths below it."""
    at = text.find(word)
    while at >= 0:
        before, after = text[max(0, at - 3) : at], text[at + len(word) : at + len(word) + 2]
        joined = _is_inner(before[-1:]) or (before[-1:] == "/" and before[-2:] not in ("//", "./"))
        goes_on = _is_inner(after[:1]) or (after[:1] == "." and _is_inner(after[1:]))
        is_hidden = before[-1:] == "." and before[-2:-1] in ("", " ", "/", "`")
        if not (joined or goes_on or is_hidden) and not (after[:1] == "/" and word.isalnum()):
            yield at
        at = text.find(word, at + len(word))


def has(text: str, words: Sequence[str]) -> bool:
    return all(map(text.__contains__, words)) and all(
        next(places(word, text), -1) >= 0 for word in words
    )


def steps_of(code: str) -> list[str]:
    """The parts of a pipeline or a script, roughly: a flag belongs to the program in its part."""
    return _STEP_END.split(code)


def is_path(word: str) -> bool:
    return "/" in word


def is_technical(word: str) -> bool:
    """Whether it is a name wherever it stands, and cannot be an ordinary word or a number."""
    return word.startswith("-") or (not word.isalpha() and bool(_NAME.search(word)))


def ideas_of(prose: str) -> frozenset[str]:
    """The words that carry meaning, without their endings. For Chinese, pairs of characters."""
    words = set(_IDEA.findall(prose.lower().replace("’", "'"))) - FILLER
    if prose.isascii():
        return frozenset(map(_stem, words))
    runs = (run for word in words if not word.isascii() for run in _HAN_FILLER.split(word))
    pairs = (run[at : at + 2] for run in runs for at in range(len(run) - 1))
    return frozenset((*map(_stem, filter(str.isascii, words)), *pairs))


def roots(ideas: frozenset[str]) -> frozenset[str]:
    """Coarser than stems, so that "transcription" is what "transcribe" asked for."""
    return frozenset(idea[:6] for idea in ideas)


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    """A stemmer is cheap to make, and must not be shared between threads."""
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


def _is_inner(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character in ("_", "-"))
