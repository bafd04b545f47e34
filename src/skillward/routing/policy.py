"""Makes a plan that can be followed of the skills that were selected, whatever selected them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from skillward.routing.available import AvailableSkills
from skillward.routing.plan import Plan, Policy, Replacement, Role, Step, quoted
from skillward.routing.ranking import Candidate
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


def decide(
    selection: Picks,
    available: AvailableSkills,
    settings: Settings,
    refused: Collection[str] = (),
    loaded: Collection[str] = (),
) -> Plan:
    """`refused` are the skills that the prompt rules out, and `loaded` those that are in use."""
    if not selection.primaries:
        return Plan()
    return _Planning(available, settings, refused, loaded).decide(selection)


def obstacle(name: str, available: AvailableSkills, settings: Settings) -> str:
    """Why no plan can hold this skill, as the end of a sentence; or nothing."""
    return _Planning(available, settings, (), ()).obstacle(name)


class _Planning:
    def __init__(
        self,
        available: AvailableSkills,
        settings: Settings,
        refused: Collection[str],
        loaded: Collection[str],
    ) -> None:
        self.available, self.settings, self.refused, self.loaded = (
            available,
            settings,
            refused,
            loaded,
        )
        self.notes: list[str] = []
        self.steps: dict[str, Step] = {}

    def decide(self, selection: Picks) -> Plan:
        original = selection.primaries[0].name
        for candidate in selection.primaries:
            if candidate.requested and (reason := self.obstacle(candidate.name)):
                refusal = f"The skill {quoted(candidate.name)} was asked for, but {reason}"
                return Plan((), "blocked", (refusal,), original, refusal=refusal)
        primary, replacement = self._primary(selection.primaries)
        if primary is None:
            return Plan((), "blocked", tuple(self.notes), original)
        self._add(self._chain(primary), "primary")
        self._add_supporting(selection.supporting)
        policy: Policy = "adjusted" if self.notes else "valid"
        if any(step.caveat for step in self.steps.values()):
            policy = "degraded"
        notes = tuple(dict.fromkeys(self.notes))
        return Plan(tuple(self.steps.values()), policy, notes, original, replacement)

    def _primary(self, candidates: Sequence[Candidate]) -> tuple[str | None, Replacement]:
        for place, best in enumerate(candidates):
            if reason := self.obstacle(best.name):
                self.notes.append(f"{best.name} is left out: {reason}")
                continue
            for rival in () if best.requested else candidates[place + 1 :]:
                if self._is_readier(rival, best) and not self.obstacle(rival.name):
                    status = self.available.readiness(self._entry(best.name)).status
                    self.notes.append(f"{rival.name} replaces {best.name}, which is {status}.")
                    ready = self.available.readiness(self._entry(rival.name)).status == "ready"
                    near = ready and not place and best.score - rival.score <= READY_MARGIN
                    return rival.name, "ready_within_margin" if near else "policy_replacement"
            return best.name, "policy_replacement" if place else ""
        return None, ""

    def _is_readier(self, rival: Candidate, best: Candidate) -> bool:
        one, other = self._entry(best.name), self._entry(rival.name)
        readiness, gap = self.available.readiness(one), best.score - rival.score
        if readiness.lacking:
            close = gap <= LACKING_MARGIN or self._are_alternatives(one, other)
            return close and not self.available.readiness(other).lacking
        if gap > READY_MARGIN:
            return False
        return STATUSES.index(self.available.readiness(other).status) < STATUSES.index(
            readiness.status
        )

    def _add_supporting(self, candidates: Sequence[Candidate]) -> None:
        room = self.settings.max_optional_supporting_skills
        for candidate in candidates:
            if candidate.name in self.steps or not (room or candidate.requested):
                continue
            if reason := self.obstacle(candidate.name) or self._misfit(candidate):
                self.notes.append(f"{candidate.name} is left out: {reason}")
            else:
                self._add(self._chain(candidate.name), "supporting")
                room -= not candidate.requested

    def _misfit(self, candidate: Candidate) -> str:
        """Why a usable skill does not go with the plan so far, or nothing."""
        entry = self._entry(candidate.name)
        names = {*self.steps, *(link.name for link in self._chain(candidate.name))}
        if len(names) > self.settings.max_skills_per_task:
            return "the plan is full."
        if candidate.requested:
            return ""
        if (readiness := self.available.readiness(entry)).lacking:
            return f"it is {readiness.status}."
        rivals = (name for name in self.steps if self._are_alternatives(entry, self._entry(name)))
        return next((f"it is an alternative to {name}." for name in rivals), "")

    def _add(self, chain: Sequence[Entry], role: Role) -> None:
        for entry in chain:
            if entry.name in self.steps:
                continue
            if entry is not chain[-1]:
                self.notes.append(f"{entry.name} is added: {chain[-1].name} requires it.")
            readiness = self.available.readiness(entry)
            self.steps[entry.name] = Step(
                entry.name,
                role if entry is chain[-1] else "dependency",
                entry.path,
                self.available.load_as(entry),
                tuple(self._entry(name).name for name in self.available.dependencies(entry)),
                " ".join(readiness.reasons[:3]) if readiness.lacking else "",
                entry.name in self.loaded,
            )

    def obstacle(self, name: str) -> str:
        try:
            self._chain(name)
        except _UnusableError as error:
            return str(error)
        return ""

    def _chain(self, name: str, above: tuple[str, ...] = ()) -> list[Entry]:
        """The skill, after all that it requires."""
        subject = f"it requires {quoted(name)}, which" if above else "it"
        if (entry := self.available.find(name)) is None:
            raise _UnusableError(f"{subject} is not installed.")
        if entry.name in above:
            cycle = " > ".join(map(quoted, (*above, entry.name)))
            raise _UnusableError(f"its requirements form a cycle: {cycle}.")
        if entry.name in self.refused:
            raise _UnusableError(f"{subject} the prompt rules out.")
        if not (readiness := self.available.readiness(entry)).usable:
            raise _UnusableError(f"{subject} is {readiness.status}. {quoted(readiness.reasons[0])}")
        limit = self.settings.max_skills_per_task
        chain: dict[str, Entry] = {}
        for dependency in self.available.dependencies(entry) if len(above) < limit else ():
            chain |= {link.name: link for link in self._chain(dependency, (*above, entry.name))}
        if len(chain) + len(above) >= limit:
            raise _UnusableError(f"with its requirements it exceeds max_skills_per_task ({limit}).")
        return [*chain.values(), entry]

    def _are_alternatives(self, one: Entry, other: Entry) -> bool:
        return other in self.available.alternatives(one) or one in self.available.alternatives(
            other
        )

    def _entry(self, name: str) -> Entry:
        entry = self.available.find(name)
        assert entry, "selections hold only skills that are available"
        return entry
