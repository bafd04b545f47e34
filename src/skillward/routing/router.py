"""Routes a prompt: ranks the library, selects, and lets the policy make a plan of that."""

import threading
from collections.abc import Collection, Iterator
from contextlib import nullcontext
from functools import cached_property
from itertools import islice
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

from skillward.errors import SkillwardError
from skillward.routing import bundled, reading
from skillward.routing.available import AvailableSkills
from skillward.routing.penalties import penalties
from skillward.routing.plan import (
    Candidate,
    Confidence,
    Fallback,
    Method,
    Mode,
    Plan,
    Ranking,
    Route,
    Suggestion,
    Timings,
)
from skillward.routing.policy import Picks, Planner, obstacle
from skillward.routing.ranker import index_in_another_process, ranker_of
from skillward.routing.scoring import WEIGHTS
from skillward.skills.visibility import Audience
from skillward.store.routing import Followups, Offers, cards_version
from skillward.workspace import Workspace

if TYPE_CHECKING:
    from skillward.routing.picking import Picker

_HIGH_MARGIN = 10
_OFFERED = 3
_RIVAL_SHARE = 0.6
_FIRST_SHARE = 0.25
_SMALL_LIBRARY = 100
_LOOKS_APART = 100  # times the cost of a look, so that looking takes a hundredth of the time


class Session(NamedTuple):
    """What a host knows of the conversation that a prompt belongs to."""

    id: str = ""
    """Without it, no prompt is a follow-up."""
    loaded: Collection[str] = ()
    """Skills whose text it holds already, by any name that loads them."""
    audience: Audience = Audience()


