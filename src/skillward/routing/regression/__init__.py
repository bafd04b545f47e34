"""Finds out what a write would do to routing, before it is made."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from skillward.routing.plan import THRESHOLD, Ranking
from skillward.routing.regression.prompts import KnownPrompts, Prompt, stated_prompts
from skillward.routing.regression.text_change import TextChange
from skillward.rules import steals_routes
from skillward.rules.steals_routes import Shift
from skillward.skills.catalog import Entry
from skillward.skills.skill import Skill
from skillward.store.hermes_state import HermesState
from skillward.text.display import excerpt
from skillward.text.names import normal
from skillward.text.terms import terms
from skillward.workspace import Workspace

_SURE = 30.0  # from this score up, a skill has a prompt by more than luck
_KEPT_SHARE = 0.6  # a skill with less of its score for a prompt has as good as lost it
# The work is bounded by counts and not by the clock, so that a verdict does not depend on load.
_NEIGHBOURS = 3
_OTHERS_REPLAYED = 10
_OWN_REPLAYED = 4
_REQUEST_CHARS = 1500
_CLAIMED = 0.3
_MARGIN = 1.05
_TELLING_SHARE = 1 / 3
_CLEAR_LEAD = 1.5
_STRAY_SHARE = 0.02


class Regression:
    def __init__(self, not_run: str = "") -> None:
        self.shifts: list[Shift] = []
        self.private: list[str] = []
        """Sentences that quote past prompts, for the reply alone: never store or log them."""
        self.not_run = not_run
        """Why nothing was checked."""

    def add(self, shift: Shift, prompts: Sequence[Prompt], which: str) -> None:
        public = [p.shown for p in prompts if not (p.is_private or p.is_on_card)]
        self.shifts.append(shift._replace(prompts=len(prompts), examples=public))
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
            return Regression(f"{steals_routes.RULE}: the index is still being built")
        if edit and strays and not leaving:
            result.shifts += self._off_topic(edit)
        if moves:
            replay = _Replay(self.known, before, after, leaving)
            for owner, taken in replay.taken().items():
                result.add(Shift("takes", owner), taken, f"that would leave `{excerpt(owner, 64)}`")
            if lost := replay.lost():
                result.add(Shift("loses"), lost, "that the skill would lose")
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
        replay = _Replay(self.known, None, merged, [source.name, *leaving])
        prompts = [*self.known.past(source.name), *stated_prompts(source)]
        theirs = {source.name, merged.name, *leaving}
        ends = [(p, replay.winner(p)) for p in prompts if replay.owner(p) in theirs]
        return [(prompt, winner) for prompt, winner in ends if winner != merged.name]

    def _off_topic(self, edit: TextChange) -> Iterator[Shift]:
        name, request = edit.before.name, _as_request(edit.addition)
        ranking = self.known.ranker.rank(request, mode="deterministic", include=[name])
        other = next((c for c in ranking.candidates if c.name != name), None)
        fitter = other if other and other.score >= _SURE and not other.requested else None
        if (fitter and ranking.score_of(name) <= _STRAY_SHARE * fitter.score) or edit.is_foreign():
            line, opening = next(iter(edit.added.items()))
            yield Shift("strays", fitter.name if fitter else "", examples=[opening], line=line)


class _Replay:
    """Ranks known prompts against a library as it is, and as a write would leave it."""

    def __init__(
        self, known: KnownPrompts, before: Skill | None, after: Skill, leaving: Collection[str]
    ) -> None:
        self._known, self._after, self._name = known, after, after.name
        self._edit = TextChange(before, after) if before else None
        self._gone = {*leaving, after.name, (before or after).name}
        self._draft = known.ranker.draft([after], self._gone)
        self._stated = stated_prompts(before) if before else []

    def owner(self, prompt: Prompt) -> str | None:
        """The skill that has it now on its merits, and not because the prompt names it."""
        best = self._now(prompt.text).best(_SURE)
        return best.name if best and not best.requested else None

    def winner(self, prompt: Prompt, least: float = THRESHOLD) -> str | None:
        """The skill that would have it.

        A near tie goes to the written one, as does a case that its own words exclude: it has been
        told what it is not for.
        """
        ranking = self._then(prompt.text, self._name)
        best, own = ranking.best(least), ranking.find(self._name)
        if own and (own.exclusion or (best and _MARGIN * own.score >= best.score)):
            return self._name
        return best.name if best else None

    def taken(self) -> dict[str, list[Prompt]]:
        """By the skill that has them now.

        Cases that are copied word for word count even where this ranker would hold out: a model
        that chooses by descriptions could no longer tell the two skills apart.
        """
        old = {prompt.terms for prompt in self._stated}
        fresh = [prompt.text for prompt in stated_prompts(self._after) if prompt.terms not in old]
        won: defaultdict[str, list[Prompt]] = defaultdict(list)
        copied: defaultdict[str, list[Prompt]] = defaultdict(list)
        owners, says = {}, _in_order(fresh)
        for entry, prompt in self._at_risk(" ".join(fresh)):
            owners[entry.name] = entry
            if _in_order([prompt.text]) in says and self._is_plainly_for(entry.name, prompt):
                copied[entry.name].append(prompt)
            if len(copied[entry.name]) < 2 and self._wins(prompt, entry.name):
                won[entry.name].append(prompt)
        taken = {n: p for n, p in won.items() if _is_telling(p, self._known.prompts(owners[n]))}
        taken |= {n: list(dict.fromkeys(won[n] + p)) for n, p in copied.items() if len(p) > 1}
        hidden = self._known.workspace.hidden() if taken else {}
        return {name: found for name, found in taken.items() if owners[name].path not in hidden}

    def lost(self) -> list[Prompt]:
        if not self._edit or self._edit.only_adds():
            return []
        before, after = self._edit.before, self._after
        kept = set(terms(f"{after.name} {after.description}"))
        own = [*self._known.past(before.name), *self._stated]
        if before.description == after.description:  # the body may be trimmed
            own = [prompt for prompt in own if prompt.is_example]
        weakest = sorted(own, key=lambda prompt: prompt.share_in(kept))[:_OWN_REPLAYED]
        lost = [prompt for prompt in weakest if self._loses(prompt, before.name)]
        return lost if _is_telling(lost, own) else []

    def _now(self, text: str, *include: str) -> Ranking:
        return self._known.ranker.rank(text, mode="deterministic", include=include)

    def _then(self, text: str, *include: str) -> Ranking:
        return self._known.ranker.rank(text, include=include, draft=self._draft)

    def _wins(self, prompt: Prompt, owner: str) -> bool:
        then = self._then(prompt.text, owner)
        best = then.best()
        is_ahead = best and best.name == self._name and best.score > _MARGIN * then.score_of(owner)
        return bool(is_ahead) and self.owner(prompt) == owner

    def _loses(self, prompt: Prompt, name: str) -> bool:
        best = self._now(prompt.text).best(_SURE)
        if not best or best.requested or best.name != name:
            return False
        return self.winner(prompt, max(THRESHOLD, _KEPT_SHARE * best.score)) != self._name

    def _is_plainly_for(self, name: str, prompt: Prompt) -> bool:
        """A sentence that a family of skills shares is nobody's."""
        now = self._now(prompt.text, name)
        rival = next((c.score for c in now.candidates if c.name != name), 0)
        return now.score_of(name) > _CLEAR_LEAD * rival

    def _at_risk(self, fresh: str) -> list[tuple[Entry, Prompt]]:
        """Other skills' prompts: those of which the write says most."""
        fresh += f" {self._edit.addition if self._edit else self._name}"
        known, claimed, own_key = self._known, set(terms(fresh)), normal(self._name)
        candidates = self._then(_as_request(fresh)).candidates
        near = [c.name for c in candidates if c.score and c.name not in self._gone][:_NEIGHBOURS]
        found = [
            (share, entry, prompt)
            for entry in known.workspace.catalog.entries
            if entry.name not in self._gone
            for prompt in (known.prompts(entry) if entry.name in near else known.past(entry.name))
            if (share := prompt.share_in(claimed)) >= _CLAIMED and own_key not in prompt.loaded
        ]
        found.sort(key=lambda item: -item[0])
        return [(entry, prompt) for _, entry, prompt in found[:_OTHERS_REPLAYED]]


def _as_request(text: str) -> str:
    """On one line, so that none of it counts as pasted matter."""
    return " ".join(text[:_REQUEST_CHARS].replace("```", " ").split())


def _in_order(texts: Iterable[str]) -> str:
    return "|".join(f" {' '.join(terms(text))} " for text in texts)


def _is_telling(moved: Sequence[Prompt], known: Sequence[Prompt]) -> bool:
    """Related skills share a case or so. One prompt tells only if the skill has few of its kind."""
    if len(moved) != 1:
        return bool(moved)
    kinds = [(p.is_example, p.is_private, p.is_on_card) for p in (*moved, *known)]
    return _TELLING_SHARE * kinds[1:].count(kinds[0]) <= 1
