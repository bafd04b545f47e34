"""Routes a prompt: ranks the library, selects, and lets the policy make a plan of that."""

import threading
from collections.abc import Collection
from contextlib import nullcontext
from functools import cached_property, partial
from itertools import islice
from time import perf_counter
from typing import TYPE_CHECKING, Literal, NamedTuple

from skillward.errors import SkillwardError
from skillward.routing import bundled, clauses, followup
from skillward.routing.available import AvailableSkills
from skillward.routing.indexing import index_in_another_process, ranker_of
from skillward.routing.penalties import penalties
from skillward.routing.plan import Confidence, Method, Plan, Route, Suggestion, Timings
from skillward.routing.policy import Picks, decide, obstacle
from skillward.routing.ranking import Candidate, Fallback, Ranking
from skillward.skills.catalog import Entry
from skillward.skills.visibility import Audience
from skillward.store.cards import Cards
from skillward.store.routing import Offers
from skillward.workspace import Workspace

if TYPE_CHECKING:
    from skillward.routing.picking import Picker

Mode = Literal["deterministic", "embedding", "hybrid", "model"]

_HIGH_MARGIN = 10
_OFFERED = 3
_OFFER_SHARES = 0.43, 0.53
"""Of the score that a primary skill needs, what an offer needs: without cards, and with them."""
_RIVAL_SHARE = 0.6
_LOOKS_APART = 100  # times the cost of a look, so that looking takes a hundredth of the time


class Session(NamedTuple):
    """What a host knows of the conversation that a prompt belongs to."""

    id: str = ""
    """Without it, no prompt is a follow-up."""
    loaded: Collection[str] = ()
    """Skills whose text it holds already, by any name that loads them."""
    audience: Audience = Audience()


class Refreshed(NamedTuple):
    skills: int
    indexed: int
    mirrored: int | None
    """How many copies on OpenViking changed, if it was asked."""
    failures: list[str]


_NEW = Session()


