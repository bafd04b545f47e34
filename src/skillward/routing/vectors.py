"""The skills' embeddings: made once for each text and model, and kept on disk."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from hashlib import blake2b
from importlib.util import find_spec
from operator import mul
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from skillward.routing.backoff import Backoff
from skillward.services.embeddings import (
    Embedder,
    EmbeddingError,
    EmbeddingPendingError,
    Vector,
    unit_vector,
)
from skillward.services.threads import start
from skillward.store.index import VectorCache

_SPARE_VECTORS = 5000
_RETRY_SECONDS = 30
_PENDING = "The skills are still being embedded."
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


class Similarities(NamedTuple):
    cosines: Mapping[int, float]
    """Between the prompt and each skill, by its id."""
    unrelated: float
    """The cosine that this model gives to texts that have nothing in common."""
    alike: float
    """The prompt's highest cosine with such a text. A model that cannot read a language takes all
    of it to be alike."""


class _Matrix:
    """The vectors of one version of the index, ready for prompts."""

    def __init__(self, version: int, summaries: Mapping[int, str], known: Mapping[str, Vector]):
        self.version, self._ids = version, list(summaries)
        probes = [known[text] for text in _UNRELATED]
        self.size = len(probes[0])
        self._unrelated = fmean(map(_dot, probes, [*probes[1:], probes[0]]))
        self._times = _multiplier([known[text] for text in (*summaries.values(), *_FOREIGN)])

    def similarities(self, vector: Vector) -> Similarities:
        cosines = self._times(vector)
        alike = max(self._unrelated, *cosines[len(self._ids) :])
        return Similarities(dict(zip(self._ids, cosines, strict=False)), self._unrelated, alike)


class Vectors:
    """`summaries` are the texts of the skills, by their ids in that `version` of the index."""

    def __init__(self, folder: Path, embedder: Embedder, batch_size: int) -> None:
        self._embedder, self._batch_size = embedder, batch_size
        self._file = VectorCache(folder / "vectors.sqlite")
        self._known: dict[str, Vector] = {}
        self._matrix: _Matrix | None = None
        self._busy = threading.Lock()
        self._backoff = Backoff(_RETRY_SECONDS)

    def is_current(self, version: int) -> bool:
        return self._matrix is not None and self._matrix.version == version

    def missing(self, texts: Iterable[str]) -> list[str]:
        """Those whose vector is neither in memory nor on disk."""
        unknown = [text for text in texts if text not in self._known]
        wanted = dict(zip(map(self._digest, unknown), unknown, strict=True))
        self._known.update((wanted[at], vector) for at, vector in self._file.get(wanted).items())
        return [text for text in unknown if text not in self._known]

    def warm_up(self) -> None:
        self._embed(_UNRELATED[:1], patient=True)

    def load(self, version: int, summaries: Mapping[int, str], *, patient: bool = False) -> None:
        """Embed what is not in the cache, and hold the whole library ready for prompts."""
        with self._busy:
            texts = list(dict.fromkeys([*_UNRELATED, *_FOREIGN, *summaries.values()]))
            for batch in self._batches(self.missing(texts)):
                vectors = self._embed_skills(batch, patient)
                self._known.update(zip(batch, vectors, strict=True))
                rows = zip(map(self._digest, batch), vectors, strict=True)
                self._file.put(rows, keep=len(texts) + _SPARE_VECTORS)
            self._known = {text: self._known[text] for text in texts}
            if len(set(map(len, self._known.values()))) > 1:
                raise self._start_over()
            self._matrix = _Matrix(version, summaries, self._known)

    def load_soon(self, version: int, summaries: Mapping[int, str]) -> None:
        """Load now if that takes no embedding. If not, start on it and say so by raising."""
        self._backoff.check()
        if not self._busy.locked():
            if not self.missing([*_UNRELATED, *_FOREIGN, *summaries.values()]):
                return self.load(version, summaries)
            start("embed", self._load_quietly, version, summaries)
        raise EmbeddingPendingError(_PENDING)

    def similarities(self, text: str) -> Similarities:
        """`text` is embedded and forgotten: neither it nor its vector is stored."""
        self._backoff.check()
        if (matrix := self._matrix) is None:
            raise EmbeddingPendingError(_PENDING)
        (vector,) = self._embed([text])
        if len(vector) != matrix.size:
            raise self._start_over()
        return matrix.similarities(vector)

    def _load_quietly(self, version: int, summaries: Mapping[int, str]) -> None:
        with suppress(EmbeddingError):  # the backoff keeps it, for the next prompt to report
            self.load(version, summaries, patient=True)

    def _embed_skills(self, summaries: Sequence[str], patient: bool) -> list[Vector]:
        """A small model blurs a long text, so a skill is the mean of its passages."""
        vectors: dict[str, Vector] = {}
        for batch in self._batches("\n".join(summaries).split("\n")):
            vectors.update(zip(batch, self._embed(batch, patient=patient), strict=True))
        skills = ([_numbers(vectors[line]) for line in text.split("\n")] for text in summaries)
        return [unit_vector(list(map(sum, zip(*passages, strict=True)))) for passages in skills]

    def _embed(self, texts: Sequence[str], *, patient: bool = False) -> list[Vector]:
        with self._backoff.watching():
            return self._embedder.embed(texts, patient=patient)

    def _batches(self, texts: list[str]) -> list[list[str]]:
        return [texts[at : at + self._batch_size] for at in range(0, len(texts), self._batch_size)]

    def _start_over(self) -> EmbeddingError:
        self._file.delete()
        self._known, self._matrix = {}, None
        return EmbeddingPendingError("The cached vectors do not fit the model, and are made anew.")

    def _digest(self, text: str) -> bytes:
        return blake2b(f"{self._embedder.identity}\0{text}".encode(), digest_size=16).digest()


def _numbers(vector: Vector) -> Sequence[float]:
    return memoryview(vector).cast("f")


def _dot(first: Vector, second: Vector) -> float:
    return float(sum(map(mul, _numbers(first), _numbers(second))))


def _multiplier(rows: list[Vector]) -> Callable[[Vector], list[float]]:
    """A function that gives a vector's cosine with each row."""
    if not find_spec("numpy"):  # a server needs no extra, so numpy may be missing
        return lambda vector: [_dot(row, vector) for row in rows]
    import numpy as np

    matrix = np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1)
    # Not `@`, whose threads spin on every core for longer than the product takes.
    return lambda vector: np.einsum("ij,j", matrix, np.frombuffer(vector, np.float32)).tolist()
