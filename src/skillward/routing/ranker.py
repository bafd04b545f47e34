"""The ranker of one library: keeps its index current, and answers prompts from it.

Run as a module, it finishes a large index. A thread would hold the interpreter's lock against the
host's turn, and would end with a host that answers one prompt and exits.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from zlib import crc32

from skillward import __version__
from skillward.errors import SkillwardError
from skillward.routing import bundled
from skillward.routing.available import routable
from skillward.routing.plan import Fallback, Mode, Ranking
from skillward.routing.reading import split_prompt, without_negated
from skillward.routing.scoring import WEIGHTS, Comparison
from skillward.settings import Settings
from skillward.store.cache_file import CacheLostError
from skillward.store.index import IndexChange, IndexEntry, IndexView, SearchIndex
from skillward.store.routing import card_versions, cards_version
from skillward.workspace import Workspace

if TYPE_CHECKING:
    from typing import Protocol

    from skillward.routing.vectors import Similarities, Vectors
    from skillward.skills.catalog import Entry
    from skillward.skills.skill import Skill
    from skillward.store.cards import Card

    class SkillSource(Protocol):
        def version(self) -> int:
            """Differs whenever `stamps` may, and is quicker to find out."""

        def stamps(self) -> dict[str, int]:
            """By name, a number that differs whenever the skill or its card may have changed."""

        def load(self, name: str) -> Skill:
            """One of those that `stamps` last listed."""

        def card(self, skill: Skill) -> Card | None: ...


T = TypeVar("T")
_FORMAT = 16
"""Goes up when a skill would get a different entry, so that old indexes are left behind."""
_BATCH = 500
_AT_ONCE = 100  # a second's work
_SAVED_INDEXES = 16
_GIST_CHARS = 200  # the model's time grows with the text, and in hybrid mode words cover the rest


class Ranker:
    """Safe to share between threads, and its cache between processes.

    Libraries that share a cache folder must differ in `scope`. Without a cache folder that can be
    written, the index lasts as long as the ranker.
    """

    def __init__(
        self, source: SkillSource, cache: Path | None, settings: Settings, scope: str = ""
    ) -> None:
        if cache is None or (cache.exists() and not os.access(cache, os.W_OK)):
            import tempfile

            self._scratch = tempfile.TemporaryDirectory(prefix="skillward-")
            cache = Path(self._scratch.name)
        self.source, self.settings, self._cache = source, settings, cache
        self.may_lag = False
        """Whether it may leave many changed skills to another process."""
        self.behind = False
        """It has done so: they are indexed by their frontmatter alone, or as they were."""
        identity = ascii((__version__, _FORMAT, WEIGHTS["parts"], settings.max_skill_chars, scope))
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
        draft: IndexChange | None = None,
    ) -> Ranking:
        """Rank the library as of the last `refresh`, or as `draft` would leave it.

        What a skill scores above the threshold is multiplied by its entry in `weights`. `hints`
        adds another search's opinion of it, from 0 to 1. Without `wait`, skills that lack a vector
        are embedded in the background, and words alone rank until they have one.
        """
        mode, hints = "deterministic" if draft else self.mode(mode), hints or {}
        similarities, fallback, started = None, None, time.perf_counter()
        try:
            similarities = self._similarities(prompt, mode, wait)
        except SkillwardError as error:
            mode, fallback = "deterministic", _fallback(error)
        embedding_ms = 1000 * (time.perf_counter() - started) if similarities or fallback else 0.0
        include = [*include, *(name for name in hints if name not in exclude)]
        found = self._read(
            lambda now: Comparison(prompt, now, similarities, include, exclude), draft
        )
        candidates = found.candidates(mode, self.settings, weights or {}, hints)
        return Ranking(candidates, mode, fallback, embedding_ms, found.query.carded)

    def compare(self, prompt: str, mode: Mode, include: Collection[str] = ()) -> Comparison:
        """The measurements behind a ranking, for explaining it and for fitting the weights."""
        similarities = self._similarities(prompt, mode, wait=True)
        return self._read(lambda now: Comparison(prompt, now, similarities, include))

    def draft(self, written: Collection[Skill], removed: Collection[str]) -> IndexChange:
        """A change that is not made, for `rank` to assume."""
        entries = [self._entry(skill.name, skill) for skill in written]
        return self._read(lambda now: now.change(entries, removed))

    def mode(self, mode: Mode | None = None) -> Mode:
        """The mode in which it ranks for this one, or for the setting. A model picks afterwards."""
        chosen = mode or self.settings.routing_mode
        return "deterministic" if chosen == "model" else chosen

    def embed(self, mode: Mode | None = None, *, patient: bool = False) -> Fallback | None:
        """Get the embeddings ready, if the mode uses any. Says why, if they are not ready.

        If `patient`, it waits for a server to load its model, which may take minutes.
        """
        if self.mode(mode) == "deterministic":
            return None
        try:
            if patient:
                self._vectors.warm_up()
            if summaries := self._unloaded():
                self._vectors.load(*summaries, patient=patient)
        except SkillwardError as error:
            return _fallback(error)
        return None

    def indexed(self) -> int:
        return self._read(lambda now: now.size)

    def embedded(self) -> int | None:
        """How many skills have a vector, if the mode uses any. Raises on a bad setting."""
        if self.mode() == "deterministic":
            return None
        summaries = self._read(IndexView.summaries).values()
        return len(summaries) - len(self._vectors.missing(summaries))

    def _read(self, question: Callable[[IndexView], T], draft: IndexChange | None = None) -> T:
        with suppress(CacheLostError), self._index.snapshot(draft) as now:
            if now.complete:
                return question(now)
        self.refresh()
        with self._index.snapshot(draft) as now:
            return question(now)

    def _update(self) -> int:
        version = self.source.version()
        with self._index.snapshot() as now:
            if now.source == version:
                self.behind = False
                return 0
            indexed = now.stamps()
        stamps = self.source.stamps()
        changed = [name for name, stamp in stamps.items() if indexed.get(name) != stamp]
        if removed := indexed.keys() - stamps.keys():
            self._index.write([], {}, removed)
        self.behind = self.may_lag and len(changed) > _AT_ONCE
        if self.behind:
            changed = [name for name in changed if name not in indexed]
            stamps = dict.fromkeys(stamps, -1)
        for start in range(0, len(changed), _BATCH):
            self._index.write(list(map(self._load, changed[start : start + _BATCH])), stamps)
        if not now.complete:
            self._index.mark_complete(len(stamps))
            self._drop_old_indexes()
        elif not (removed or changed or self.behind):
            self._index.confirm(now.version, version)
        return len(removed) + len(changed)

    def _drop_old_indexes(self) -> None:
        with suppress(OSError):
            saved = sorted(self._cache.glob("ranking-*.sqlite"), key=os.path.getmtime)
            for stale in saved[:-_SAVED_INDEXES]:
                stale.unlink()

    def _load(self, name: str) -> IndexEntry:
        skill = self.source.load(name)
        if self.behind:  # without its body, it takes a fifth of the time
            skill = skill.of(skill.folder, skill.text.removesuffix(skill.body))
        return self._entry(name, skill)

    def _entry(self, name: str, skill: Skill) -> IndexEntry:
        # Imported here: a prompt on a library that has not changed needs neither YAML nor Markdown.
        from skillward.routing.entry import make_entry
        from skillward.routing.fields import read_fields

        fields = read_fields(skill, self.settings.max_skill_chars)
        return make_entry(name, fields, self.source.card(skill))

    @cached_property
    def _vectors(self) -> Vectors:
        from skillward.routing.vectors import Vectors
        from skillward.services.embeddings import make_embedder

        embedder = make_embedder(self.settings)
        return Vectors(self._cache, embedder, self.settings.embedding_batch_size)

    def _unloaded(self) -> tuple[int, dict[int, str]] | None:
        """The index's version and summaries, unless their vectors are ready."""
        if self._vectors.is_current(self._read(lambda now: now.version)):
            return None
        return self._read(lambda now: (now.version, now.summaries()))

    def _similarities(self, prompt: str, mode: Mode, wait: bool) -> Similarities | None:
        if mode == "deterministic":
            return None
        if summaries := self._unloaded():
            (self._vectors.load if wait else self._vectors.load_soon)(*summaries)
        request, pasted = split_prompt(prompt)
        text = f"{without_negated(request)}\n{pasted[:200]}".strip()
        return self._vectors.similarities(text[:_GIST_CHARS] if mode == "hybrid" else text)


