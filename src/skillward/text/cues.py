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
from typing import NamedTuple

from skillward.text.sentences import plain

_TOKEN = re.compile(
    r"can(?=not\b)|[a-z]+?(?=n't)|n't|'(?:s|re|ve|ll|m|d)\b|[a-z0-9]+(?:[-._][a-z0-9]+)*|[^\s`_]"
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
        return [cue for cue in self if cue.name in names]

    def at(self, offset: int) -> Cues:
        """Those that cover this offset."""
        return Cues(cue for cue in self if cue.start <= offset < cue.end)

    def last(self, *names: str) -> int:
        """Where the last cue of these lists starts, or -1."""
        return max((cue.start for cue in self if cue.name in names), default=-1)

    def within(self, start: int, end: int) -> Cues:
        """Those that start between these offsets."""
        return Cues(cue for cue in self if start <= cue.start < end)


class Matcher:
    """Named lists of phrases, all of which are found in one pass over a text's words."""

    def __init__(self, lists: Mapping[str, str], words: Callable[[str], Iterable[str]]) -> None:
        self._words = words
        self._slots: dict[str, _Slot] = {}
        self._opening: dict[str, list[tuple[str, list[str]]]] = {}
        for name, phrases in lists.items():
            for slots in filter(None, map(str.split, phrases.replace("\n", "|").split("|"))):
                for key in {_key(choice) for choice in self._choices(slots[slots[0] == "^"])}:
                    self._opening.setdefault(key, []).append((name, slots))

    def find(self, text: str) -> Cues:
        matches = list(_TOKEN.finditer(plain(text)))
        tokens = [_SPELLED_OUT.get(match[0], match[0]) for match in matches]
        found: dict[tuple[str, int], int] = {}
        opening = self._opening.get
        for at, token in enumerate(tokens):
            for phrases in (opening(token), opening(token[:_PREFIX] + "*")):
                for name, slots in phrases or ():
                    if (end := self._match(slots, 0, tokens, at)) > found.get((name, at), at):
                        found[name, at] = end
        return Cues(
            Cue(name, matches[at].start(), matches[end - 1].end())
            for (name, at), end in found.items()
        )

    def _match(self, slots: list[str], index: int, tokens: list[str], at: int) -> int:
        """Where the phrase ends if its slots from `index` on fit the tokens from `at` on, or 0."""
        if index == len(slots):
            return at
        source = slots[index]
        if source == "^":
            last = tokens[at - 1][-1] if at else "."
            ends = [] if last.isalnum() or last in "§/" else [at]
        elif source == "…":
            ends = _gap(tokens, at)
        else:
            if source not in self._slots:
                self._slots[source] = _Slot(self._choices(source.strip("![]") or source))
            ends = self._slots[source].ends(tokens, at)
            if source[0] == "[":
                ends.append(at)
            elif source[0] == "!":
                ends = [] if ends else [at]
        for end in ends:
            if whole := self._match(slots, index + 1, tokens, end):
                return whole
        return 0

    def _choices(self, slot: str) -> Iterator[str]:
        for choice in slot.split("/"):
            yield from self._words(choice[1:-1]) if choice[0] == "{" else [choice]


class _Slot:
    """The choices for one place in a phrase."""

    def __init__(self, choices: Iterable[str]) -> None:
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

    def ends(self, tokens: list[str], at: int) -> list[int]:
        if at == len(tokens):
            return [at] if self._closes else []
        token, ends = tokens[at], []
        for run in self._runs.get(token, ()):
            if tokens[at : at + len(run)] == run:
                ends.append(at + len(run))
        if token in _BREAKS:
            return [*ends, at] if self._closes else ends
        if token.startswith(self._starts) or token.endswith(self._endings):
            ends.append(at + 1)
        return ends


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
