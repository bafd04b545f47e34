"""The ranker of one library: keeps its index current, and answers prompts from it."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from zlib import crc32

from skillward import __version__
from skillward.errors import SkillwardError
from skillward.routing.ranking import scoring
from skillward.routing.ranking import weights as fitted
from skillward.routing.ranking.cache_file import CacheLostError
from skillward.routing.ranking.comparison import Comparison, Similarities, compare
from skillward.routing.ranking.entry import FORMAT, Record, make_record
from skillward.routing.ranking.index import Index, Snapshot
from skillward.routing.ranking.listed import Listed, Outline
from skillward.routing.ranking.mentions import without_negated
from skillward.routing.ranking.pasted import split_prompt
from skillward.routing.ranking.result import Fallback, Mode, Ranking, Status
from skillward.settings.ranking import RankingSettings

if TYPE_CHECKING:
    from skillward.routing.ranking.overlay import Changes
    from skillward.routing.ranking.vectors import Vectors
    from skillward.skills.skill import Skill
    from skillward.workspace import Workspace

T = TypeVar("T")
_BATCH = 500
_AT_ONCE = 100  # a second's work
_SAVED_INDEXES = 16
_GIST_CHARS = 200  # the model's time grows with the text, and in hybrid mode words cover the rest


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
        settings: RankingSettings,
        scope: str = "",
        *,
        index_in_background: bool = False,
    ) -> None:
        self.settings, self.index_in_background = settings, index_in_background
        self.behind = False
        """Skills are indexed by their frontmatter alone, or as they were, for now."""
        if cache is None or (cache.exists() and not os.access(cache, os.W_OK)):
            import tempfile

            self._scratch = tempfile.TemporaryDirectory(prefix="skillward-")
            cache = Path(self._scratch.name)
        self._skills, self._cache = skills, cache
        identity = ascii(
            (__version__, FORMAT, fitted.TERMS, fitted.PAIRS, settings.max_skill_chars, scope)
        )
        self._index = Index(cache / f"ranking-{crc32(identity.encode()):08x}.sqlite")
        self._refreshing = threading.Lock()

    @classmethod
    def of(cls, workspace: Workspace) -> Ranker:
        """Over all that the catalog lists as of its last refresh, hidden skills included."""
        scope = "\0".join(str(root.path) for root in workspace.roots)
        return cls(lambda: workspace.catalog.entries, workspace.cache, workspace.settings, scope)

    def refresh(self, *, rebuild: bool = False) -> int:
        """Index the skills that changed, drop those that are gone, and say how many that was."""
        with self._refreshing:
            if rebuild:
                self._index.delete()
            try:
                return self._update()
            except CacheLostError:
                return self._update()

    def embed(self, mode: Mode | None = None, *, wait: bool = True) -> Fallback | None:
        """Get the embeddings ready, if the mode uses any. Says why, if they are not ready."""
        if self._mode(mode) == "deterministic":
            return None
        try:
            self._load_vectors(wait)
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
        return Ranking(candidates, mode, fallback, embedding_ms)

    def compare(self, prompt: str, mode: Mode, include: Collection[str] = ()) -> Comparison:
        """The measurements behind a ranking, for explaining it and for fitting the weights."""
        similarities = None if mode == "deterministic" else self._similarities(prompt, mode, True)
        return self._read(lambda now: compare(prompt, now, similarities, include))

    def assuming(self, changes: Mapping[str, Skill | None]) -> Draft:
        """The library as it would be with these skills, by name, replaced, added or removed."""
        from skillward.routing.ranking.overlay import Changes

        records: dict[str, Record | None] = dict.fromkeys(changes)
        records |= {skill.name: self._record(skill) for skill in changes.values() if skill}
        return Draft(self, self._read(lambda now: Changes(now, records)))

    def status(self, mode: Mode | None = None) -> Status:
        """Embeds nothing. Raises `EmbeddingError` if the embedding settings are not allowed."""
        summaries = self._read(Snapshot.summaries)
        if self._mode(mode) == "deterministic":
            return Status(len(summaries), None)
        return Status(len(summaries), len(summaries) - self._vectors.missing(summaries))

    def _mode(self, mode: Mode | None) -> Mode:
        chosen = mode or self.settings.routing_mode
        return "deterministic" if chosen == "model" else chosen

    def _read(self, question: Callable[[Snapshot], T]) -> T:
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
        listed: dict[str, Listed] = {}
        for skill in self._skills():
            listed.setdefault(skill.name, skill)
        listing = crc32(ascii([*listed, *(skill.stamp for skill in listed.values())]).encode())
        with self._index.snapshot() as now:
            if now.listing == listing:
                self.behind = False
                return 0
            stamps = now.stamps()
        removed = stamps.keys() - listed.keys()
        changed = [skill for name, skill in listed.items() if stamps.get(name) != str(skill.stamp)]
        self.behind = self.index_in_background and len(changed) > _AT_ONCE
        if self.behind:
            changed = [Outline(skill) for skill in changed if skill.name not in stamps]
        if removed:
            self._index.write([], removed)
        for start in range(0, len(changed), _BATCH):
            self._index.write(self._records(changed[start : start + _BATCH]))
        if not now.complete:
            self._index.mark_complete(len(listed))
            self._drop_old_indexes()
        elif not (removed or changed or self.behind):
            self._index.confirm(now.version, listing)
        return len(removed) + len(changed)

    def _records(self, skills: Sequence[Listed]) -> list[tuple[str, Record]]:
        return [(str(skill.stamp), self._record(skill.load(), skill.name)) for skill in skills]

    def _record(self, skill: Skill, name: str | None = None) -> Record:
        # Imported here: a prompt on a library that has not changed needs neither YAML nor Markdown.
        from skillward.routing.ranking.fields import read_fields

        return make_record(name or skill.name, read_fields(skill, self.settings.max_skill_chars))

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

    def _load_vectors(self, wait: bool) -> None:
        vectors = self._vectors
        if not vectors.is_current(self._read(lambda now: now.version)):
            current = self._read(lambda now: (now.version, now.summaries()))
            (vectors.load if wait else vectors.load_soon)(*current)

    def _similarities(self, prompt: str, mode: Mode, wait: bool) -> Similarities:
        self._load_vectors(wait)
        request, pasted = split_prompt(prompt)
        text = f"{without_negated(request)}\n{pasted[:200]}".strip()
        return self._vectors.similarities(text[:_GIST_CHARS] if mode == "hybrid" else text)


class Draft:
    """A library that does not exist yet. It ranks deterministically, and writes nothing."""

    def __init__(self, ranker: Ranker, changes: Changes) -> None:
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
