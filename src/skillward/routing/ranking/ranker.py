"""The ranker of one library: keeps its index current, and answers prompts from it."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar
from zlib import crc32

from skillward import __version__
from skillward.errors import SkillwardError
from skillward.routing.ranking import scoring
from skillward.routing.ranking import weights as fitted
from skillward.routing.ranking.matching import Comparison, Similarities, compare
from skillward.routing.ranking.mentions import without_negated
from skillward.routing.ranking.pasted import split_prompt
from skillward.routing.ranking.result import Fallback, IndexStatus, Mode, Ranking
from skillward.settings import Settings
from skillward.store.cache_file import CacheLostError
from skillward.store.index import IndexRecord, IndexView, SearchIndex

if TYPE_CHECKING:
    from skillward.routing.ranking.overlay import DraftChanges
    from skillward.routing.ranking.vectors import Vectors
    from skillward.skills.skill import Skill
    from skillward.store.cards import Card

T = TypeVar("T")
_FORMAT = 12
"""Goes up when a skill would get a different entry, so that old indexes are left behind."""
_BATCH = 500
_AT_ONCE = 100  # a second's work
_SAVED_INDEXES = 16
_GIST_CHARS = 200  # the model's time grows with the text, and in hybrid mode words cover the rest


class Listed(Protocol):
    """A skill that can be ranked. The catalog's entries are of this kind."""

    @property
    def name(self) -> str: ...

    @property
    def stamp(self) -> int:
        """Differs whenever the skill may have changed."""

    def load(self) -> Skill: ...


class _Outline:
    """A skill without its body, which takes a fifth of the time to index."""

    stamp = -1

    def __init__(self, skill: Listed) -> None:
        self.name, self._skill = skill.name, skill

    def load(self) -> Skill:
        whole = self._skill.load()
        return whole.of(whole.folder, whole.text.removesuffix(whole.body))


class CardSource(Protocol):
    def version(self) -> int:
        """Differs after any card has changed."""

    def versions(self) -> Mapping[str, int]:
        """The same for each skill that has a card, by its name."""

    def of(self, skill: Skill) -> Card | None: ...


