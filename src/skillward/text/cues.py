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
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate
from math import inf
from typing import NamedTuple

from skillward.text.sentences import plain

_TOKEN = re.compile(
    r"((?!cannot)[a-z0-9]++(?!'t)(?:[-._][a-z0-9]+)*|n't|can(?=not)|[a-z]+?(?=n't)"
    r"|'(?:s|re|ve|ll|m|d)\b|[^\s`_])"
)
_SPELLED_OUT = {"n't": "not", "ca": "can", "wo": "will", "dont": "not"}
_BREAKS = frozenset(".,;:!?()[]<>|—–→#-…。，；：！？（）【】、")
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

    def __init__(self, cues: Iterable[Cue]) -> None:
        self._cues = list(cues)
        self.names = {cue.name for cue in self._cues}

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
        self._slots: dict[str, _Slot] = {}
        self._filed: dict[str, list[tuple[str, str]]] = {}
        self._opened_by = lru_cache(maxsize=20_000)(self._read)
        for name, phrases in lists.items():
            for phrase in phrases.replace("\n", "|").split("|"):
                for opening in phrase.replace("^", "").split(None, 1)[:1]:
                    for key in set(map(_key, self._choices(opening))):
                        self._filed.setdefault(key, []).append((name, phrase))

    def find(self, text: str) -> Cues:
        parts = _TOKEN.split(plain(text))
        tokens = list(map(_SPELLED_OUT.get, parts[1::2], parts[1::2]))
        present = set(tokens)
        found: dict[tuple[str, int], int] = {}
        for at, phrases in enumerate(map(self._opened_by, tokens)):
            for name, slots, needed in phrases:
                if needed and needed.isdisjoint(present):
                    continue
                if (end := _match(slots, 0, tokens, at)) > found.get((name, at), at):
                    found[name, at] = end
        edges = list(accumulate(map(len, parts))) if found else []
        return Cues(
            [Cue(key[0], edges[2 * key[1]], edges[2 * end - 1]) for key, end in found.items()]
        )

    def _read(self, token: str) -> list[tuple[str, list[_Slot], frozenset[str]]]:
        """The phrases that may open with this word, each with words of which it needs one."""
        filed = self._filed.get(token, []) + self._filed.get(token[:_PREFIX] + "*", [])
        phrases = [(name, [*map(self._slot, phrase.split())]) for name, phrase in filed]
        return [
            (name, slots, next((s.needed for s in slots[:0:-1] if s.needed), frozenset()))
            for name, slots in phrases
        ]

    def _slot(self, source: str) -> _Slot:
        if source not in self._slots:
            choices = () if source in "^…" else self._choices(source.strip("![]"))
            self._slots[source] = _Slot(source[0], choices)
        return self._slots[source]

    def _choices(self, slot: str) -> list[str]:
        choices = slot.split("/")
        if "{" not in slot:
            return choices
        return [each for c in choices for each in (self._words(c[1:-1]) if c[0] == "{" else [c])]


class _Slot:
    """The choices for one place in a phrase. `sign` is its first character, such as `[` or `!`."""

    def __init__(self, sign: str, choices: Iterable[str]) -> None:
        self._sign = sign
        self._runs: dict[str, list[list[str]]] = {}
        self._starts: tuple[str, ...] = ()
        self._endings: tuple[str, ...] = ()
        self._closes = False
        for choice in choices:
            if choice == "$":
                self._closes = True
            elif choice[-1] == "*":
                self._starts += (choice[:-1],)
            elif choice[0] == "*":
                self._endings += (choice[1:],)
            else:
                run = choice.split("+") if choice.isascii() else list(choice)
                self._runs.setdefault(run[0], []).append(run)
        is_loose = sign in "[!" or self._starts or self._endings or self._closes
        self.needed = frozenset(() if is_loose else self._runs)

    def ends(self, tokens: list[str], at: int) -> list[int]:
        """Each place at which it may end, if it starts at `at`."""
        if self._sign == "…":
            return _gap(tokens, at)
        if self._sign == "^":
            last = tokens[at - 1][-1] if at else "."
            return [] if last.isalnum() or last in "§/" else [at]
        token, ends = tokens[at] if at < len(tokens) else "", []
        for run in self._runs.get(token, ()):
            if tokens[at : at + len(run)] == run:
                ends.append(at + len(run))
        if not token or token in _BREAKS:
            ends += [at] * self._closes
        elif token.startswith(self._starts) or token.endswith(self._endings):
            ends.append(at + 1)
        if self._sign == "!":
            return [] if ends else [at]
        return [*ends, at] if self._sign == "[" else ends


def _match(slots: list[_Slot], index: int, tokens: list[str], at: int) -> int:
    """Where the phrase ends if its slots from `index` on fit the tokens from `at` on, or 0."""
    for end in slots[index].ends(tokens, at):
        if whole := end if index + 1 == len(slots) else _match(slots, index + 1, tokens, end):
            return whole
    return 0


def _key(choice: str) -> str:
    if choice[-1] == "*":
        return choice[:_PREFIX] + "*"
    return choice.partition("+")[0] if choice.isascii() else choice[0]


def _gap(tokens: list[str], at: int) -> list[int]:
    ends, width = [at], 0
    for token in tokens[at : at + _GAP]:
        width += 1 + token.isascii()
        if width > _GAP or token in _BREAKS:
            break
        ends.append(ends[-1] + 1)
    return ends
