"""The operations of routing."""

from __future__ import annotations

import json
import time
from typing import TYPE_CHECKING, Any

from skillward.errors import SkillwardError
from skillward.store.routing import Followups, used_in
from skillward.workspace import Workspace

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

    from skillward.routing.accuracy import Accuracy, Case, Source
    from skillward.routing.cards import SkippedCard
    from skillward.routing.explanation import Explanation
    from skillward.routing.plan import Mode, Route, Suggestion
    from skillward.routing.router import Router, Session
    from skillward.skills.catalog import Entry
    from skillward.skills.hosting import Shared
    from skillward.skills.visibility import Audience

_FOUND = 5
_SHORT_LIST = "short list"
_SHORT_LIST_SECONDS = 24 * 3600


class RoutingOperations(Workspace):
    """Part of `Library`."""

    @property
    def router(self) -> Router:
        from skillward.routing.router import Router

        return self.part(Router)

    def route(
        self,
        prompt: str,
        session: Session | None = None,
        *,
        mode: Mode | None = None,
        wait: bool = False,
    ) -> Route:
        """The skills for a prompt. With `wait`, skills that lack an embedding get it first."""
        if wait:
            self.router.prepare(mode)
        return self.router.route(prompt, session, mode=mode)

    def used_skills(self, conversation: str) -> list[str]:
        """The names of the skills that it is on record as having loaded."""
        folders = {str(self.profile.path(key)) for key in used_in(self.records, conversation)}
        entries = self.router.available().entries.values() if folders else ()
        return [entry.name for entry in entries if entry.path in folders]

    def continue_conversation(self, conversation: str) -> None:
        """Let follow-ups go on in a conversation to which Hermes's compression gave a new id."""
        from skillward.store.hermes_state import HermesState

        for earlier in HermesState(self.profile.hermes_home).compressed_from(conversation):
            Followups(self.records).rename(earlier, conversation)

    def find_skills(self, query: str, audience: Audience) -> list[Suggestion]:
        """The nearest skills, whether they fit or not."""
        return self.router.nearest(query, audience, _FOUND)

    def short_list(self, *, renew: bool = False) -> list[str]:
        """The few skills that stay in the host's list when the rest are left to routing.

        A provider caches a prompt up to its first changed byte, so the choice is stored. With
        `renew`, which is for the start of a conversation, a day-old one is made again.
        """
        size, store = self.settings.short_list_size, self.records
        at, stored_size, names = json.loads(store.get(_SHORT_LIST) or "[0, null, []]")
        if stored_size != size or (renew and time.time() - at > _SHORT_LIST_SECONDS):
            names = self._most_wanted()[:size]
            store.put(_SHORT_LIST, json.dumps([time.time(), size, names]))
        return list(names)

    def why(self, name: str, prompt: str, mode: Mode | None = None) -> Explanation:
        from skillward.routing.explanation import explain

        return explain(self.router, self.catalog.get(name).name, prompt, mode)

    def evaluate(
        self,
        cases: Sequence[Case] | Source,
        mode: Mode | None = None,
        progress: Callable[[Sequence[Case]], Iterable[Case]] = iter,
    ) -> Accuracy:
        """How well routes agree with these labelled prompts."""
        from skillward.routing.accuracy import evaluate

        return evaluate(self.router, cases, mode, progress)

    def refresh_index(self, *, rebuild: bool = False) -> dict[str, Any]:
        """Index what changed. With `rebuild`: all of it, the embeddings and OpenViking's copies."""
        router, settings, mirrored = self.router, self.settings, None
        indexed = router.refresh(rebuild=rebuild)
        failures = [failure.detail] if rebuild and (failure := router.prepare(patient=True)) else []
        if rebuild and settings.openviking_enabled and settings.openviking_auto_write_enabled:
            try:
                mirrored = self.mirror()
            except SkillwardError as error:
                failures.append(str(error))
        skills = len(router.available().entries)
        return {"skills": skills, "indexed": indexed, "mirrored": mirrored, "failures": failures}

    def mirror(self) -> int:
        """Bring OpenViking's copies up to date. Returns how many changed."""
        from skillward.routing.openviking import mirror

        return mirror(self)

    def import_cards(
        self, rows: Iterable[tuple[int, Mapping[str, Any]]], only: Collection[str] = ()
    ) -> tuple[list[str], list[SkippedCard]]:
        """From numbered lines of JSON. Returns the skills that got a card, and what was skipped."""
        from skillward.routing.cards import import_cards

        found = import_cards(self, rows, only)
        self.router.refresh()
        return found

    def export_cards(self, only: Collection[str] = ()) -> list[dict[str, Any]]:
        from skillward.routing.cards import export_cards

        return export_cards(self, only)

    def share(
        self, names: Sequence[str], hosts: Sequence[str], *, remove: bool = False
    ) -> list[Shared]:
        """Link these skills into these hosts' own folders, or remove those links."""
        from skillward.skills.hosting import share
        from skillward.skills.hosts import HOSTS

        entries = [self.catalog.get(name) for name in names]
        return [share(entry, HOSTS[host], remove=remove) for entry in entries for host in hosts]

    def _most_wanted(self) -> list[str]:
        """The pinned skills, and then the most used."""
        origins, hidden = self.origins(), self.hidden()

        def claim(entry: Entry) -> tuple[bool, int]:
            provenance = origins.provenance(entry)
            uses = provenance.usage(entry).get("use_count")
            return provenance.pinned(entry), uses if isinstance(uses, int) else 0

        claims = {e.name: claim(e) for e in self.catalog.entries if e.path not in hidden}
        wanted = sorted(name for name, found in claims.items() if any(found))
        return sorted(wanted, key=claims.__getitem__, reverse=True)
