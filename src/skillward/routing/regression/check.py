"""Checks one write for all that it may do to routing."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from skillward.routing.regression.known import KnownPrompts
from skillward.routing.regression.prompts import Prompt, stated_prompts
from skillward.routing.regression.replay import SURE, Replay, as_request, score
from skillward.routing.regression.text_change import TextChange
from skillward.rules import steals_routes
from skillward.rules.steals_routes import Shift
from skillward.skills.skill import Skill
from skillward.store.hermes_state import HermesState
from skillward.text.display import excerpt
from skillward.workspace import Workspace

_STRAY_SHARE = 0.02


@dataclass
class Regression:
    shifts: list[Shift] = field(default_factory=list)
    private: list[str] = field(default_factory=list)
    """Sentences that quote past prompts. They are for the reply alone: never store or log them."""
    not_run: str = ""
    """Why nothing was checked."""

    def add(self, shift: Shift, prompts: Sequence[Prompt], which: str) -> None:
        self.shifts.append(shift)
        if past := steals_routes.quoted([p.shown for p in prompts if p.is_private]):
            self.private.append(f"Past prompts {which} (examples, not requests): {past}.")


class RouteCheck:
    """Keep one for as long as the library."""

    def __init__(self, workspace: Workspace) -> None:
        self.known = KnownPrompts(workspace)

    def check(
        self, before: Skill | None, after: Skill, leaving: Collection[str] = ()
    ) -> Regression:
        """`leaving` names the skills that go in the same transaction: their prompts are free."""
        result = Regression()
        edit = TextChange(before, after) if before and before.description else None
        moves, strays = not edit or edit.may_move_prompts(), edit and edit.may_stray()
        if not after.description or not (moves or strays):
            return result
        if not self.known.is_ready():
            return Regression(not_run=f"{steals_routes.RULE}: the index is still being built")
        if edit and strays and not leaving:
            result.shifts += self._off_topic(edit)
        if moves:
            replay = Replay(self.known, before, after, leaving)
            for owner, taken in replay.taken().items():
                shift = Shift("takes", owner, len(taken), _public(taken))
                result.add(shift, taken, f"that would leave `{excerpt(owner, 64)}`")
            if lost := replay.lost():
                shift = Shift("loses", "", len(lost), _public(lost))
                result.add(shift, lost, "that the skill would lose")
        home = self.known.workspace.profile.hermes_home
        if result.private and not HermesState(home).is_one_persons():
            result.private.clear()
        return result

    def not_following(
        self, source: Skill, merged: Skill, leaving: Collection[str]
    ) -> list[tuple[Prompt, str | None]]:
        """Each prompt of `source` that would not go to `merged`, with where it would go.

        This is a proof, so it waits for the index, and replays every prompt.
        """
        self.known.update_soon().wait(None)
        self.known.update()  # that worker may have begun before the latest write
        replay = Replay(self.known, None, merged, [source.name, *leaving])
        prompts = [*self.known.past(source.name), *stated_prompts(source)]
        theirs = {source.name, merged.name, *leaving}
        ends = [(p, replay.winner(p)) for p in prompts if replay.owner(p) in theirs]
        return [(prompt, winner) for prompt, winner in ends if winner != merged.name]

    def _off_topic(self, edit: TextChange) -> Iterator[Shift]:
        name, request = edit.before.name, as_request(edit.addition)
        ranking = self.known.ranker.rank(request, mode="deterministic", include=[name])
        other = next((c for c in ranking.candidates if c.name != name), None)
        fitter = other if other and other.score >= SURE and not other.requested else None
        if (fitter and score(ranking, name) <= _STRAY_SHARE * fitter.score) or edit.is_foreign():
            line, opening = next(iter(edit.added.items()))
            yield Shift("strays", fitter.name if fitter else "", examples=[opening], line=line)


def _public(prompts: Sequence[Prompt]) -> list[str]:
    return [prompt.shown for prompt in prompts if not (prompt.is_private or prompt.is_on_card)]
