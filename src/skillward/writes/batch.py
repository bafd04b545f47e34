"""The calls of one model reply, seen as a transaction for what they destroy.

A host runs them in order and does not stop at a failure. So each loss is tied to the writes that
it rests on. If one of those has already failed, the loss is refused; if one fails later, or never
comes, the loss is rolled back.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from skillward.history import memory
from skillward.history.change import Change
from skillward.skills.files import SKILL_FILE
from skillward.text.names import folded, normal
from skillward.workspace import Workspace
from skillward.writes.guard import Failure, scopes
from skillward.writes.losses import share_kept
from skillward.writes.step import Step

_NAME = re.compile(r"\w+(?:[.-]\w+)*")


@dataclass(frozen=True)
class Loss:
    """A step that destroys something, or an edit that counts on files still to come."""

    step: Step
    keys: frozenset[str]
    text: str = ""
    """What would be gone."""
    awaited: Collection[str] = ()


@dataclass(frozen=True)
class Setback:
    """A write that did not take effect, and that no later one has made good."""

    step: Step
    failure: Failure
    batch: str | None
    lifted: bool = False
    """Its skill has been written to since, so it guards only the others that it was to take in."""


@dataclass
class Batch:
    workspace: Workspace
    id: str | None = None
    upcoming: list[Step] = field(default_factory=list)
    """Announced, and not yet begun."""
    past: list[Step] = field(default_factory=list)
    written: set[str] = field(default_factory=set)
    """The keys of the skills that it has written to."""
    held: list[tuple[Loss, Change]] = field(default_factory=list)

    @property
    def deletes(self) -> list[str]:
        return [step.name for step in self.upcoming if step.action == "delete"]

    def begin(self, steps: Sequence[Step]) -> None:
        # One at a time, since some providers give every call of a batch the same id.
        for step in steps:
            if announced := next((s for s in self.upcoming if s.call == step.call), None):
                self.upcoming.remove(announced)
        self.past += steps

    def waits_for(self, loss: Loss) -> list[Step]:
        return [s for s in self.upcoming if not s.destroys and self.rests_on(loss, s)]

    def will_retry(self, step: Step) -> bool:
        return any(self.repeats(later, step) for later in self.upcoming if not later.destroys)

    def repeats(self, later: Step, step: Step) -> bool:
        """Whether `later` writes what `step` was meant to."""
        if not self.shares_target(later, step):
            return False
        if step.kind == "skill":  # two patches of one file usually bring different things
            again = later.action != "patch" or share_kept(step.text, later.text) >= 0.9
            return later.file == step.file and (again or step.text == later.text)
        return share_kept(step.old or step.text, f"{later.old} {later.text}") >= 0.5

    def shares_target(self, one: Step, other: Step) -> bool:
        return one.kind == other.kind and not self._keys(one).isdisjoint(self._keys(other))

    def files_to_come(self, step: Step) -> set[str]:
        return {s.file for s in self.upcoming if not s.destroys and self.shares_target(s, step)}

    def why_it_survives(self, step: Step) -> str | None:
        """Why the skill that `step` deletes is the one that a merge must keep."""
        keys = self._keys(step)
        if step.into and keys & scopes(self.workspace, step.into):
            return "it is the skill that `absorbed_into` names"
        others = [s for s in (*self.past, *self.upcoming) if s.action == "delete" and s != step]
        others = [s for s in others if keys.isdisjoint(self._keys(s))]
        if any(s.action == "create" and normal(s.name) in keys for s in self.upcoming):
            return None  # it is deleted to be made anew, and comes back if that fails
        if step.into and all(normal(s.name) != normal(step.into) for s in others):
            return None  # it moves on into a skill that stays
        if any(s.into and normal(s.into) in keys for s in others):
            return "this batch merges another skill into it"
        if keys & self.written and any(s.into is None for s in others):
            return "this batch wrote to it and deletes other skills, as a merge into it does"
        return None

    def rests_on(self, loss: Loss, write: Step, *, same_batch: bool = True) -> bool:
        """Whether `loss` is only safe if `write` succeeds."""
        step, keys = loss.step, self._keys(write)
        same = step.kind == write.kind and not keys.isdisjoint(loss.keys)
        if loss.awaited:
            return same and write.file in loss.awaited
        if step.into:
            return same or not keys.isdisjoint(scopes(self.workspace, step.into))
        if not same_batch:  # the agent has seen the failure, and may be making room
            return step.action == "delete" and not same and self._carries(write, loss)
        if step.action == "remove":
            rewritten = bool(write.old) and folded(write.old) in folded(loss.text)
            return (same and (write.action == "add" or rewritten)) or self._carries(write, loss)
        umbrella = step.action == "delete" and write.action == "create" and step.into is None
        return same or umbrella or self._carries(write, loss)

    def _carries(self, write: Step, loss: Loss) -> bool:
        """Whether `write` brings in the text or the name of what `loss` removes."""
        had = self._present_text(write)
        enough = 0.4 if loss.step.kind == "memory" else 0.7  # memory is merged by rewording it
        if share_kept(loss.text, write.text, besides=had) >= enough:
            return True
        named = set(_NAME.findall(folded(write.text))) - set(_NAME.findall(folded(had)))
        return loss.step.action == "delete" and not named.isdisjoint(loss.keys)

    def _present_text(self, write: Step) -> str:
        entry = self.workspace.catalog.find(write.name) if write.kind == "skill" else None
        return entry.load().text if entry else ""

    def _keys(self, step: Step) -> frozenset[str]:
        return scopes(self.workspace, step.name)


def loss_of(workspace: Workspace, step: Step) -> Loss:
    """What a destructive step would take away."""
    target, text = step.target, ""
    if target and target.kind == "memory":
        text = memory.entry_with(target.read(), step.old)
    elif target and (skill := target.skill(target.read())):
        whole = step.file == SKILL_FILE
        text = skill.body if whole else dict(skill.bundled_texts()).get(step.file, "")
    return Loss(step, scopes(workspace, step.name), text)
