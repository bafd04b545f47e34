"""Works out what an agent's steps would leave on disk, before the host takes them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from skillward.errors import RefusedError
from skillward.history import memory
from skillward.history.change import Author
from skillward.history.history import History
from skillward.history.reads import is_stale
from skillward.history.target import Target
from skillward.skills.files import SKILL_FILE, File, Tree, list_files
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.writes.approvals import Approvals
from skillward.writes.step import Step


@dataclass(frozen=True)
class Plan:
    """What one call does to one target."""

    target: Target
    action: str
    before: Tree | None
    after: Tree | None
    seen: frozenset[str] = frozenset()
    """The files of which the agent will know the content afterwards."""
    unborn: bool = False
    """It adds to a new skill that is still waiting for approval."""

    @cached_property
    def skills(self) -> tuple[Skill | None, Skill | None]:
        """`before` and `after`, parsed once."""
        return self.target.skill(self.before), self.target.skill(self.after)

    def content(self, file: str) -> bytes | None:
        """Of `after`."""
        return Skill(self.target.path, self.after or {}).content(file)


def plan(
    steps: Sequence[Step], author: Author, approvals: Approvals | None, history: History
) -> list[Plan]:
    """A step that the host is going to refuse by itself changes nothing here."""
    plans: dict[Target, Plan] = {}
    for step in steps:
        if step.target is None:
            waiting = approvals.unborn(step.name) if approvals and step.kind == "skill" else None
            if waiting and step.action != "delete":
                tree = history.tree(waiting.after)
                start = Plan(waiting.target, "create", None, tree, unborn=True)
                if (result := _after(plans.get(waiting.target, start), step)).after != tree:
                    plans[waiting.target] = result
            continue
        if not (current := plans.get(step.target)):
            tree = step.target.read()
            current = Plan(step.target, _action(step, tree), tree, tree)
            if step.action == "delete":
                plans |= {nested.target: nested for nested in _nested(step.target, history)}
        if step.action in ("edit", "write_file", "patch", "create"):
            current = _with_sighting(current, step, author, history)
        plans[step.target] = _after(current, step)
    return list(plans.values())


def _action(step: Step, tree: Tree | None) -> str:
    is_new = step.kind == "skill" and step.file == SKILL_FILE and SKILL_FILE not in (tree or {})
    return "create" if is_new and step.overwrites else step.action


def _nested(target: Target, history: History) -> list[Plan]:
    """Deleting a folder also deletes the skills inside it."""
    inside = (e for e in history.workspace.catalog.entries if e.path.startswith(f"{target.path}/"))
    targets = [Target("skill", entry.folder) for entry in inside]
    return [Plan(nested, "delete", nested.read(), None) for nested in targets]


def _with_sighting(current: Plan, step: Step, author: Author, history: History) -> Plan:
    on_disk = Skill(current.target.path, current.before or {}).content(step.file)
    if not is_stale(history.workspace, author, current.target, step.file, on_disk):
        return replace(current, seen=current.seen | {step.file})
    if step.overwrites:
        raise RefusedError(
            f"{excerpt(step.file)} of '{excerpt(step.name)}' has changed since you read it, and a "
            "full overwrite would lose that change. "
            "View it again with the tool for reading skills or files, or use a patch."
        )
    return current


def _after(current: Plan, step: Step) -> Plan:
    target, tree = current.target, current.after
    if step.action in ("add", "replace", "remove"):
        return replace(
            current, after=memory.after_step(tree, step.name, step.action, step.old, step.text)
        )
    if step.action == "delete":
        return replace(current, after=None)
    if step.action == "create" and target.is_live(tree):
        return current
    skill = Skill(target.path, tree or {})
    if step.file not in skill.files and os.path.isfile(target.path / step.file):
        too_large = step.file in list_files(target.path)
        why = "is over 50 MB" if too_large else "is behind a link, or in another skill"
        raise RefusedError(f"{excerpt(step.file)} {why}, so no copy of it can be kept here.")
    if step.action == "remove_file":
        if step.file == SKILL_FILE:
            raise RefusedError("Without SKILL.md it is not a skill. To remove it, use `delete`.")
        return replace(current, after=skill.with_files({step.file: None}).files)
    text = _text(skill, step)
    if text is None:
        return current
    content = text.encode("utf-8", "surrogatepass")
    if target.kind == "memory":
        return replace(current, after={step.file: File.of(content)})
    return replace(current, after=skill.with_files({step.file: content}).files)


def _text(skill: Skill, step: Step) -> str | None:
    if step.action != "patch":
        return step.text
    content = skill.content(step.file)
    if content is None or step.patcher is None:
        return None
    return step.patcher(content.decode("utf-8", "replace"))
