"""A library's index and known prompts, kept ready in memory."""

from __future__ import annotations

import sqlite3
import time
from contextlib import suppress

from skillward.errors import SkillwardError
from skillward.routing.indexing import LibraryCards, ranker_of
from skillward.routing.regression.prompts import (
    Prompt,
    card_prompts,
    prompts_by_skill,
    stated_prompts,
)
from skillward.services.threads import Task
from skillward.skills.catalog import Entry
from skillward.store.cache_file import CacheLostError
from skillward.text.names import normal
from skillward.workspace import Workspace

_HISTORY_SECONDS = 60
_WAIT_SECONDS = 0.025
_SMALL_LIBRARY = 60
_SMALL_WAIT_SECONDS = 2.0  # it takes a fraction of that, and only once


class KnownPrompts:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.ranker = workspace, workspace.part(ranker_of)
        self._stated: dict[str, tuple[int, list[Prompt]]] = {}
        self._cards = LibraryCards(workspace)
        self._past: dict[str, list[Prompt]] = {}
        self._past_read = -float(_HISTORY_SECONDS)
        self._indexed, self._state = -1, (-1, 0)
        self._updating = Task("routes", self._update_quietly)

    def update(self) -> None:
        """Bring the index and the past prompts up to date, however long that takes."""
        workspace = self.workspace
        generation = workspace.catalog.generation
        if (state := (generation, self._cards.version())) != self._state:
            self.ranker.refresh()
            self._state, self._indexed = state, generation
        home = workspace.profile.hermes_home
        if home and time.monotonic() - self._past_read >= _HISTORY_SECONDS:
            self._past_read = time.monotonic()
            with suppress(SkillwardError):  # the skills' own examples are still known
                self._past = prompts_by_skill(workspace.profile)

    def update_soon(self) -> Task:
        self._updating.start()
        return self._updating

    def is_ready(self) -> bool:
        """Waits only briefly. An index that is a few skills behind will do; none will not."""
        catalog = self.workspace.catalog
        worker = self.update_soon()
        if len(catalog.entries) <= _SMALL_LIBRARY:
            worker.wait(_SMALL_WAIT_SECONDS)
        elif self._indexed != catalog.generation:
            worker.wait(_WAIT_SECONDS)
        return self._indexed >= 0

    def prompts(self, entry: Entry) -> list[Prompt]:
        """Past ones first."""
        stamp, stated = self._stated.get(entry.path, (None, []))
        if stamp != (current := entry.stamp ^ self._cards.versions().get(entry.name, 0)):
            skill = entry.load()
            stated = [*stated_prompts(skill), *card_prompts(self._cards.of(skill))]
            self._stated[entry.path] = current, stated
        return [*self.past(entry.name), *stated]

    def past(self, name: str) -> list[Prompt]:
        return self._past.get(normal(name), [])

    def _update_quietly(self) -> None:
        try:
            self.update()
        except (OSError, sqlite3.Error, CacheLostError, SkillwardError) as error:
            self.workspace.report(f"Writes are not checked for their effect on routing: {error}")
