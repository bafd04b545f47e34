"""What the router is measured against. Each gives a prompt's best skill and its score."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from math import log

import bm25s
import Stemmer

from benchmarks.routing.data import Sample

Best = Callable[[str], tuple[str, float]]
_STEMMER = Stemmer.Stemmer("english")


def _tokens(texts: list[str]) -> list[list[str]]:
    return bm25s.tokenize(texts, stemmer=_STEMMER, return_ids=False, show_progress=False)


def bm25(skills: Sequence[Sample]) -> Best:
    """The `bm25s` package, on the whole text."""
    index = bm25s.BM25(k1=1.2)
    index.index(_tokens([skill.text for skill in skills]), show_progress=False)

    def best(prompt: str) -> tuple[str, float]:
        scores = index.get_scores(list(set(_tokens([prompt])[0])) or ["the"])
        return skills[scores.argmax()].name, float(scores.max())

    return best


def bm25f(skills: Sequence[Sample], k1: float = 8, b: float = 0.75) -> Best:
    """The name and the description count three times, each with its own length norm."""
    loaded = [skill.load() for skill in skills]
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for field, weight in {"name": 3, "description": 3, "body": 1}.items():
        texts = _tokens([getattr(skill, field) for skill in loaded])
        mean = sum(map(len, texts)) / len(texts)
        for number, text in enumerate(texts):
            for term in text:
                counts[term][number] += weight / (1 - b + b * len(text) / mean)

    def best(prompt: str) -> tuple[str, float]:
        scores = Counter({0: 0.0})
        for found in (counts[term] for term in set(_tokens([prompt])[0])):
            rarity = log(1 + (len(skills) - len(found) + 0.5) / (len(found) + 0.5))
            scores.update({n: rarity * c * (k1 + 1) / (c + k1) for n, c in found.items()})
        ((number, score),) = scores.most_common(1)
        return skills[number].name, score

    return best


BASELINES = {"bm25s": bm25, "BM25F": bm25f}
