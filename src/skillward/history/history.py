"""The record of changes: adds to it, bounds it and looks things up in it."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path
from typing import Any

from skillward.errors import UsageError
from skillward.history import cron
from skillward.history.change import UNKNOWN, Author, Change, Edit, stored
from skillward.history.reads import carry_sightings
from skillward.history.target import Target
from skillward.history.waiving import track_waivers
from skillward.rules.finding import Finding
from skillward.skills.files import Tree
from skillward.store.versions import Versions
from skillward.text.display import did_you_mean, excerpt
from skillward.text.names import normal
from skillward.workspace import Workspace

BASELINED = "baselined"
"""The store's key for the roots of which a baseline was taken, as JSON."""


@dataclass(frozen=True)
class Snapshot:
    """What a target holds now."""

    tree: Tree | None
    version: int | None
    change: Change | None = None
    """Set if that differed from the record, and was recorded just now."""


class History:
    """Whoever adds to it holds the write lock."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.store = workspace, workspace.store
        self.versions = Versions(workspace.store)

    def tree(self, version: int | None) -> Tree | None:
        return None if version is None else self.versions.load(version)

    def save(self, tree: Tree | None, like: int | None = None) -> int | None:
        return None if tree is None else self.versions.save(tree, like=like)

    def look(self, target: Target, author: Author = UNKNOWN, stamp: int = 0) -> Snapshot:
        """Read a target, and record it if someone changed it since the last look."""
        key, tree = self.key(target), target.read()
        with self.store.transaction(durable=True):
            head = self.store.row("SELECT version, live FROM heads WHERE target = ?", key)
            known = head["version"] if head else None
            version, change = self.save(tree, like=known), None
            if version != known:
                was_live = bool(head and head["live"])
                action = self._observed(target, tree, seen=bool(head), was_live=was_live)
                if was_live and known is None:  # its history was erased
                    action = "baseline"
                by = replace(author, actor="curator") if action == "archive" else author
                write = Edit(target, action, tree)
                change = self.record(write, known, UNKNOWN if action == "baseline" else by)
            if stamp:
                self.store.run("UPDATE heads SET stamp = ? WHERE target = ?", stamp, key)
        return Snapshot(tree, version, change)

    def record(
        self, write: Edit, before: int | None, author: Author, usage: object = None
    ) -> Change:
        """Note that `write.target` now holds `write.tree`."""
        store, target, key = self.store, write.target, self.key(write.target)
        skill, live = target.skill(write.tree), target.is_live(write.tree)
        with store.transaction():
            head = store.row("SELECT name, description, live FROM heads WHERE target = ?", key)
            name = skill.name if skill else head["name"] if head else target.path.name
            name = cron.name_of(target.path) if target.kind == "cron" else name
            after = self.save(write.tree, like=before)
            change = store.insert(
                "changes",
                at=time.time(),
                kind=target.kind,
                target=key,
                name=name,
                action=write.action,
                before=before,
                after=after,
                findings=stored(write.findings),
                note=write.note,
                removes=bool(head and head["live"] and not live),
                usage=json.dumps(usage) if usage else None,
                **asdict(author),
            )
            store.insert(
                "heads",
                target=key,
                kind=target.kind,
                name=name,
                description=skill.description if skill else head["description"] if head else "",
                version=after,
                live=live,
                stamp=0,
                archived=not live and write.action == "archive",
                model=author.model,
            )
            if write.held:
                store.insert("holds", change=change, process=os.getpid(), at=time.time())
            if skill and write.action == "create":
                born = {"at": time.time(), "actor": author.actor, "model": author.model}
                store.insert("births", target=key, **born)
            if not live:
                store.run("DELETE FROM unfinished WHERE target = ?", key)
            if skill and author.conversation is not None:
                track_waivers(
                    self.workspace, skill, lambda: target.skill(self.tree(before)), author
                )
            if write.tree and author.is_agent and author.conversation is not None:
                carry_sightings(
                    self.workspace, author, target, lambda: self.tree(before), write.tree
                )
            if live:
                self._trim(key)
            return self.get(change)

    def attach(self, change: Change, findings: Sequence[Finding]) -> None:
        """Add the findings on a change that could only be judged after it was made."""
        self.store.run("UPDATE changes SET findings = ? WHERE id = ?", stored(findings), change.id)

    def attribute(self, change: Change, author: Author) -> Change:
        """Name the author of a change that was recorded as nobody's."""
        sql = "UPDATE changes SET actor = ?, model = ?, conversation = ?, batch = ? WHERE id = ?"
        self.store.run(sql, *astuple(author), change.id)
        return self.get(change.id)

    def get(self, change: int) -> Change:
        if found := self.where("id = ?", min(change, 2**63 - 1)):
            return found[0]
        raise UsageError(f"There is no change {change}. `skillward history` lists them.")

    def where(self, condition: str, *parameters: Any, limit: int = -1) -> list[Change]:
        """Newest first."""
        sql = f"SELECT * FROM changes WHERE {condition} ORDER BY id DESC LIMIT {limit:d}"
        return [
            Change.from_row(r, self.workspace.profile) for r in self.store.rows(sql, *parameters)
        ]

    def of(self, targets: Sequence[Target], limit: int = -1) -> list[Change]:
        keys = json.dumps([self.key(target) for target in targets])
        return self.where(_AMONG, keys, limit=limit)

    def latest(self, targets: Sequence[Target]) -> Change | None:
        """The newest change to any of these that is not a baseline."""
        keys = json.dumps([self.key(target) for target in targets])
        return next(iter(self.where(f"{_AMONG} AND action != 'baseline'", keys, limit=1)), None)

    def targets(self) -> list[tuple[Target, str]]:
        """What is on record within this library's roots, under each name that it has had."""
        profile = self.workspace.profile
        proposed = "SELECT 'skill', target, name FROM proposals"
        rows = self.store.rows(f"SELECT kind, target, name FROM changes UNION {proposed}")
        known = [(Target(kind, profile.path(key)), name) for kind, key, name in rows]
        return [(target, name) for target, name in known if self.covers(target)]

    def covers(self, target: Target) -> bool:
        if target.kind != "skill":
            return any(root.path == self.workspace.hermes_root for root in self.workspace.roots)
        return any(target.path.is_relative_to(root.path) for root in self.workspace.roots)

    def named(self, name: str) -> list[Target]:
        """What is or was called `name`. A path, or a category before the name, narrows it."""
        known = self.targets()
        wanted = {normal(name), normal(name) + ".md"}
        exact = [t for t, _ in known if "/" in name and _has_path(t, name)]
        loose = [
            t for t, called in known if not wanted.isdisjoint(map(normal, (called, t.path.name)))
        ]
        if found := list(dict.fromkeys(exact or ([] if ".." in name.split("/") else loose))):
            return found
        if entry := self.workspace.catalog.find(name) if ".." not in name.split("/") else None:
            return [Target("skill", entry.folder)]
        hint = did_you_mean(name, (called for _, called in known))
        raise UsageError(f"Nothing called '{excerpt(name)}' is on record.{hint}")

    def key(self, target: Target) -> str:
        return self.workspace.profile.key(target.path)

    def _observed(self, target: Target, tree: Tree | None, *, seen: bool, was_live: bool) -> str:
        if not seen:
            roots = map(self.workspace.profile.path, json.loads(self.store.get(BASELINED) or "[]"))
            return "create" if any(map(target.path.is_relative_to, roots)) else "baseline"
        if target.is_live(tree):
            return "edit" if was_live else "create"
        return "archive" if was_live and self._is_in_archive(target) else "delete"

    def _is_in_archive(self, target: Target) -> bool:
        """Hermes moves a folder there under its name, with a time added if that is taken."""
        if not (root := self.workspace.hermes_root) or not (root / ".archive").is_dir():
            return False
        known = self.store.value("SELECT version FROM heads WHERE target = ?", self.key(target))
        copies = (p for p in (root / ".archive").iterdir() if p.name.startswith(target.path.name))
        return any(Target("skill", copy).read() == self.tree(known) for copy in copies)

    def _trim(self, key: str) -> None:
        dropped = self.store.rows(_PAST_THE_LIMIT, key, self.workspace.settings.history_limit, key)
        if dropped:
            self.store.run_many("DELETE FROM changes WHERE id = ?", ([row[0]] for row in dropped))
            self.versions.release(version for row in dropped for version in row[1:])


def _has_path(target: Target, given: str) -> bool:
    return target.path == Path(given).absolute() or str(target.path).endswith(
        f"/{given.strip('/')}"
    )


_AMONG = "target IN (SELECT value FROM json_each(?))"

# The latest removal always stays, since it holds the last version of what was removed.
_PAST_THE_LIMIT = """
SELECT * FROM (
    SELECT id, before, after FROM changes WHERE target = ? ORDER BY id DESC LIMIT -1 OFFSET ?
) WHERE id IS NOT (SELECT max(id) FROM changes WHERE target = ? AND removes)
  AND id NOT IN (SELECT change FROM holds)
"""