class Router:
    """Keep one for as long as the library: it notices changes, and threads may share it.

    With `index_in_background`, no prompt waits for many skills to be indexed: they are ranked by
    their frontmatter until another process has read the rest.
    """

    def __init__(self, workspace: Workspace, *, index_in_background: bool = False) -> None:
        self.workspace, self.index_in_background = workspace, index_in_background
        self.ranker, self._profile = ranker_of(workspace), workspace.profile
        self._catching_up, self._lock = threading.Lock(), threading.RLock()
        self._generation, self._cards, self._next_look = -1, 0, 0.0
        self._penalties: dict[str, float] = {}
        self._available: dict[str, AvailableSkills] = {}

    def route(
        self, prompt: str, session: Session | None = None, *, mode: Mode | None = None
    ) -> Route:
        """Records nothing, and does not wait for skills to be embedded: `prepare` does."""
        started, session = perf_counter(), session or Session()
        available, settings = self.available(session.audience), self.workspace.settings
        looked = perf_counter()
        ranking = self._rank(prompt, available, mode)
        picks, method, fallback = self._select(prompt, ranking, available, mode)
        used: Mode = "model" if method == "model" else ranking.mode
        if not picks.primaries and (other := self._instead(prompt, session.id, available)):
            picks, method = other
        selected = perf_counter()
        refused = [candidate.name for candidate in ranking.candidates if candidate.refused]
        loaded = {entry.name for entry in map(available.find, session.loaded) if entry}
        plan = Planner(available, settings, refused, loaded).plan(picks)
        offers = self._offers(ranking, plan, available) if method == ranking.mode else []
        # Those that were offered before keep their places, or each prompt would bring worse ones.
        seen = Offers(self.workspace.records).made(session.id) if offers and session.id else ()
        ended, embedding = perf_counter(), ranking.embedding_ms / 1000
        spans = (looked - started, embedding, selected - looked - embedding, ended - selected)
        return Route(
            plan,
            tuple(c for c in ranking.candidates if c.name not in available.withheld),
            method,
            used,
            self._confidence(plan, ranking, method),
            fallback or ranking.fallback,
            available.size,
            Timings(*(round(1000 * span, 3) for span in (*spans, ended - started))),
            tuple(_suggestion(c, available) for c in offers if c.name not in (*seen, *loaded)),
        )

    def nearest(self, query: str, audience: Audience, count: int) -> list[Suggestion]:
        """The best skills, whether they fit or not. No model picks: the one that asks will."""
        available = self.available(audience)
        ranked = self._rank(query, available, None).candidates
        found = [c for c in ranked if c.score and c.name not in available.withheld]
        return [_suggestion(candidate, available) for candidate in found[:count]]

    def remember(self, conversation: str, route: Route) -> None:
        remember(self.workspace, conversation, route)

    def prepare(self, mode: Mode | None = None, *, patient: bool = False) -> Fallback | None:
        """Finish indexing and embedding. Says why, if the mode's embeddings cannot be had."""
        self.available()
        return self.ranker.embed(mode, patient=patient)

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
            longest = workspace.settings.rescan_interval_seconds
            self._next_look = perf_counter() + min(pause, longest)
            return indexed

    def embedded(self) -> int | None:
        """How many skills have a vector; nothing where the mode uses none."""
        try:
            return self.ranker.embedded()
        except SkillwardError as error:
            self.workspace.report(str(error))
            return 0

    def available(self, audience: Audience | None = None) -> AvailableSkills:
        workspace, audience = self.workspace, audience or Audience()
        with self._lock:
            if workspace.profile is not self._profile or perf_counter() >= self._next_look:
                self.refresh()
            elif workspace.catalog.generation != self._generation:
                self._follow_catalog()  # whoever wrote has looked already
            if (key := repr(audience)) not in self._available:
                self._available[key] = AvailableSkills(workspace, audience)
            return self._available[key]

    def _follow_catalog(self, *, rebuild: bool = False) -> int:
        workspace, indexed = self.workspace, 0
        state = workspace.catalog.generation, cards_version(workspace.records)
        if rebuild or state != (self._generation, self._cards):
            self.ranker.may_lag = self.index_in_background and bool(workspace.cache)
            indexed = self.ranker.refresh(rebuild=rebuild)
            self._generation, self._cards = state
            self._catch_up()
        self._penalties, self._available = penalties(workspace), {}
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

    def _rank(self, prompt: str, available: AvailableSkills, mode: Mode | None) -> Ranking:
        settings, hints, failure = self.workspace.settings, None, None
        if settings.openviking_enabled and settings.openviking_read_enabled:
            from skillward.routing.openviking import suggestions

            try:
                hints = suggestions(self.workspace, prompt)
            except SkillwardError as error:
                failure = Fallback("openviking_failed", str(error))
        ranking = self.ranker.rank(
            prompt, mode=mode, weights=self._penalties, exclude=available.withheld, hints=hints
        )
        self._catch_up()
        # Another process may have indexed a skill since the last look.
        known = tuple(c for c in ranking.candidates if c.name in available.entries)
        return ranking._replace(candidates=known, fallback=ranking.fallback or failure)

    def _select(
        self, prompt: str, ranking: Ranking, available: AvailableSkills, mode: Mode | None
    ) -> tuple[Picks, Method, Fallback | None]:
        settings, candidates, fallback = self.workspace.settings, ranking.candidates, None
        enough = settings.deterministic_supporting_min_score
        supporting = [c for c in candidates[1:] if c.adds and c.adds >= enough]
        if requested := [candidate for candidate in candidates if candidate.requested]:
            # The host itself loads a skill that only the user may start.
            ours = [c for c in requested if not available.is_the_users(c.name)]
            return Picks(ours, supporting), "explicit", None
        if (mode or settings.routing_mode) == "model":
            try:
                return self._picker.pick(prompt, candidates, available), "model", None
            except SkillwardError as error:
                fallback = Fallback("model_failed", str(error))
        fitting = [c for c in candidates if c.score and c.score >= settings.deterministic_min_score]
        if fitting and settings.max_optional_supporting_skills:
            supporting += self._for_further_tasks(prompt, ranking, available)
        return Picks(fitting, supporting), ranking.mode, fallback

    @cached_property
    def _picker(self) -> "Picker":
        from skillward.routing.picking import Picker

        return Picker(self.workspace)

    def _for_further_tasks(
        self, prompt: str, ranking: Ranking, available: AvailableSkills
    ) -> Iterator[Candidate]:
        """Runners-up that lead a task of the prompt for which the first skill is of no use.

        Ranked as a whole, a prompt favours the skill of its wordiest task, and buries the others.
        """
        first, *others = ranking.candidates
        enough = self.workspace.settings.deterministic_supporting_min_score
        buried = {other.name: other for other in others if 0 < other.adds < enough}
        # A bare "and" seldom joins two tasks, so it is followed up only where ranking costs little.
        for task in reading.tasks(prompt, available.size <= _SMALL_LIBRARY) if buried else ():
            alone = self.ranker.rank(task, mode="deterministic", exclude=available.withheld)
            best, own = alone.best(enough), alone.score_of(first.name)
            if best and best.name in buried and own <= _FIRST_SHARE * best.score:
                yield buried[best.name]

    def _instead(
        self, prompt: str, conversation: str, available: AvailableSkills
    ) -> tuple[Picks, Method] | None:
        """What may lead where no skill fits: the last primary skill, or Skillward's own guide."""
        name = self._last_primary(conversation, available)
        if name and reading.is_followup(prompt):
            ranking = self.ranker.rank(prompt, mode="deterministic", include=[name])
            again = ranking.find(name) or Candidate(name, 0.0)
            if not (again.exclusion or any(c.refused for c in ranking.candidates)):
                return Picks([again]), "followup"
        if bundled.names_skillward(prompt) and available.find(bundled.GUIDE):
            return Picks([Candidate(bundled.GUIDE, 100.0, requested=True)]), "explicit"
        return None

    def _last_primary(self, conversation: str, available: AvailableSkills) -> str | None:
        workspace = self.workspace
        follows = conversation and workspace.settings.followup_context_enabled
        if not (target := follows and Followups(workspace.records).last(conversation)):
            return None
        folder = str(workspace.profile.path(target))
        return next((name for name, e in available.entries.items() if e.path == folder), None)

    def _offers(self, ranking: Ranking, plan: Plan, available: AvailableSkills) -> list[Candidate]:
        """The skills that may fit: with a primary skill, only its close rivals."""
        settings, shares = self.workspace.settings, WEIGHTS["offer"]
        bare, carded = shares["without_cards"], shares["with_cards"]
        floor = (bare + (carded - bare) * ranking.carded) * settings.deterministic_min_score
        if settings.skill_list == "short":  # the agent sees few skills but these
            floor /= 2
        if plan.lead:
            floor = max(floor, _RIVAL_SHARE * ranking.score_of(plan.lead.name))
        planned = {step.name for step in plan.steps}
        near = (c for c in ranking.candidates if c.score > floor and c.name not in planned)
        usable = (c for c in near if not obstacle(c.name, available, settings))
        return list(islice(usable, max(_OFFERED - len(planned), 0)))

    def _confidence(self, plan: Plan, ranking: Ranking, method: Method) -> Confidence:
        if plan.lead is None:
            return "none"
        sure = self.workspace.settings.deterministic_min_score + _HIGH_MARGIN
        is_high = method == "explicit" or ranking.score_of(plan.lead.name) >= sure
        return "high" if is_high else "medium"


def remember(workspace: Workspace, conversation: str, route: Route) -> None:
    """Let the conversation's next prompt follow up on this route, and get no offer twice."""
    offers = route.suggested if conversation else []
    with workspace.records.transaction() if offers else nullcontext():
        remember_primary(workspace, conversation, route.lead.path if route.lead else None)
        Offers(workspace.records).add(conversation, offers)


def remember_primary(workspace: Workspace, conversation: str, folder: str | None) -> None:
    """A turn without a primary skill ends the topic."""
    settings = workspace.settings
    target = workspace.profile.key(folder) if folder and settings.followup_context_enabled else None
    Followups(workspace.records).put(conversation, target, settings.followup_context_max_sessions)


def _suggestion(candidate: Candidate, available: AvailableSkills) -> Suggestion:
    entry = available.entries[candidate.name]
    load_as = available.load_as(entry)
    return Suggestion(entry.name, entry.path, load_as, entry.description, candidate.score)
