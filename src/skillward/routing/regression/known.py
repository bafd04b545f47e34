"""A library's index and known prompts, kept ready in memory."""

from __future__ import annotations

import sqlite3
import threading
import time
from contextlib import suppress

from skillward.errors import SkillwardError
from skillward.routing.ranking import Ranker
from skillward.routing.ranking.cache_file import CacheLostError
from skillward.routing.regression.prompts import Prompt, past_prompts, stated_prompts
from skillward.skills.catalog import Entry
from skillward.text.names import normal
from skillward.workspace import Workspace

_HISTORY_SECONDS = 60
_WAIT_SECONDS = 0.025
_SMALL_LIBRARY = 60
_SMALL_WAIT_SECONDS = 2.0  # it takes a fraction of that, and only once


class Known:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.ranker = workspace, workspace.part(Ranker.of)
        self._stated: dict[str, tuple[int, list[Prompt]]] = {}
        self._past: dict[str, list[Prompt]] = {}
        self._past_read = -float(_HISTORY_SECONDS)
        self._indexed = -1
        self._worker: threading.Thread | None = None

    def update(self) -> None:
        """Bring the index and the past prompts up to date, however long that takes."""
        workspace = self.workspace
        self._index()
        home = workspace.profile.hermes_home
        if home and time.monotonic() - self._past_read >= _HISTORY_SECONDS:
            self._past_read = time.monotonic()
            with suppress(SkillwardError):  # the skills' own examples are still known
                self._past = past_prompts(home / "state.db")

    def update_soon(self) -> threading.Thread:
        if not (self._worker and self._worker.is_alive()):
            self._worker = threading.Thread(
                target=self._update_quietly, name="skillward-routes", daemon=True
            )
            self._worker.start()
        return self._worker

    def is_ready(self) -> bool:
        """Waits only briefly. An index that is a few skills behind will do; none will not."""
        catalog = self.workspace.catalog
        worker = self.update_soon()
        if len(catalog.entries) <= _SMALL_LIBRARY:
            worker.join(_SMALL_WAIT_SECONDS)
        elif self._indexed != catalog.generation:
            worker.join(_WAIT_SECONDS)
        return self._indexed >= 0

    def prompts(self, entry: Entry) -> list[Prompt]:
        """Past ones first."""
        stamp, stated = self._stated.get(entry.path, (None, []))
        if stamp != entry.stamp:
            stated = stated_prompts(entry.load())
            self._stated[entry.path] = entry.stamp, stated
        return [*self.past(entry.name), *stated]

    def past(self, name: str) -> list[Prompt]:
        return self._past.get(normal(name), [])

    def _index(self) -> None:
        generation = self.workspace.catalog.generation
        if generation != self._indexed:
            self.ranker.refresh()
            self._indexed = generation

    def _update_quietly(self) -> None:
        try:
            self.update()
        except (OSError, sqlite3.Error, CacheLostError) as error:
            self.workspace.report(f"Writes are not checked for their effect on routing: {error}")
