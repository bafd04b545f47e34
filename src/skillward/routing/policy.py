"""Makes a plan that can be followed of the skills that were selected, whatever selected them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from skillward.routing.available import AvailableSkills
from skillward.routing.plan import Candidate, Plan, Policy, Replacement, Role, Step, quoted
from skillward.routing.readiness import STATUSES
from skillward.settings import Settings
from skillward.skills.catalog import Entry

READY_MARGIN = 5.0
"""Points within which a ready skill replaces one that declares no requirements."""
LACKING_MARGIN = 20.0
"""Points within which a skill that can be followed replaces one that lacks something."""


class Picks(NamedTuple):
    primaries: Sequence[Candidate] = ()
    """Those that fit well enough to lead, best first."""
    supporting: Sequence[Candidate] = ()


class _UnusableError(Exception):
    """Says why, as the end of a sentence about the skill."""


def obstacle(name: str, available: AvailableSkills, settings: Settings) -> str:
    """Why no plan can hold this skill, as the end of a sentence; or nothing."""
    return Planner(available, settings).obstacle(name)


class Planner:
    """For one plan. `refused` are the skills that the prompt rules out; `loaded` are in use."""

    def __init__(
        self,
        available: AvailableSkills,
        settings: Settings,
        refused: Collection[str] = (),
        loaded: Collection[str] = (),
    ) -> None:
        self._available, self._settings = available, settings
        self._refused, self._loaded = refused, loaded
        self._notes: list[str] = []
        self._steps: dict[str, Step] = {}

    def plan(self, picks: Picks) -> Plan:
        if not picks.primaries:
            return Plan()
        original = picks.primaries[0].name
        for candidate in picks.primaries:
            if candidate.requested and (reason := self.obstacle(candidate.name)):
                refusal = f"The skill {quoted(candidate.name)} was asked for, but {reason}"
                return Plan((), "blocked", (refusal,), original, refusal=refusal)
        primary, replacement = self._primary(picks.primaries)
        if primary is None:
            return Plan((), "blocked", tuple(self._notes), original)
        self._add(primary, "primary")
        self._add_supporting(picks.supporting)
        steps, notes = tuple(self._steps.values()), tuple(dict.fromkeys(self._notes))
        policy: Policy = "adjusted" if notes else "valid"
        if any(step.caveat for step in steps):
            policy = "degraded"
        return Plan(steps, policy, notes, original, replacement)

    def obstacle(self, name: str) -> str:
        try:
            self._chain(name)
        except _UnusableError as error:
            return str(error)
        return ""

    def _primary(self, candidates: Sequence[Candidate]) -> tuple[str | None, Replacement]:
        for place, best in enumerate(candidates):
            if reason := self.obstacle(best.name):
                self._notes.append(f"{best.name} is left out: {reason}")
                continue
            for rival in () if best.requested else candidates[place + 1 :]:
                if self._is_readier(rival, best) and not self.obstacle(rival.name):
                    was, now = (self._available.readiness_of(c.name).status for c in (best, rival))
                    self._notes.append(f"{rival.name} replaces {best.name}, which is {was}.")
                    near = now == "ready" and not place and best.score - rival.score <= READY_MARGIN
                    return rival.name, "ready_within_margin" if near else "policy_replacement"
            return best.name, "policy_replacement" if place else ""
        return None, ""

    def _is_readier(self, rival: Candidate, best: Candidate) -> bool:
        theirs, its = (self._available.readiness_of(c.name) for c in (rival, best))
        gap = best.score - rival.score
        if its.lacking:
            close = gap <= LACKING_MARGIN or self._available.are_alternatives(best.name, rival.name)
            return close and not theirs.lacking
        return gap <= READY_MARGIN and STATUSES.index(theirs.status) < STATUSES.index(its.status)

    def _add_supporting(self, candidates: Sequence[Candidate]) -> None:
        room = self._settings.max_optional_supporting_skills
        for candidate in candidates:
            if candidate.name in self._steps or not (room or candidate.requested):
                continue
            if reason := self.obstacle(candidate.name) or self._misfit(candidate):
                self._notes.append(f"{candidate.name} is left out: {reason}")
            else:
                self._add(candidate.name, "supporting")
                room -= not candidate.requested

    def _misfit(self, candidate: Candidate) -> str:
        """Why a usable skill does not go with the plan so far, or nothing."""
        name, available = candidate.name, self._available
        names = {*self._steps, *(link.name for link in self._chain(name))}
        if len(names) > self._settings.max_skills_per_task:
            return "the plan is full."
        if candidate.requested:
            return ""
        if (readiness := available.readiness_of(name)).lacking:
            return f"it is {readiness.status}."
        rivals = (step for step in self._steps if available.are_alternatives(name, step))
        return next((f"it is an alternative to {rival}." for rival in rivals), "")

    def _add(self, name: str, role: Role) -> None:
        chain, available = self._chain(name), self._available
        for entry in (link for link in chain if link.name not in self._steps):
            if entry is not chain[-1]:
                self._notes.append(f"{entry.name} is added: {chain[-1].name} requires it.")
            readiness = available.readiness(entry)
            needs = map(available.find, available.dependencies(entry))
            self._steps[entry.name] = Step(
                entry.name,
                role if entry is chain[-1] else "dependency",
                entry.path,
                available.load_as(entry),
                tuple(need.name for need in needs if need),
                " ".join(readiness.reasons[:3]) if readiness.lacking else "",
                entry.name in self._loaded,
            )

    def _chain(self, name: str, above: tuple[str, ...] = ()) -> list[Entry]:
        """The skill, after all that it requires."""
        subject = f"it requires {quoted(name)}, which" if above else "it"
        if (entry := self._available.find(name)) is None:
            raise _UnusableError(f"{subject} is not installed.")
        if entry.name in above:
            cycle = " > ".join(map(quoted, (*above, entry.name)))
            raise _UnusableError(f"its requirements form a cycle: {cycle}.")
        if entry.name in self._refused:
            raise _UnusableError(f"{subject} the prompt rules out.")
        if not (readiness := self._available.readiness(entry)).usable:
            raise _UnusableError(f"{subject} is {readiness.status}. {quoted(readiness.reasons[0])}")
        limit = self._settings.max_skills_per_task
        chain: dict[str, Entry] = {}
        for dependency in self._available.dependencies(entry) if len(above) < limit else ():
            chain |= {link.name: link for link in self._chain(dependency, (*above, entry.name))}
        if len(chain) + len(above) >= limit:
            raise _UnusableError(f"with its requirements it exceeds max_skills_per_task ({limit}).")
        return [*chain.values(), entry]
