"""The two ways in which a skill's text is compared with a conversation's.

Code is compared by its words: programs, flags, paths and values. Prose is compared by its terms:
the stems of the words that carry meaning.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache
from itertools import accumulate

from skillward.text.lexicon import lexicon
from skillward.text.patterns import regex
from skillward.text.words import stems

WORDS = lexicon("retracted")
_HOME = regex(r"(?<![\w.~-])(?:/(?:home|Users)/[\w.-]+|/root|\$HOME|\$\{HOME\})(?=/)")
_WINDOWS_PATH = regex(r"\b[A-Z]:\\[^\s`'\"]*")
_WORD = regex(
    r"""[a-z][a-z\d]{1,9}://[\w.:@/~%+-]+
      | (?:%[A-Za-z][/:.T-]?){2,}  # a date's format
      | localhost:\d+/[\w./~%+-]* | ~?/[一-鿿][一-鿿\w./+-]*
      | (?<=['"`]) [^'"`\s]{0,40} [\^\[\\|] [^'"`\s]{0,40} (?=['"`](?:\s|[,.)]|$))  # a pattern
      | [a-z]+ (?::[a-z][\w-]*)+ (?![\w./])  # a task, as in `db:migrate`
      | (?<![^\s(`]) \* (?![^\s)`])  # all, in SQL or a schedule
      | (?<![\w-]) (?:--?|\#) [A-Za-z][\w:-]*  # a flag or a channel
      | (?: (?<![)\]]) [$~./]{1,12} )? \w [\w./@+-]* (?: (?<=/) [一-鿿][一-鿿\w./+-]* )?""",
    re.ASCII | re.VERBOSE,
)
# Comments, and the slots and variables in which two copies of a command differ.
_NOT_CODE = regex(r"(?:^|\s)#\s.*|<[\w -]+>|\$\{?\w+\}?|^[a-z]\w* = (?=[\w.]+\()")
_NAME = regex(r"^[-#]|[A-Za-z][\w-]*[/_.\d]|[/%\\][A-Za-z]")
_NO_TERM = regex(
    r"(?i)\w+n['’]t\b|应该|其实|可以|已经|所以|因为|[就都也还又被给对个些们不没要会先再很]"
)
_STEP_END = regex(r"&&|\|\||[;|\n]")


def says(name: str, text: str) -> bool:
    """Whether `text` has a phrase of that list in the lexicon."""
    return name in WORDS.cues(text)


def opens(name: str, text: str) -> bool:
    """Whether it starts with one."""
    found = WORDS.cues(text).of(name)
    return any(not any(map(str.isalnum, text[: cue.start])) for cue in found[:1])


def normal(text: str) -> str:
    """With `~` for the home folder, `/` in Windows paths, and continued lines joined."""
    if ":\\" in text:
        text = _WINDOWS_PATH.sub(lambda path: re.sub(r"\\+", "/", path[0]), text)
    if "/home/" in text or "/Users/" in text or "/root/" in text or "HOME" in text:
        text = _HOME.sub("~", text)
    return text.replace("\\\n", " ")


def words_of(code: str) -> list[str]:
    """Programs, flags, paths, names and numbers, in order. `--a=b` is two words."""
    return list(map(_bare, _WORD.findall(code)))


def code_words(code: str) -> list[str]:
    """Those that a copy of the code would have too."""
    return [word for word in words_of(_NOT_CODE.sub(" ", code)) if not is_filler(word)]


@lru_cache(maxsize=4096)
def names_in(text: str) -> frozenset[str]:
    """Its words, and the folders and hosts of the paths among them."""
    words = words_of(text)
    return frozenset(words).union(*(_folders(word) for word in words if "/" in word))


def has(text: str, words: Collection[str]) -> bool:
    return all(map(text.__contains__, words)) and names_in(text).issuperset(words)


def places(word: str, text: str) -> Iterator[int]:
    """Where `word` stands in the text, by itself or as the start of a path."""
    for found in _WORD.finditer(text):
        if word == (other := _bare(found[0])) or word in _folders(other):
            yield text.find(word, found.start())


def steps_of(code: str) -> list[str]:
    """The parts of a pipeline or a script, roughly: a flag belongs to the program in its part."""
    return _STEP_END.split(code)


def is_technical(word: str) -> bool:
    """Whether it is a name wherever it stands, and cannot be an ordinary word or a number."""
    return not word.isalpha() and bool(_NAME.search(word))


def is_filler(word: str) -> bool:
    """A lone letter is a name in code, unless it is "a" or "i"."""
    is_small = word in WORDS.words("filler") or word in lexicon("common").words("stop")
    return is_small and (len(word) > 1 or word in "ai")


def likeness(one: Iterable[str], other: Iterable[str]) -> float:
    """From 0, with no word in common, to 1."""
    these, those = set(one), set(other)
    return 2 * len(these & those) / (len(these) + len(those) or 1)


@lru_cache(maxsize=4096)
def terms_of(prose: str) -> frozenset[str]:
    """A lone Chinese character is none."""
    found = frozenset(stems(_NO_TERM.sub(" ", prose))) - terms_in("filler")
    return found if prose.isascii() else frozenset(i for i in found if i.isascii() or len(i) > 1)


@cache
def terms_in(name: str) -> frozenset[str]:
    """The stems of a list of words in the lexicon."""
    return frozenset(stems(" ".join(WORDS.words(name))))


def _bare(word: str) -> str:
    return word.rpartition("://")[2].rstrip("./:").removeprefix("./")


def _folders(path: str) -> list[str]:
    above = accumulate(path.split("/")[:-1], "{}/{}".format)
    return [folder for folder in above if len(folder) > 2 and not folder.isalnum()]
