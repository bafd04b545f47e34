"""A waiver that appears while an agent is at work does not count until a person approves it."""

from __future__ import annotations

import json
import time
from collections.abc import Callable

from skillward.history.change import Author
from skillward.rules.waivers import declared_waivers
from skillward.skills.skill import Skill
from skillward.workspace import Workspace


def waiver_keys(skill: Skill | None) -> set[str]:
    return {waiver.key for waiver in declared_waivers(skill.frontmatter.data)} if skill else set()


def track_waivers(
    workspace: Workspace, after: Skill, before: Callable[[], Skill | None], author: Author
) -> None:
    store, target = workspace.store, workspace.profile.key(after.folder)
    declared = waiver_keys(after)
    if not declared or not (added := sorted(declared - waiver_keys(before()))):
        return
    for waiver in added:
        store.insert("unapproved_waivers", target=target, waiver=waiver)
    store.run("DELETE FROM proposals WHERE target = ? AND action = 'waive'", target)
    if store.value("SELECT count(*) FROM proposals WHERE NOT superseded") >= (
        workspace.settings.max_pending
    ):
        return
    rows = store.rows("SELECT waiver FROM unapproved_waivers WHERE target = ?", target)
    waiting = [w for w in declared_waivers(after.frontmatter.data) if (w.key,) in map(tuple, rows)]
    store.insert(
        "proposals",
        at=time.time(),
        target=target,
        name=after.name,
        action="waive",
        author=author.dumps(),
        findings="[]",
        notes=json.dumps([f"Waives `{waiver.key}`: {waiver.reason}" for waiver in waiting]),
        waivers=json.dumps([waiver.key for waiver in waiting]),
    )


def approve_waivers(workspace: Workspace, target: str, waivers: list[str]) -> None:
    workspace.store.run_many(
        "DELETE FROM unapproved_waivers WHERE target = ? AND waiver = ?",
        ((target, waiver) for waiver in waivers),
    )
    workspace.store.run("DELETE FROM proposals WHERE target = ? AND action = 'waive'", target)
