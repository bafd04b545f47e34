"""Compares a skill's text with a conversation's: the words of code, and the ideas of prose."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from skillward.text.lexicon import lexicon
from skillward.text.patterns import regex
from skillward.text.sentences import clauses, lowered
from skillward.text.words import stem

WORDS = lexicon("retracted")
_HOME = regex(r"(?<![\w.~-])(?:/(?:home|Users)/[\w.-]+|/root|\$HOME|\$\{HOME\})(?=/)")
_WINDOWS = regex(r"\b[A-Z]:\\[^\s`'\"]*")
_WORD = regex(
    r"""[a-z][a-z\d]{1,9}://[\w.:@/~%+-]+
      | (?:%[A-Za-z][/:.T-]?){2,}  # a date's format
      | localhost:\d+/[\w./~%+-]* | ~?/[一-鿿][一-鿿\w./+-]*
      | (?<=['"]) [^'"\s]{0,40} [\^\[\\|] [^'"\s]{0,40} (?=['"](?:\s|[,)]|$))  # a pattern
      | (?<![^\s(]) \* (?![^\s)])  # all, in SQL or a schedule
      | (?<![\w-]) --?[A-Za-z][\w:-]*
      | (?: (?<![)\]]) [$~./]{1,12} )? \w [\w./@+-]* (?: (?<=/) [一-鿿][一-鿿\w./+-]* )?""",
    re.ASCII | re.VERBOSE,
)
_IDEA = regex(r"\d+(?:[.:]\d+)*|[a-z][a-z\d]*(?:'[a-z]+)?|[一-鿿]+")
_NOT_CODE = regex(r"(?:^|\s)#.*|<[\w -]+>|\$\{?\w+\}?|^[a-z]\w* = (?=[\w.]+\()")
_HAN_FILLER = regex(
    "[的了是在和与或就都也还又把被给对这那个些吗呢吧啊我你它们不没要会先再很]|应该|其实|可以|已经|所以|因为"
)
_NAME = regex(r"[A-Za-z][\w-]*[/_.\d]|[/%\\][A-Za-z]")
_STEP_END = regex(r"&&|\|\||[;|\n`]")
_TURN = r"[(（]|\b(?:so|but|because)\b"
_COMMAND = regex(r"`[\w./-]+ [^`]*`")


def says(name: str, text: str) -> bool:
    """Whether `text` has a phrase of that list."""
    return name in WORDS.cues(text)


def opens(name: str, text: str) -> bool:
    start = next((at for at, char in enumerate(text) if char.isalnum()), 0)
    return name in WORDS.cues(text).within(0, start + 1)


def advises(lead: str) -> bool:
    """Whether `lead` ends in words that tell the reader to use what follows."""
    return any(not lead[cue.end :].strip(" :：`") for cue in WORDS.cues(lead).of("advice"))


@cache
def ideas_in(name: str) -> frozenset[str]:
    return ideas_of(" ".join(WORDS.words(name)))


def is_filler(word: str) -> bool:
    return word in _filler()


@cache
def _filler() -> frozenset[str]:
    """A lone letter is a name in code."""
    stop = {word for word in lexicon("common").words("stop") if len(word) > 1 or word in "ai"}
    return WORDS.words("filler") | stop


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
    return [word for word in words_of(_NOT_CODE.sub(" ", code)) if not is_filler(word)]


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
    words = set(_IDEA.findall(lowered(prose))) - _filler()
    if prose.isascii():
        return frozenset(map(stem, words))
    runs = (run for word in words if not word.isascii() for run in _HAN_FILLER.split(word))
    pairs = (run[at : at + 2] for run in runs for at in range(len(run) - 1))
    return frozenset((*map(stem, filter(str.isascii, words)), *pairs))


def roots(ideas: frozenset[str]) -> frozenset[str]:
    """Coarser than stems, so that "transcription" is what "transcribe" asked for."""
    return frozenset(idea[:6] for idea in ideas)


def _is_inner(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character in ("_", "-"))


@dataclass(frozen=True, eq=False)
class Clause:
    text: str
    ideas: frozenset[str]
    sentence: str = ""

    @cached_property
    def denies(self) -> bool:
        return says("negation", self.text)

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(
            idea for idea in self.ideas if idea[0].isdigit() or idea in ideas_in("dates")
        )

    @property
    def subject(self) -> frozenset[str]:
        """Roughly: the ideas that it starts with."""
        start = " ".join(self.text.split()[:3])
        return ideas_of(start if start.isascii() else start[:6])

    @property
    def is_about_a_command(self) -> bool:
        return bool(_COMMAND.search(self.sentence))


def clauses_of(sentences: Iterable[str]) -> list[Clause]:
    """Questions say nothing, and neither does a clause of small words."""
    return [
        Clause(text, ideas, sentence)
        for sentence in sentences
        if not sentence.endswith(("?", "？"))
        for text in (part for clause in clauses(sentence) for part in re.split(_TURN, clause))
        if (ideas := ideas_of(text))
    ]


def merged(parts: Iterable[Clause], without: frozenset[str] = frozenset()) -> Clause:
    return Clause("", frozenset[str]().union(*(clause.ideas for clause in parts)) - without)
