"""A waiver that appears while an agent is at work does not count until a person approves it."""

from __future__ import annotations

from collections.abc import Callable

from skillward.history.change import Author
from skillward.rules.waivers import declared_waivers
from skillward.skills.skill import Skill
from skillward.store.proposals import Proposals
from skillward.workspace import Workspace


def waiver_keys(skill: Skill | None) -> set[str]:
    return {waiver.key for waiver in declared_waivers(skill.frontmatter.data)} if skill else set()


def track_waivers(
    workspace: Workspace, after: Skill, before: Callable[[], Skill | None], author: Author
) -> None:
    proposals, target = Proposals(workspace.store), workspace.profile.key(after.folder)
    declared = waiver_keys(after)
    if not declared or not (added := sorted(declared - waiver_keys(before()))):
        return
    doubted = proposals.doubt_waivers(target, added)
    if len(proposals.pending()) < workspace.settings.max_pending:
        waiting = [w for w in declared_waivers(after.frontmatter.data) if w.key in doubted]
        proposals.add(
            [f"Waives `{waiver.key}`: {waiver.reason}" for waiver in waiting],
            [waiver.key for waiver in waiting],
            target=target,
            name=after.name,
            action="waive",
            author=author.dumps(),
            findings="[]",
        )