class Ranker:
    """Safe to share between threads, and its cache between processes.

    `skills` lists the library. It is called by `refresh`, and when there is no sound index.
    Libraries that share a cache folder must differ in `scope`. Without a cache folder that can be
    written, the index lasts as long as the ranker.
    """

    def __init__(
        self,
        skills: Callable[[], Iterable[Listed]],
        cache: Path | None,
        settings: Settings,
        scope: str = "",
        *,
        cards: CardSource | None = None,
        index_in_background: bool = False,
    ) -> None:
        self.settings, self.index_in_background = settings, index_in_background
        self.behind = False
        """Skills are indexed by their frontmatter alone, or as they were, for now."""
        if cache is None or (cache.exists() and not os.access(cache, os.W_OK)):
            import tempfile

            self._scratch = tempfile.TemporaryDirectory(prefix="skillward-")
            cache = Path(self._scratch.name)
        self._skills, self._cards, self._cache = skills, cards, cache
        mix = fitted.TERMS, fitted.CARD, fitted.PAIRS
        identity = ascii((__version__, _FORMAT, mix, settings.max_skill_chars, scope))
        self._index = SearchIndex(cache / f"ranking-{crc32(identity.encode()):08x}.sqlite")
        self._refreshing = threading.Lock()

    def refresh(self, *, rebuild: bool = False) -> int:
        """Index the skills that changed, drop those that are gone, and say how many that was."""
        with self._refreshing:
            if rebuild:
                self._index.delete()
            try:
                return self._update()
            except CacheLostError:
                return self._update()

    def embed(self, mode: Mode | None = None, *, patient: bool = False) -> Fallback | None:
        """Get the embeddings ready, if the mode uses any. Says why, if they are not ready.

        If `patient`, it waits for a server to load its model, which may take minutes.
        """
        if self._mode(mode) == "deterministic":
            return None
        try:
            if patient:
                self._vectors.warm_up()
            self._load_vectors(True, patient)
        except SkillwardError as error:
            return _fallback(error)
        return None

    def rank(
        self,
        prompt: str,
        *,
        mode: Mode | None = None,
        weights: Mapping[str, float] | None = None,
        hints: Mapping[str, float] | None = None,
        include: Collection[str] = (),
        exclude: Collection[str] = (),
        wait: bool = False,
    ) -> Ranking:
        """Rank the library as of the last `refresh`.

        What a skill scores above the threshold is multiplied by its entry in `weights`. `hints`
        adds another search's opinion of it, from 0 to 1. Skills in `include` are scored however
        badly they fit; those in `exclude` are left out, unless they are asked for by name.
        Without `wait`, skills that lack a vector are embedded in the background, and the ranking
        falls back to deterministic until they have one.
        """
        mode = self._mode(mode)
        similarities, fallback, started = None, None, time.perf_counter()
        if mode != "deterministic":
            try:
                similarities = self._similarities(prompt, mode, wait)
            except SkillwardError as error:
                mode, fallback = "deterministic", _fallback(error)
        embedding_ms = 1000 * (time.perf_counter() - started) if similarities or fallback else 0.0
        if hints:
            include = [*include, *(name for name in hints if name not in exclude)]
        comparison = self._read(lambda now: compare(prompt, now, similarities, include, exclude))
        candidates = scoring.rank(comparison, mode, self.settings, weights or {}, hints or {})
        return Ranking(candidates, mode, fallback, embedding_ms, comparison.query.carded)

    def compare(self, prompt: str, mode: Mode, include: Collection[str] = ()) -> Comparison:
        """The measurements behind a ranking, for explaining it and for fitting the weights."""
        similarities = None if mode == "deterministic" else self._similarities(prompt, mode, True)
        return self._read(lambda now: compare(prompt, now, similarities, include))

    def assuming(self, changes: Mapping[str, Skill | None]) -> DraftRanker:
        """The library as it would be with these skills, by name, replaced, added or removed."""
        from skillward.routing.ranking.overlay import DraftChanges

        records: dict[str, IndexRecord | None] = dict.fromkeys(changes)
        records |= {s.name: self._record(s, s.name) for s in changes.values() if s}
        return DraftRanker(self, self._read(lambda now: DraftChanges(now, records)))

    def status(self, mode: Mode | None = None) -> IndexStatus:
        """Embeds nothing. Raises `EmbeddingError` if the embedding settings are not allowed."""
        summaries = self._read(IndexView.summaries)
        if self._mode(mode) == "deterministic":
            return IndexStatus(len(summaries), None)
        return IndexStatus(len(summaries), len(summaries) - self._vectors.missing(summaries))

    def _mode(self, mode: Mode | None) -> Mode:
        chosen = mode or self.settings.routing_mode
        return "deterministic" if chosen == "model" else chosen

    def _read(self, question: Callable[[IndexView], T]) -> T:
        try:
            with self._index.snapshot() as now:
                if now.complete:
                    return question(now)
        except CacheLostError:
            pass
        self.refresh()
        with self._index.snapshot() as now:
            return question(now)

    def _update(self) -> int:
        listed = {skill.name: skill for skill in reversed(list(self._skills()))}
        stamps = tuple([skill.stamp for skill in listed.values()])
        # Stamps are numbers, whose hash is the same in every process.
        listing = hash((stamps, crc32("\0".join(listed).encode(errors="replace"))))
        listing = hash((listing, self._cards.version())) if self._cards else listing
        with self._index.snapshot() as now:
            if now.listing == listing:
                self.behind = False
                return 0
            indexed = now.stamps()
        cards = self._cards.versions() if self._cards else {}
        removed = indexed.keys() - listed.keys()
        changed = [
            skill
            for name, skill in reversed(listed.items())
            if indexed.get(name) != skill.stamp ^ cards.get(name, 0)
        ]
        self.behind = self.index_in_background and len(changed) > _AT_ONCE
        if self.behind:
            changed = [_Outline(skill) for skill in changed if skill.name not in indexed]
        if removed:
            self._index.write([], removed)
        for start in range(0, len(changed), _BATCH):
            self._index.write(self._records(changed[start : start + _BATCH], cards))
        if not now.complete:
            self._index.mark_complete(len(listed))
            self._drop_old_indexes()
        elif not (removed or changed or self.behind):
            self._index.confirm(now.version, listing)
        return len(removed) + len(changed)

    def _records(
        self, skills: Sequence[Listed], cards: Mapping[str, int]
    ) -> list[tuple[int, IndexRecord]]:
        return [(s.stamp ^ cards.get(s.name, 0), self._record(s.load(), s.name)) for s in skills]

    def _record(self, skill: Skill, name: str) -> IndexRecord:
        # Imported here: a prompt on a library that has not changed needs neither YAML nor Markdown.
        from skillward.routing.ranking.entry import make_record
        from skillward.routing.ranking.fields import read_fields

        card = self._cards.of(skill) if self._cards else None
        return make_record(name, read_fields(skill, self.settings.max_skill_chars), card)

    def _drop_old_indexes(self) -> None:
        with suppress(OSError):
            saved = sorted(self._cache.glob("ranking-*.sqlite"), key=lambda p: p.stat().st_mtime)
            for stale in saved[:-_SAVED_INDEXES]:
                stale.unlink()

    @cached_property
    def _vectors(self) -> Vectors:
        from skillward.routing.ranking.vectors import Vectors
        from skillward.services.embeddings import make_embedder

        embedder = make_embedder(self.settings)
        return Vectors(self._cache, embedder, self.settings.embedding_batch_size)

    def _load_vectors(self, wait: bool, patient: bool = False) -> None:
        vectors = self._vectors
        if not vectors.is_current(self._read(lambda now: now.version)):
            current = self._read(lambda now: (now.version, now.summaries()))
            if wait:
                vectors.load(*current, patient=patient)
            else:
                vectors.load_soon(*current)

    def _similarities(self, prompt: str, mode: Mode, wait: bool) -> Similarities:
        self._load_vectors(wait)
        request, pasted = split_prompt(prompt)
        text = f"{without_negated(request)}\n{pasted[:200]}".strip()
        return self._vectors.similarities(text[:_GIST_CHARS] if mode == "hybrid" else text)


class DraftRanker:
    """A library that does not exist yet. It ranks deterministically, and writes nothing."""

    def __init__(self, ranker: Ranker, changes: DraftChanges) -> None:
        self._ranker, self._changes = ranker, changes

    def rank(self, prompt: str, *, include: Collection[str] = ()) -> Ranking:
        from skillward.routing.ranking.overlay import Overlay

        comparison = self._ranker._read(
            lambda now: compare(prompt, Overlay(now, self._changes), None, include)
        )
        return Ranking(scoring.rank(comparison, "deterministic", self._ranker.settings, {}, {}))


def _fallback(error: SkillwardError) -> Fallback:
    from skillward.routing.ranking.vectors import EmbeddingPendingError

    pending = isinstance(error, EmbeddingPendingError)
    return Fallback("embedding_pending" if pending else "embedding_failed", str(error))
