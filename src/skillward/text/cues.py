"""Finds listed phrases in a sentence. No regular expression is compiled, so first use is cheap.

A list has phrases between `|` or line breaks. A phrase is a row of slots between spaces:

    not [really/ever] work/works !around/from $

- `a/b+c`: the word `a`, or the words `b c`. Chinese needs no `+`: each character is a word.
- `[a/b]`: the same, or nothing. `!a/b`: what comes next is none of these.
- `fail*`, `*ly`, `*`: a word with that start, a word with that end, any word.
- `…`: up to five words of the same clause, or ten Chinese characters.
- `^`, `$`: the start and the end of a clause. `$` may also be a choice, as in `$/and`.
- `{name}`: the choices of the word list `name`.
- `§`: inline code or a value, where the caller has put that sign in its place.

A phrase opens with words or `fail*`, perhaps after `^`. Case, emphasis and backticks are ignored.
"Doesn't" is read as `does not`, "can't" and "cannot" as `can not`, "it's" as `it 's`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from math import inf
from operator import attrgetter
from typing import NamedTuple

from skillward.text.sentences import plain

_TOKEN = re.compile(
    r"((?!cannot)[a-z0-9]++(?!'t)(?:[-._][a-z0-9]+)*|n't|can(?=not)|[a-z]+?(?=n't)"
    r"|'(?:s|re|ve|ll|m|d)\b|[^\s`_])"
)
_SPELLED_OUT = {"n't": "not", "ca": "can", "wo": "will", "dont": "not"}
_BREAKS = frozenset([*".,;:!?()[]<>|—–→#-…。，；：！？（）【】、", ""])
_JOINS = frozenset("§/&")  # like a word, these keep a clause going
_NAME = attrgetter("name")
_GAP = 10  # a Chinese character counts 1, and any other word 2
_PREFIX = 3  # letters by which a phrase that opens with `fail*` is looked up


class Cue(NamedTuple):
    """A place in a text where a phrase of the list `name` stands."""

    name: str
    start: int
    end: int


class Cues:
    """The cues of one text, in order. `"hedge" in cues` asks for a list by its name."""

    __slots__ = ("_cues", "names")

    def __init__(self, cues: list[Cue]) -> None:
        self._cues, self.names = cues, set(map(_NAME, cues))

    def __iter__(self) -> Iterator[Cue]:
        return iter(self._cues)

    def __len__(self) -> int:
        return len(self._cues)

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def has(self, *names: str) -> bool:
        return not self.names.isdisjoint(names)

    def of(self, *names: str) -> list[Cue]:
        return [cue for cue in self._cues if cue.name in names]

    def at(self, offset: int) -> Cues:
        """Those that cover this offset."""
        return Cues([cue for cue in self._cues if cue.start <= offset < cue.end])

    def last(self, name: str, before: float = inf) -> int:
        """Where the last such cue before this offset starts, or -1."""
        starts = [c.start for c in self._cues if c.name == name and c.start < before]
        return starts[-1] if starts else -1

    def within(self, start: int, end: int) -> Cues:
        """Those that start between these offsets."""
        return Cues([cue for cue in self._cues if start <= cue.start < end])


class Matcher:
    """Named lists of phrases, all of which are found in one pass over a text's words.

    A phrase is only filed under its opening words at first, and read when one of them turns up.
    """

    def __init__(self, lists: Mapping[str, str], words: Callable[[str], Iterable[str]]) -> None:
        self._words = words
        self._slot = cache(self._read_slot)
        self._opened_by = lru_cache(maxsize=20_000)(self._read_phrases)
        self._filed: dict[str, list[tuple[str, str, list[str]]]] = {}
        for name, phrases in lists.items():
            for phrase in filter(None, map(str.split, phrases.replace("\n", "|").split("|"))):
                for choice in self._choices(phrase[phrase[0] == "^"]):
                    key = choice[:_PREFIX] + "*" if choice[-1] == "*" else _run(choice)[0]
                    self._filed.setdefault(key, []).append((name, choice, phrase))

    def find(self, text: str) -> Cues:
        parts = _TOKEN.split(plain(text))
        tokens = [*map(_SPELLED_OUT.get, parts[1::2], parts[1::2]), ""]
        lacks = set(tokens).isdisjoint
        found: dict[tuple[str, int], int] = {}
        for at, phrases in enumerate(map(self._opened_by, tokens)):
            for name, opens_clause, slots, followers, needed in phrases:
                if (followers and tokens[at + 1] not in followers) or (needed and lacks(needed)):
                    continue
                if opens_clause and (tokens[at - 1][-1:].isalnum() or tokens[at - 1] in _JOINS):
                    continue
                if (end := _match(slots, tokens, at + 1)) > found.get((name, at), 0):
                    found[name, at] = end
        edges = list(accumulate(map(len, parts))) if found else []
        return Cues(
            [Cue(key[0], edges[2 * key[1]], edges[2 * end - 1]) for key, end in found.items()]
        )

    def _read_phrases(self, token: str) -> list[_Rest]:
        """What remains of each phrase that opens with this word."""
        filed = self._filed.get(token, []) + self._filed.get(token[:_PREFIX] + "*", [])
        phrases = []
        for name, choice, phrase in filed:
            if choice[-1] != "*" or token.startswith(choice[:-1]):
                opens_clause = phrase[0] == "^"
                slots = [*map(self._slot, _run(choice)[1:] + phrase[opens_clause + 1 :])]
                first, *later = [slot.needed for slot in slots] or [frozenset()]
                needed = next(filter(None, reversed(later)), frozenset())
                phrases.append((name, opens_clause, slots, first, needed))
        return phrases

    def _read_slot(self, source: str) -> _Slot:
        return _Slot(source[0], self._choices(source.strip("![]") or source))

    def _choices(self, slot: str) -> list[str]:
        choices = slot.split("/")
        if "{" not in slot:
            return choices
        return [each for c in choices for each in (self._words(c[1:-1]) if c[0] == "{" else [c])]


class _Slot:
    """The choices for one place in a phrase. `sign` is its first character, such as `[` or `!`."""

    def __init__(self, sign: str, choices: Sequence[str]) -> None:
        self._sign, self._closes = sign, "$" in choices
        self._starts = tuple(choice[:-1] for choice in choices if choice[-1] == "*")
        self._endings = tuple(c[1:] for c in choices if c[0] == "*" and c != "*")
        self._runs: dict[str, list[list[str]]] = {}
        for run in (_run(choice) for choice in choices if "*" not in choice and choice != "$"):
            self._runs.setdefault(run[0], []).append(run)
        is_loose = sign in "[!…" or self._starts or self._endings or self._closes
        self.needed = frozenset(() if is_loose else self._runs)
        """It starts with one of these words. Empty if others may do too."""

    def ends(self, tokens: list[str], at: int) -> list[int]:
        """Each place at which it may end, if it starts at `at`. The last token is empty."""
        if self._sign == "…":
            return _gap(tokens, at)
        token, ends = tokens[at], []
        for run in self._runs.get(token, ()):
            if tokens[at : at + len(run)] == run:
                ends.append(at + len(run))
        if token in _BREAKS:
            ends += [at] * self._closes
        elif token.startswith(self._starts) or token.endswith(self._endings):
            ends.append(at + 1)
        if self._sign == "!":
            return [] if ends else [at]
        return [*ends, at] if self._sign == "[" else ends


_Rest = tuple[str, bool, list[_Slot], frozenset[str], frozenset[str]]
"""A phrase after its first word: its list, whether it opens a clause, its slots, the words of which
one must come next, and those of which one must come later."""


def _match(slots: list[_Slot], tokens: list[str], at: int) -> int:
    """Where the slots end if they fit the tokens from `at` on, or 0."""
    if not slots:
        return at
    for end in slots[0].ends(tokens, at):
        if whole := _match(slots[1:], tokens, end):
            return whole
    return 0


def _run(choice: str) -> list[str]:
    """The words of a choice."""
    return choice.split("+") if choice.isascii() else list(choice)


def _gap(tokens: list[str], at: int) -> list[int]:
    ends, width = [at], 0
    for token in tokens[at : at + _GAP]:
        width += 1 + token.isascii()
        if width > _GAP or token in _BREAKS:
            break
        ends.append(ends[-1] + 1)
    return ends