def _fallback(error: SkillwardError) -> Fallback:
    from skillward.services.embeddings import EmbeddingPendingError

    pending = isinstance(error, EmbeddingPendingError)
    return Fallback("embedding_pending" if pending else "embedding_failed", str(error))


class LibrarySource:
    """The skills of a workspace, and the cards in its store."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self.own = workspace, bundled.ranked(workspace)
        self._entries: dict[str, Entry] = {}

    def version(self) -> int:
        own = (entry.stamp for entry in self.own)
        return hash((self._workspace.catalog.digest, cards_version(self._workspace.records), *own))

    def stamps(self) -> dict[str, int]:
        self._entries = {entry.name: entry for entry in reversed(routable(self._workspace))}
        cards = card_versions(self._workspace.records)
        return {name: e.stamp ^ cards.get(name, 0) for name, e in reversed(self._entries.items())}

    def load(self, name: str) -> Skill:
        return self._entries[name].load()

    def card(self, skill: Skill) -> Card | None:
        from skillward.store.cards import Cards

        workspace = self._workspace
        stored = Cards(workspace.records).find(workspace.profile.key(skill.folder), skill.text)
        return stored.card if stored else None


def ranker_of(workspace: Workspace) -> Ranker:
    source = LibrarySource(workspace)
    places = [*(str(root.path) for root in workspace.roots), *(entry.path for entry in source.own)]
    return Ranker(source, workspace.cache, workspace.settings, "\0".join(places))


def index_in_another_process(workspace: Workspace) -> None:
    """Returns when that process has ended."""
    import pickle

    from skillward.services.process import start_module

    profile = workspace.profile
    given = pickle.dumps((type(profile), profile.home, profile.hermes_home, workspace.roots))
    start_module(__name__, given.hex()).wait()


if __name__ == "__main__":
    import pickle

    from skillward.atomic import locked

    kind, home, hermes_home, roots = pickle.loads(bytes.fromhex(sys.argv[1]))
    own = kind(home, hermes_home)
    with locked(own.cache / "indexing.lock", float("inf")):  # each of several hosts may start one
        ranker_of(Workspace(own, roots)).refresh()
