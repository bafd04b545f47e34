"""Ranks known prompts against a library as it is, and as a write would leave it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from skillward.routing.ranking import Ranking
from skillward.routing.ranking.scoring import THRESHOLD
from skillward.routing.ranking.words import terms
from skillward.routing.regression.known import KnownPrompts
from skillward.routing.regression.prompts import Prompt, stated_prompts
from skillward.routing.regression.text_change import TextChange
from skillward.skills.catalog import Entry
from skillward.skills.skill import Skill
from skillward.text.names import normal

SURE = 30.0
"""From this score up, a skill has a prompt by more than luck."""

# The work is bounded by counts and not by the clock, so that a verdict does not depend on load.
_NEIGHBOURS = 3
_OTHERS_REPLAYED = 10
_OWN_REPLAYED = 4
_REQUEST_CHARS = 1500
_CLAIMED = 0.3
_MARGIN = 1.05
_TELLING_SHARE = 1 / 3
_CLEAR_LEAD = 1.5
_BARELY = (
    25.0  # a skill that was sure of its own example, and now scores less, has as good as lost it
)


class Replay:
    def __init__(
        self, known: KnownPrompts, before: Skill | None, after: Skill, leaving: Collection[str]
    ) -> None:
        self._known, self._before, self._after = known, before, after
        self._gone = {*leaving, after.name, (before or after).name}
        self._draft = known.ranker.assuming({**dict.fromkeys(self._gone), after.name: after})
        self._stated = stated_prompts(before) if before else []
        old = {prompt.terms for prompt in self._stated}
        self._fresh = [prompt for prompt in stated_prompts(after) if prompt.terms not in old]

    def owner(self, prompt: Prompt) -> str | None:
        """The skill that has it now on its merits, and not because the prompt names it."""
        best = self._known.ranker.rank(prompt.text, mode="deterministic").best(SURE)
        return best.name if best and not best.requested else None

    def winner(self, prompt: Prompt, least: float = THRESHOLD) -> str | None:
        """The skill that would have it. A near tie goes to the written one, as does a refusal
        in its own words: it has been told what it is not for."""
        name = self._after.name
        ranking = self._draft.rank(prompt.text, include=[name])
        best, own = ranking.best(least), ranking.find(name)
        if own and (own.exclusion or (best and _MARGIN * own.score >= best.score)):
            return name
        return best.name if best else None

    def taken(self) -> dict[str, list[Prompt]]:
        """By the skill that has them now.

        Cases that are copied word for word count even where this ranker would hold out: a model
        that chooses by descriptions could no longer tell the two skills apart.
        """
        won: defaultdict[str, list[Prompt]] = defaultdict(list)
        copied: defaultdict[str, list[Prompt]] = defaultdict(list)
        owners, says = {}, _in_order(prompt.text for prompt in self._fresh)
        for entry, prompt in self._at_risk():
            owners[entry.name] = entry
            if _in_order([prompt.text]) in says and self._is_plainly_for(entry, prompt):
                copied[entry.name].append(prompt)
            if len(copied[entry.name]) < 2 and self._wins(prompt, entry):
                won[entry.name].append(prompt)
        taken = {n: p for n, p in won.items() if _is_telling(p, self._known.prompts(owners[n]))}
        taken |= {n: list(dict.fromkeys(won[n] + p)) for n, p in copied.items() if len(p) > 1}
        hidden = self._known.workspace.hidden() if taken else {}
        return {name: found for name, found in taken.items() if owners[name].path not in hidden}

    def lost(self) -> list[Prompt]:
        if not (before := self._before) or TextChange(before, self._after).only_adds():
            return []
        kept = set(terms(f"{self._after.name} {self._after.description}"))
        own = [*self._known.past(before.name), *self._stated]
        if before.description == self._after.description:  # the body may be trimmed
            own = [prompt for prompt in own if prompt.is_example]
        lost = [
            prompt
            for prompt in sorted(own, key=lambda prompt: prompt.share_in(kept))[:_OWN_REPLAYED]
            if self.winner(prompt, _BARELY) != self._after.name
            and self.owner(prompt) == before.name
        ]
        return lost if _is_telling(lost, own) else []

    def _wins(self, prompt: Prompt, entry: Entry) -> bool:
        then = self._draft.rank(prompt.text, include=[entry.name])
        best = then.best()
        wins = best and best.name == self._after.name
        ahead = wins and score(then, self._after.name) > _MARGIN * score(then, entry.name)
        return bool(ahead) and self.owner(prompt) == entry.name

    def _is_plainly_for(self, entry: Entry, prompt: Prompt) -> bool:
        """A sentence that a family of skills shares is nobody's."""
        now = self._known.ranker.rank(prompt.text, mode="deterministic", include=[entry.name])
        rival = next((c.score for c in now.candidates if c.name != entry.name), 0)
        return score(now, entry.name) > _CLEAR_LEAD * rival

    def _at_risk(self) -> list[tuple[Entry, Prompt]]:
        """Other skills' prompts: those of which the write says most."""
        before, after, known = self._before, self._after, self._known
        fresh = " ".join(prompt.text for prompt in self._fresh)
        fresh += f" {TextChange(before, after).addition if before else after.name}"
        claimed = set(terms(fresh))
        candidates = self._draft.rank(as_request(fresh)).candidates
        near = [c.name for c in candidates if c.score and c.name not in self._gone][:_NEIGHBOURS]
        own_key = normal(after.name)
        found = [
            (share, entry, prompt)
            for entry in known.workspace.catalog.entries
            if entry.name not in self._gone
            for prompt in (known.prompts(entry) if entry.name in near else known.past(entry.name))
            if (share := prompt.share_in(claimed)) >= _CLAIMED and own_key not in prompt.loaded
        ]
        found.sort(key=lambda item: -item[0])
        return [(entry, prompt) for _, entry, prompt in found[:_OTHERS_REPLAYED]]


def as_request(text: str) -> str:
    """On one line, so that none of it counts as pasted matter."""
    return " ".join(text[:_REQUEST_CHARS].replace("```", " ").split())


def score(ranking: Ranking, name: str) -> float:
    candidate = ranking.find(name)
    return candidate.score if candidate else 0.0


def _in_order(texts: Iterable[str]) -> str:
    return "|".join(f" {' '.join(terms(text))} " for text in texts)


def _is_telling(moved: Sequence[Prompt], known: Sequence[Prompt]) -> bool:
    """Related skills share a case or so. One prompt tells only if the skill has few of its kind."""
    if len(moved) != 1:
        return bool(moved)
    kinds = [(p.is_example, p.is_private, p.is_on_card) for p in (*moved, *known)]
    return _TELLING_SHARE * kinds[1:].count(kinds[0]) <= 1
