"""The skills' embeddings: made once for each text and model, and kept on disk."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from hashlib import blake2b
from importlib.util import find_spec
from operator import mul
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from skillward.routing.ranking.matching import Similarities
from skillward.services.embeddings import Embedder, EmbeddingError, Vector
from skillward.services.embeddings.interface import unit_vector
from skillward.services.threads import start
from skillward.store.index import VectorCache

_SPARE_VECTORS = 5000
_RETRY_SECONDS = 30
# Models differ widely in the cosine that they give to unrelated texts. These measure it.
_UNRELATED = (
    "My grandmother's garden smells of lavender after the rain.",
    "pdf forms: Fill in and merge PDF forms. Use when a form must be completed.",
    "Who won the football match last night?",
    "database migration: Plan and apply changes to the schema of a SQL database.",
)
# A model that cannot read one of these languages finds every prompt in it close to its line here.
_FOREIGN = (
    "雨后奶奶的花园里有薰衣草的香味。",
    "雨上がりの祖母の庭はラベンダーの香りがする。",
    "비가 온 뒤 할머니의 정원에서는 라벤더 향기가 난다.",
    "После дождя в саду у бабушки пахнет лавандой.",
    "Nach dem Regen duftet es im Garten meiner Großmutter nach Lavendel.",
    "Après la pluie, le jardin de ma grand-mère sent la lavande.",
    "Después de la lluvia, el jardín de mi abuela huele a lavanda.",
)
_PROBES = (*_UNRELATED, *_FOREIGN)


class EmbeddingPendingError(EmbeddingError):
    """The library is being embedded in the background."""


class _Loaded(NamedTuple):
    version: int
    ids: list[int]
    dot: Callable[[Vector], list[float]]
    dimensions: int
    unrelated: float


class Vectors:
    def __init__(self, folder: Path, embedder: Embedder, batch_size: int) -> None:
        self._embedder, self._batch_size = embedder, batch_size
        self._file = VectorCache(folder / "vectors.sqlite")
        self._known: dict[str, Vector] = {}
        self._loaded: _Loaded | None = None
        self._busy = threading.Lock()
        self._failure = 0.0, ""

    def is_current(self, version: int) -> bool:
        return self._loaded is not None and self._loaded.version == version

    def missing(self, summaries: Mapping[int, str]) -> int:
        self._read_cached(list(summaries.values()))
        return sum(text not in self._known for text in summaries.values())

    def warm_up(self) -> None:
        self._embed(_UNRELATED[:1], patient=True)

    def load(self, version: int, summaries: Mapping[int, str], *, patient: bool = False) -> None:
        """Embed what is not in the cache, and hold the whole library ready for prompts."""
        with self._busy:
            texts = list(dict.fromkeys([*_PROBES, *summaries.values()]))
            self._read_cached(texts)
            wanted = [text for text in texts if text not in self._known]
            for first in range(0, len(wanted), self._batch_size):
                batch = wanted[first : first + self._batch_size]
                self._store(
                    batch, self._embed_skills(batch, patient), keep=len(texts) + _SPARE_VECTORS
                )
            known = self._known = {text: self._known[text] for text in texts}
            if len(sizes := set(map(len, known.values()))) > 1:
                raise self._start_over()
            probes = [known[text] for text in _UNRELATED]
            unrelated = fmean(map(_dot, probes, [*probes[1:], probes[0]]))
            dot = _matrix([known[text] for text in (*summaries.values(), *_FOREIGN)])
            self._loaded = _Loaded(version, list(summaries), dot, sizes.pop(), unrelated)

    def load_soon(self, version: int, summaries: Mapping[int, str]) -> None:
        """Load now if that takes no embedding. If not, start on it and say so by raising."""
        self._raise_recent_failure()
        if not self._busy.locked():
            if not self.missing({**dict(enumerate(_PROBES, -len(_PROBES))), **summaries}):
                return self.load(version, summaries)
            start("embed", self._load_quietly, version, summaries)
        raise EmbeddingPendingError("The skills are still being embedded.")

    def similarities(self, text: str) -> Similarities:
        """`text` is embedded and forgotten: neither it nor its vector is stored."""
        self._raise_recent_failure()
        if (loaded := self._loaded) is None:
            raise EmbeddingPendingError("The skills are still being embedded.")
        (vector,) = self._embed([text])
        if len(vector) != loaded.dimensions:
            raise self._start_over()
        cosines = loaded.dot(vector)
        alike = max(loaded.unrelated, *cosines[len(loaded.ids) :])
        return Similarities(dict(zip(loaded.ids, cosines, strict=False)), loaded.unrelated, alike)

    def _load_quietly(self, version: int, summaries: Mapping[int, str]) -> None:
        with suppress(EmbeddingError):  # kept in `_failure`, for the next prompt to report
            self.load(version, summaries, patient=True)

    def _embed_skills(self, summaries: Sequence[str], patient: bool) -> list[Vector]:
        """A small model blurs a long text, so a skill is the mean of its passages."""
        passages = [passage for summary in summaries for passage in summary.split("\n")]
        vectors: dict[str, Sequence[float]] = {}
        for first in range(0, len(passages), self._batch_size):
            batch = passages[first : first + self._batch_size]
            vectors.update(
                zip(batch, map(_numbers, self._embed(batch, patient=patient)), strict=True)
            )
        rows = ([vectors[passage] for passage in summary.split("\n")] for summary in summaries)
        return [unit_vector(list(map(sum, zip(*own, strict=True)))) for own in rows]

    def _embed(self, texts: Sequence[str], *, patient: bool = False) -> list[Vector]:
        try:
            vectors = self._embedder.embed(texts, patient=patient)
        except EmbeddingError as error:
            self._failure = time.monotonic() + _RETRY_SECONDS, str(error)
            raise
        self._failure = 0.0, ""
        return vectors

    def _raise_recent_failure(self) -> None:
        """A server that hangs may slow one turn, but not each of those that follow."""
        until, message = self._failure
        if time.monotonic() < until:
            raise EmbeddingError(message)

    def _start_over(self) -> EmbeddingError:
        self._file.delete()
        self._known, self._loaded = {}, None
        return EmbeddingPendingError("The cached vectors do not fit the model, and are made anew.")

    def _digests(self, texts: Sequence[str]) -> list[bytes]:
        identity = self._embedder.identity
        return [blake2b(f"{identity}\0{text}".encode(), digest_size=16).digest() for text in texts]

    def _read_cached(self, texts: Sequence[str]) -> None:
        wanted = [text for text in texts if text not in self._known]
        digests = dict(zip(self._digests(wanted), wanted, strict=True))
        self._known.update((digests[at], vector) for at, vector in self._file.get(digests).items())

    def _store(self, texts: Sequence[str], vectors: Sequence[Vector], keep: int) -> None:
        self._known.update(zip(texts, vectors, strict=True))
        self._file.put(zip(self._digests(texts), vectors, strict=True), keep)


def _numbers(vector: Vector) -> Sequence[float]:
    return memoryview(vector).cast("f")


def _dot(first: Vector, second: Vector) -> float:
    return float(sum(map(mul, _numbers(first), _numbers(second))))


def _matrix(rows: list[Vector]) -> Callable[[Vector], list[float]]:
    """A function that gives a vector's cosine with each row."""
    if not rows or not find_spec("numpy"):  # a server needs no extra, so numpy may be missing
        return lambda vector: [_dot(row, vector) for row in rows]
    import numpy as np

    matrix = np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1)
    # Not `@`, whose threads spin on every core for longer than the product takes.
    return lambda vector: np.einsum("ij,j", matrix, np.frombuffer(vector, np.float32)).tolist()
