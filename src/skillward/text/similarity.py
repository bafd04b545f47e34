"""Finds the descriptions that say nearly the same as a given one, by TF-IDF cosine.

A term counts once in a description: repeating a product's name does not make siblings alike.
"""

from __future__ import annotations

import math
import zlib
from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from skillward.text.words import is_unspaced, stems

# A small library says little about which words are common. Weights are computed as if it had this
# many more skills, and a word that only two skills share is as rare as a word can be. Otherwise
# what twins have in common would count for least.
_UNSEEN_SKILLS = 10
_RAREST = 2
_LONG_LINE = 28
_SKETCH = 12
_ROUNDING = 1e-9

# What any description may say, beside the stop words of any text.
_FILLER = """
    ask help mention need request say skill someone trigger use user want whenever
    技能 适用 用于 用户 使用 需要 想要
"""


class Descriptions:
    """An inverted index. Weights are worked out when asked for, so a change costs one member."""

    def __init__(self, texts: Mapping[str, str], known: Mapping[str, frozenset[str]] = {}) -> None:
        self._texts: dict[str, str] = {}
        self._terms: dict[str, frozenset[str]] = {}
        self._holders: defaultdict[str, set[str]] = defaultdict(set)
        self.known = dict(known)
        """The terms of each text. A later index can be given them, and so is quicker to make."""
        self.update(texts)

    def update(self, texts: Mapping[str, str]) -> None:
        """Make these the members, by their keys."""
        for key, _ in self._texts.items() - texts.items():
            for term in self._terms.pop(key):
                self._holders[term].remove(key)
                if not self._holders[term]:
                    del self._holders[term]
        for key in texts.keys() - self._terms.keys():
            self._terms[key] = self.known.get(texts[key]) or _terms_of(texts[key])
            for term in self._terms[key]:
                self._holders[term].add(key)
        self._texts, self.known = dict(texts), {t: self._terms[key] for key, t in texts.items()}
        self._weights, self._lengths = _Weights(self._holders, len(texts)), dict[str, float]()

    def similar(self, text: str, threshold: float) -> list[tuple[str, float]]:
        """The members whose cosine with `text` is `threshold` or more, and not zero; best first.

        A member whose own text is asked about is among them.
        """
        terms = self.known.get(text) or _terms_of(text)
        weight = self._weights.__getitem__
        total = sum(map(weight, terms))
        least = total * (threshold**2 - _ROUNDING)  # the shared weight that the threshold takes
        found = []
        for key in self._candidates(terms, may_lack=total - least):
            other = self._terms[key]
            shared = sum(map(weight, terms & other))
            if shared < least:
                continue
            if key not in self._lengths:
                self._lengths[key] = sum(map(weight, other))
            cosine = round(shared / math.sqrt(total * self._lengths[key]), 9)
            if cosine >= threshold:
                found.append((key, cosine))
        return sorted(found, key=lambda pair: (-pair[1], pair[0]))

    def pairs(self, threshold: float) -> dict[tuple[str, str], float]:
        """The keys, in order, of each two members that are `similar`, with their cosine.

        Weight is added up along the index, less the commonest terms, which alone are too light.
        """
        weight, found = self._weights.__getitem__, {}
        norms = {key: math.sqrt(sum(map(weight, terms))) for key, terms in self._terms.items()}
        for key, terms in self._terms.items():
            least, skipped = (threshold - _ROUNDING) * norms[key], 0.0
            shared = defaultdict[str, float](float)
            for each, term in sorted((weight(term), term) for term in terms):
                if skipped + each < least**2:
                    skipped += each
                    continue
                for other in self._holders[term]:
                    shared[other] += each
            for other, part in shared.items():
                if key < other and part + skipped >= least * norms[other]:
                    found[key, other] = round(self.cosine(key, other), 9)
        return {pair: cosine for pair, cosine in found.items() if cosine >= threshold}

    def cosine(self, one: str, other: str) -> float:
        """Of two members, by their keys. 0 if either is none."""
        mine, theirs = (self._terms.get(key, frozenset()) for key in (one, other))
        shared, *lengths = (
            sum(map(self._weights.__getitem__, t)) for t in (mine & theirs, mine, theirs)
        )
        return shared and shared / math.sqrt(math.prod(lengths))

    def _candidates(self, terms: frozenset[str], may_lack: float) -> set[str]:
        """Prefix filtering: a member that lacks more weight than this cannot reach the threshold.

        So it holds two of the rarest terms, and the long lists of common terms are never read.
        """
        once: set[str] = set()
        twice: set[str] = set()
        heaviest = seen = 0.0
        for term in sorted(terms, key=self._weights.__getitem__, reverse=True):
            if holders := self._holders.get(term):
                twice |= once & holders
                if seen <= may_lack:
                    once |= holders
                heaviest = heaviest or self._weights[term]
            seen += self._weights[term]
            if seen - heaviest > may_lack:
                return twice
        return once


class _Weights(dict[str, float]):
    """The square of each term's inverse document frequency."""

    def __init__(self, holders: Mapping[str, set[str]], members: int) -> None:
        self._holders, self._size = holders, members + _UNSEEN_SKILLS

    def __missing__(self, term: str) -> float:
        weight = math.log(self._size / max(len(self._holders.get(term, ())), _RAREST)) ** 2
        if term in self._holders:
            self[term] = weight
        return weight


def line_sketch(text: str) -> tuple[int, ...]:
    """A MinHash of the longer lines: texts share about as much of it as they do of those lines."""
    lines = text.encode(errors="replace").split(b"\n")
    long = {line.strip(b" \t#*->.0123456789") for line in lines if len(line) >= _LONG_LINE}
    return tuple(sorted(map(zlib.crc32, long - {b""}))[:_SKETCH])


def _terms_of(text: str) -> frozenset[str]:
    """Word stems; in scripts without spaces, characters and pairs of them."""
    terms = {*stems(text)} - _filler()
    characters = filter(is_unspaced, "".join(terms)) if not text.isascii() else ()
    return frozenset([*terms, *characters] or text.casefold().split())


@cache
def _filler() -> set[str]:
    return {*stems(_FILLER)}
