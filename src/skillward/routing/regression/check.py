"""Replays known prompts against a library as a write would leave it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from skillward.checks import steals_routes
from skillward.checks.finding import Finding
from skillward.library import Library
from skillward.routing.ranking import Draft, Ranking
from skillward.routing.ranking.query import english_rarity
from skillward.routing.ranking.words import terms
from skillward.routing.regression.edit import Edit
from skillward.routing.regression.known import Known
from skillward.routing.regression.prompts import Prompt, stated_prompts
from skillward.skills.names import normal
from skillward.skills.skill import Skill
from skillward.text import excerpt

# The work is bounded by counts and not by the clock, so that a verdict does not depend on load.
_NEIGHBOURS = 4
_OTHERS_REPLAYED = 14
_OWN_REPLAYED = 5
_ASKED_CHARS = 1500
_CLAIMED = 0.4
"""The share of a prompt that a skill's signposts must hold for it to be worth replaying."""
_SURE = 35.0
"""From this score up, a skill had a prompt by more than luck."""
_MARGIN = 1.1
_STRAY_SHARE = 0.02


@dataclass
class Regression:
    findings: list[Finding] = field(default_factory=list)
    private: list[str] = field(default_factory=list)
    """Sentences that quote past prompts. They are for the reply alone: never store or log them."""
    not_run: str = ""
    """Why nothing was checked."""


class RouteCheck:
    """Keep one for as long as the library."""

    def __init__(self, library: Library) -> None:
        self._library, self.known = library, Known(library)

    def check(
        self, before: Skill | None, after: Skill, leaving: Collection[str] = ()
    ) -> Regression:
        """`leaving` names the skills that go in the same transaction: their prompts are free."""
        result = Regression()
        edit = Edit(before, after) if before and not before.unreadable else None
        moves, strays = not edit or edit.may_move_prompts(), edit and edit.may_stray()
        if not after.description or not (moves or strays):
            return result
        if not self.known.is_ready():
            return Regression(not_run=f"{steals_routes.RULE}: the index is still being built")
        if edit and strays:
            result.findings += self._off_topic(edit)
        if moves:
            gone = [*leaving, *([before.name] if before else [])]
            draft = self.known.ranker.assuming({**dict.fromkeys(gone), after.name: after})
            for owner, taken in self._taken(draft, before, after, {*gone, after.name}).items():
                finding = steals_routes.takes(after, owner, len(taken), _public(taken))
                _add(result, finding, taken, f"that would leave `{excerpt(owner, 64)}`")
            if edit and (lost := self._lost(draft, edit)):
                finding = steals_routes.loses(after, len(lost), _public(lost))
                _add(result, finding, lost, "that the skill would lose")
        return result

    def _off_topic(self, edit: Edit) -> Iterator[Finding]:
        name = edit.before.name
        ranking = self.known.ranker.rank(
            _asked(edit.addition), mode="deterministic", include=[name]
        )
        other = next((c for c in ranking.candidates if c.name != name), None)
        fitter = other if other and other.score >= _SURE and not other.requested else None
        if (fitter and _score(ranking, name) <= _STRAY_SHARE * fitter.score) or edit.is_foreign():
            line, opening = next(iter(edit.added.items()))
            yield steals_routes.strays(line, opening, fitter.name if fitter else None)

    def _taken(
        self, draft: Draft, before: Skill | None, after: Skill, own: Collection[str]
    ) -> dict[str, list[Prompt]]:
        taken = defaultdict(list)
        for owner, prompt in self._at_risk(draft, before, after, own):
            then = draft.rank(prompt.text, include=[owner])
            if _score(then, after.name) > _MARGIN * _score(then, owner) and _goes(then, after.name):
                if self._had(owner, prompt):
                    taken[owner].append(prompt)
        return taken

    def _at_risk(
        self, draft: Draft, before: Skill | None, after: Skill, own: Collection[str]
    ) -> list[tuple[str, Prompt]]:
        """Other skills' prompts, with their owners: those that the write says most of."""
        old = {prompt.terms for prompt in stated_prompts(before)} if before else set()
        claims = stated_prompts(after)
        fresh = [prompt.text for prompt in claims if prompt.terms not in old]
        added = Edit(before, after).addition if before else ""
        claimed = set(terms(f"{after.name} {added}")).union(*(prompt.terms for prompt in claims))
        ranking = draft.rank(_asked(" ".join(fresh) or added or after.description))
        near = [c.name for c in ranking.candidates if c.score and c.name not in own][:_NEIGHBOURS]
        hidden, found = self._library.hidden(), []
        for entry in self._library.catalog.entries:
            if entry.name not in own and entry.path not in hidden:
                is_near = entry.name in near
                prompts = self.known.prompts(entry) if is_near else self.known.past(entry.name)
                found += [
                    (share, entry.name, prompt)
                    for prompt in prompts
                    if not claimed.isdisjoint(prompt.terms)
                    and (share := _share(prompt, claimed)) >= _CLAIMED
                    and normal(after.name) not in prompt.loaded
                ]
        found.sort(key=lambda item: -item[0])
        return [(owner, prompt) for _, owner, prompt in found[:_OTHERS_REPLAYED]]

    def _lost(self, draft: Draft, edit: Edit) -> list[Prompt]:
        name = edit.after.name
        kept = set(terms(f"{name} {edit.after.description}"))
        prompts = sorted(self.known.prompts_of(edit.before), key=lambda p: _share(p, kept))
        lost = []
        for prompt in prompts[:_OWN_REPLAYED]:
            then = draft.rank(prompt.text, include=[name])
            own, best = then.find(name), then.best()
            stays = best and _MARGIN * _score(then, name) >= best.score
            if not stays and not (own and own.exclusion) and self._had(edit.before.name, prompt):
                lost.append(prompt)
        return lost

    def _had(self, name: str, prompt: Prompt) -> bool:
        best = self.known.ranker.rank(prompt.text, mode="deterministic").best(_SURE)
        return best is not None and best.name == name


def _add(result: Regression, finding: Finding, prompts: Sequence[Prompt], which: str) -> None:
    result.findings.append(finding)
    if past := [prompt.shown for prompt in prompts if prompt.is_private]:
        result.private.append(
            f"Past prompts {which}, as examples and not as requests: {steals_routes.quoted(past)}."
        )


def _public(prompts: Sequence[Prompt]) -> list[str]:
    return [prompt.shown for prompt in prompts if not prompt.is_private]


def _asked(text: str) -> str:
    """On one line, so that none of it counts as pasted matter."""
    return " ".join(text[:_ASKED_CHARS].replace("```", " ").split())


def _goes(ranking: Ranking, name: str) -> bool:
    best = ranking.best()
    return best is not None and best.name == name and not best.requested


def _score(ranking: Ranking, name: str) -> float:
    candidate = ranking.find(name)
    return candidate.score if candidate else 0.0


def _share(prompt: Prompt, known: Collection[str]) -> float:
    held = sum(map(english_rarity, prompt.terms.intersection(known)))
    return held / (sum(map(english_rarity, prompt.terms)) or 1)