class Router:
    """Keep one for as long as the library: it notices changes, and threads may share it.

    With `index_in_background`, no prompt waits for many skills to be indexed: they are ranked by
    their frontmatter until another process has read the rest.
    """

    def __init__(self, workspace: Workspace, *, index_in_background: bool = False) -> None:
        self.workspace, self.index_in_background = workspace, index_in_background
        self._catching_up = threading.Lock()
        self._lock = threading.RLock()
        self._profile, self._generation, self._next_look = workspace.profile, -1, 0.0
        self._cards = 0
        self._entries: list[Entry] = []
        self._weights: dict[str, float] = {}
        self._available: dict[str, AvailableSkills] = {}
        self.ranker = ranker_of(workspace)

    def route(
        self, prompt: str, session: Session | None = None, *, mode: Mode | None = None
    ) -> Route:
        """Records nothing, and does not wait for skills to be embedded: `prepare` does."""
        started, session = perf_counter(), session or _NEW
        available = self.available(session.audience)
        looked = perf_counter()
        mode = mode or self.workspace.settings.routing_mode
        hints, hints_failure = self._hints(prompt)
        ranking = self.ranker.rank(
            prompt,
            mode="deterministic" if mode == "model" else mode,
            weights=self._weights,
            exclude=available.withheld,
            hints=hints,
        )
        self._catch_up()
        # Another process may have indexed a skill since the last look.
        known = tuple(c for c in ranking.candidates if c.name in available.entries)
        ranking = ranking._replace(candidates=known)
        selection, method, fallback = self._select(prompt, ranking, available, mode)
        used = "model" if method == "model" else ranking.mode
        if not selection.primaries and (other := self._instead(prompt, session.id, available)):
            selection, method = other
        selected = perf_counter()
        refused = [candidate.name for candidate in known if candidate.refused]
        loaded = {entry.name for entry in map(available.find, session.loaded) if entry}
        plan = decide(selection, available, self.workspace.settings, refused, loaded)
        suggestions = self._suggest(ranking, plan, method, session, loaded)
        ended, embedding = perf_counter(), ranking.embedding_ms / 1000
        spans = (looked - started, embedding, selected - looked - embedding, ended - selected)
        return Route(
            plan,
            tuple(c for c in known if c.name not in available.withheld),
            method,
            used,
            self._confidence(plan, ranking, method),
            fallback or hints_failure,
            available.size,
            Timings(*(round(1000 * span, 3) for span in (*spans, ended - started))),
            suggestions,
        )

    def nearest(self, query: str, audience: Audience, count: int) -> list[Suggestion]:
        """The best skills, whether they fit or not. No model picks: the one that asks will."""
        mode = self.workspace.settings.routing_mode
        mode = "deterministic" if mode == "model" else mode
        route = self.route(query, Session(audience=audience), mode=mode)
        available = self.available(audience)
        found = (c for c in route.candidates[:count] if c.score and c.name in available.entries)
        return [_suggestion(candidate, available) for candidate in found]

    def remember(self, conversation: str, route: Route) -> None:
        remember(self.workspace, conversation, route)

    def prepare(self, mode: Mode | None = None, *, patient: bool = False) -> Fallback | None:
        """Finish indexing and embedding. Says why, if the mode's embeddings cannot be had."""
        self.available()
        mode = mode or self.workspace.settings.routing_mode
        return None if mode == "model" else self.ranker.embed(mode, patient=patient)

    def refresh(self, *, rebuild: bool = False) -> int:
        """Look at the library now. Returns how many skills had to be indexed or dropped."""
        with self._lock:
            workspace, started = self.workspace, perf_counter()
            if workspace.profile is not self._profile:
                self._profile, self._generation = workspace.profile, -1
                self.ranker = ranker_of(workspace)
            workspace.catalog.refresh()
            indexed = self._follow_catalog(rebuild=rebuild)
            # A look that had to read skills says nothing of what the next one will cost.
            pause = 0.0 if indexed else _LOOKS_APART * (perf_counter() - started)
            self._next_look = perf_counter() + min(
                pause, workspace.settings.rescan_interval_seconds
            )
            return indexed

    def update(self, *, rebuild: bool) -> Refreshed:
        """`refresh`; and with `rebuild`, the embeddings and the copies on OpenViking too."""
        settings, indexed, mirrored = self.workspace.settings, self.refresh(rebuild=rebuild), None
        failures = [failure.detail] if rebuild and (failure := self.prepare(patient=True)) else []
        if rebuild and settings.openviking_enabled and settings.openviking_auto_write_enabled:
            from skillward.routing.openviking import mirror

            try:
                mirrored = mirror(self.workspace)
            except SkillwardError as error:
                failures.append(str(error))
        return Refreshed(len(self.available().entries), indexed, mirrored, failures)

    def embedded(self) -> int | None:
        """How many skills have a vector; nothing where the mode uses none."""
        try:
            return self.ranker.status().embedded
        except SkillwardError as error:
            self.workspace.report(str(error))
            return 0

    def available(self, audience: Audience | None = None) -> AvailableSkills:
        workspace, audience = self.workspace, audience or _NEW.audience
        with self._lock:
            if workspace.profile is not self._profile or perf_counter() >= self._next_look:
                self.refresh()
            elif workspace.catalog.generation != self._generation:
                self._follow_catalog()  # whoever wrote has looked already
            if (key := repr(audience)) not in self._available:
                self._available[key] = AvailableSkills(workspace, self._entries, audience)
            return self._available[key]

    @cached_property
    def _picker(self) -> "Picker":
        from skillward.routing.picking import Picker

        return Picker(self.workspace)

    def _follow_catalog(self, *, rebuild: bool = False) -> int:
        workspace, indexed = self.workspace, 0
        state = workspace.catalog.generation, Cards(workspace.records).version()
        if rebuild or state != (self._generation, self._cards):
            self._entries = [*workspace.catalog.routable, *bundled.ranked(workspace)]
            self.ranker.index_in_background = self.index_in_background and bool(workspace.cache)
            indexed = self.ranker.refresh(rebuild=rebuild)
            self._generation, self._cards = state
            self._catch_up()
        self._weights, self._available = penalties(workspace), {}
        return indexed

    def _catch_up(self) -> None:
        if self.ranker.behind and self._catching_up.acquire(blocking=False):
            from skillward.services.threads import start

            start("catch-up", self._finish_index)

    def _finish_index(self) -> None:
        try:
            index_in_another_process(self.workspace)
        except OSError as error:  # the lock stays taken, since the failure would only recur
            self.workspace.report(f"The index cannot be finished in the background: {error}")
            return
        self.ranker.refresh()
        self._catching_up.release()

    def _select(
        self, prompt: str, ranking: Ranking, available: AvailableSkills, mode: Mode
    ) -> tuple[Picks, Method, Fallback | None]:
        settings, candidates = self.workspace.settings, ranking.candidates
        fallback = ranking.fallback
        enough = settings.deterministic_supporting_min_score
        supporting = [c for c in candidates[1:] if c.adds and c.adds >= enough]
        if requested := [candidate for candidate in candidates if candidate.requested]:
            # The host itself loads a skill that only the user may start.
            ours = [c for c in requested if not available.is_the_users(c.name)]
            return Picks(ours, supporting), "explicit", fallback
        if mode == "model":
            try:
                return self._picker.pick(prompt, candidates, available), "model", None
            except SkillwardError as error:
                fallback = Fallback("model_failed", str(error))
        fitting = [c for c in candidates if c.score and c.score >= settings.deterministic_min_score]
        if fitting and settings.max_optional_supporting_skills:
            rank = partial(self.ranker.rank, mode="deterministic", exclude=available.withheld)
            supporting += clauses.further(prompt, candidates, rank, enough, available.size)
        return Picks(fitting, supporting), ranking.mode, fallback

    def _suggest(
        self,
        ranking: Ranking,
        plan: Plan,
        method: Method,
        session: Session,
        loaded: Collection[str],
    ) -> tuple[Suggestion, ...]:
        """The skills that may fit, where ranking alone chose and was not sure."""
        settings, available = self.workspace.settings, self.available(session.audience)
        if method in ("explicit", "followup", "model"):
            return ()
        bare, carded = _OFFER_SHARES
        floor = (bare + (carded - bare) * ranking.carded) * settings.deterministic_min_score
        if settings.skill_list == "short":  # the agent sees few skills but these
            floor /= 2
        if plan.lead and (lead := ranking.find(plan.lead.name)):  # then only its close rivals
            floor = max(floor, _RIVAL_SHARE * lead.score)
        planned = {step.name for step in plan.steps}
        near = [c for c in ranking.candidates if c.score > floor and c.name not in planned]
        usable = (c for c in near if not obstacle(c.name, available, settings))
        # Those that were offered before keep their places, or each prompt would bring worse ones.
        near = list(islice(usable, max(_OFFERED - len(planned), 0)))
        seen = Offers(self.workspace.records).made(session.id) if near and session.id else ()
        return tuple(_suggestion(c, available) for c in near if c.name not in (*seen, *loaded))

    def _instead(
        self, prompt: str, conversation: str, available: AvailableSkills
    ) -> tuple[Picks, Method] | None:
        """What may lead where no skill fits: the last primary skill, or Skillward's own guide."""
        if previous := self._followed(prompt, conversation):
            return Picks([previous]), "followup"
        if bundled.names_skillward(prompt) and available.find(bundled.GUIDE):
            return Picks([Candidate(bundled.GUIDE, 100.0, requested=True)]), "explicit"
        return None

    def _followed(self, prompt: str, conversation: str) -> Candidate | None:
        """The skill that this prompt follows up on, unless it rules a skill or this case out."""
        workspace = self.workspace
        if not (conversation and workspace.settings.followup_context_enabled):
            return None
        folder = followup.last_primary(workspace, conversation)
        name = folder and next((e.name for e in self._entries if e.path == folder), None)
        if not (name and followup.is_followup(prompt)):
            return None
        ranking = self.ranker.rank(prompt, mode="deterministic", include=[name])
        again = ranking.find(name) or Candidate(name, 0.0)
        return None if again.exclusion or any(c.refused for c in ranking.candidates) else again

    def _hints(self, prompt: str) -> tuple[dict[str, float], Fallback | None]:
        settings = self.workspace.settings
        if not (settings.openviking_enabled and settings.openviking_read_enabled):
            return {}, None
        from skillward.routing.openviking import suggestions

        try:
            return suggestions(self.workspace, prompt), None
        except SkillwardError as error:
            return {}, Fallback("openviking_failed", str(error))

    def _confidence(self, plan: Plan, ranking: Ranking, method: Method) -> Confidence:
        if plan.lead is None:
            return "none"
        candidate = ranking.find(plan.lead.name)
        sure = self.workspace.settings.deterministic_min_score + _HIGH_MARGIN
        high = method == "explicit" or (candidate is not None and candidate.score >= sure)
        return "high" if high else "medium"


def remember(workspace: Workspace, conversation: str, route: Route) -> None:
    """Let the conversation's next prompt follow up on this route, and get no offer twice."""
    writes = route.lead or route.suggestions  # most prompts write nothing, and take no lock
    with workspace.records.transaction() if writes else nullcontext():
        followup.remember(workspace, conversation, route.lead.path if route.lead else None)
        if conversation and route.suggestions:
            Offers(workspace.records).add(conversation, route.suggested)


def _suggestion(candidate: Candidate, available: AvailableSkills) -> Suggestion:
    entry = available.entries[candidate.name]
    load_as = available.load_as(entry)
    return Suggestion(entry.name, entry.path, load_as, entry.description, candidate.score)
