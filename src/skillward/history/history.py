"""The record of changes: takes snapshots, adds changes, and bounds how many are kept."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from skillward.errors import UsageError
from skillward.history import cron
from skillward.history.change import UNKNOWN, Author, Change, Edit, stored
from skillward.history.identity import identify, new_identity
from skillward.history.log import log
from skillward.history.reads import carry_sightings
from skillward.history.target import Target
from skillward.history.trees import (
    LINKED_FOLDER,
    generated_root,
    is_extra,
    is_unknown,
    link_above,
    loaded,
    own_files,
    tracked,
    unkept,
)
from skillward.history.waiving import track_waivers
from skillward.rules.finding import Finding
from skillward.skills.files import (
    CHUNK_BYTES,
    LINKED_TEXT,
    MAX_DIGESTED_BYTES,
    SKILL_FILE,
    Tree,
    is_tool_output,
    tree_digest,
)
from skillward.skills.roots import is_within
from skillward.skills.skill import Skill
from skillward.store.births import Births
from skillward.store.guard import Holds, Unfinished
from skillward.store.history import Changes, Head, Heads, JournalRow, Roots
from skillward.store.notices import post
from skillward.store.versions import Versions
from skillward.text.display import excerpt
from skillward.workspace import Workspace

_CHURN_BYTES = 1024**3
"""The old versions of a large file that is rewritten again and again may take this much."""

ARCHIVE_TIME = re.compile(r"[-_]\d{8}[-_T\d]*$")
"""What Hermes adds to the name of an archived folder, if that name is taken."""


class Snapshot(NamedTuple):
    """What a target holds now."""

    tree: Tree | None
    version: int | None
    change: Change | None = None
    """Set if that differed from the record, and was recorded just now."""


class History:
    """Whoever adds to it holds the write lock."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.store = workspace, workspace.store
        self.versions, self.heads = Versions(self.store), Heads(self.store)
        self.changes, self.roots = Changes(self.store), Roots(self.store)

    def key(self, target: Target) -> str:
        return self.workspace.profile.key(target.path)

    def target(self, row: Head | JournalRow) -> Target:
        return Target(row.kind, self.workspace.profile.path(row.target))  # type: ignore[arg-type]

    def root_paths(self) -> list[Path]:
        """The folders and patterns of which a baseline was taken."""
        return [*map(self.workspace.profile.path, self.roots.all())]

    def tree(self, version: int | None) -> Tree | None:
        """A small file whose copy is damaged is marked as not kept. A large one raises later."""
        return None if version is None else loaded(self.versions.listing(version))

    def completed(self, version: int | None, like: Tree | None) -> Tree | None:
        """The version, with those paths of `like` that it was too old a format to list."""
        tree = self.tree(version)
        if not (tree and like and self.versions.is_of_format_1(version)):
            return tree
        return {p: f for p, f in like.items() if _unseen_in_format_1(p, like)} | dict(tree)

    def save(self, tree: Tree | None, like: int | None = None) -> int | None:
        if tree is None:
            return None
        tree = loaded(tree)
        return self.versions.save(tree, tree_digest(own_files(tree)), like)

    def snapshot(
        self,
        target: Target,
        author: Author = UNKNOWN,
        stamp: int = 0,
        *,
        also: Iterable[str] = (),
    ) -> Snapshot:
        """Read a target, and record it if someone changed it since the last snapshot.

        `also` names files in generated folders or behind links, which are kept from now on.
        """
        key, change = self.key(target), None
        head = self.heads.get(key)
        version = head.version if head else None
        last = None if version is None else self.versions.listing(version)
        tree = target.read(also=[*also, *tracked(last)])
        if tree != last:
            with self.store.transaction(durable=True):
                if tree and last and self._only_sees_more(version, last, tree):
                    earlier, version = version, self.save(tree, like=version)
                    self.heads.update(key, version=version)
                    self._tell_unkept(target, last, tree)
                    self.versions.release([earlier])
                else:
                    action = self._observed(target, head, tree)
                    by = replace(author, actor="curator") if action == "archive" else author
                    by = UNKNOWN if action == "baseline" else by
                    change = self.record(Edit(target, action, tree), version, by, observed=True)
                    version = change.after
                if tree and last:  # they share the copies of unchanged files, which may have rotted
                    self.versions.mend(file for file in tree.values() if file.size <= CHUNK_BYTES)
        if stamp:
            self.heads.update(key, stamp=stamp)
        return Snapshot(tree, version, change)

    def keep(self, target: Target, paths: Iterable[str] | None = None) -> dict[str, str]:
        """Make sure of a copy, before someone else overwrites these paths or the whole target.

        Returns why there is none, for each path that has none. Raises if the store takes no write.
        """
        paths = paths if target.kind == "skill" else None
        named = {"."} if paths is None else set(paths)
        with self.store.transaction(durable=True):
            now = self.snapshot(target, also=named - {"."})
            tree = now.tree or {}

            def concerns(path: str) -> bool:
                if paths is None:  # removing a link destroys nothing behind it
                    return LINKED_FOLDER not in tree and not link_above(path, tree)
                holds_one = any(p.startswith(f"{path}/") and p not in tree for p in named)
                is_named = any(is_within(path, p) for p in named)
                return is_named or (holds_one and not generated_root(path, tree))

            if paths is None or any(generated_root(p, tree) == p for p in unkept(tree, concerns)):
                tree = self.keep_whole(target, now).tree or {}
            self.versions.mend(file for path, file in tree.items() if concerns(path))
            self.heads.update(self.key(target), stamp=-time.time_ns())  # fails on a full disk
        return unkept(tree, concerns)

    def head_version(self, target: Target) -> int | None:
        head = self.heads.get(self.key(target))
        return head.version if head else None

    def unrecorded(self, target: Target, also: Iterable[str]) -> tuple[Tree | None, Tree | None]:
        """The last version, and what the target holds now. Nothing is recorded."""
        version = self.head_version(target)
        now = target.read(also=[*also, *tracked(self.tree(version))])
        return self.completed(version, now), now

    def keep_whole(self, target: Target, now: Snapshot) -> Snapshot:
        """Store the generated folders too. If they are removed next, they can be restored."""
        if LINKED_FOLDER in (now.tree or {}):
            return now
        tree = target.read(whole=True, also=tracked(now.tree))
        if tree == now.tree:
            return now
        head, version = self.heads.get(self.key(target)), self.save(tree, like=now.version)
        self.heads.update(self.key(target), whole=version)
        self.versions.release([head.whole if head else None])
        return Snapshot(tree, version)

    def record(
        self,
        edit: Edit,
        before: int | None,
        author: Author,
        *,
        after: int | None = None,
        usage: object = None,
        observed: bool = False,
    ) -> Change:
        """Note that `edit.target` now holds `edit.tree`, which may already be saved as `after`.

        An `observed` edit was found on disk, so it may be an update.
        """
        target, key, new = edit.target, self.key(edit.target), edit.tree or {}
        skill, live = target.skill(edit.tree), target.is_live(edit.tree)
        with self.store.transaction():
            head = self.heads.get(key) or Head(key, target.kind, target.path.name, "")
            old = {} if before is None else self.versions.listing(before)
            if head.whole and any(not f.is_kept and p not in new for p, f in old.items()):
                before = head.whole  # a generated folder went, of which there is a copy
            identity, removal = head.identity or new_identity(), None
            if live and not head.live:
                identity, removal = identify(self, head, skill, author)
            name = skill.name if skill else head.name
            name = cron.name_of(target.path) if target.kind == "cron" else name
            after, (touches, size) = after or self.save(edit.tree, like=before), _touches(old, new)
            came_from = self.key(removal.target) if removal else None
            is_move = removal and removal.author.batch == author.batch and edit.action != "baseline"
            change = self.changes.add(
                at=time.time(),
                kind=target.kind,
                target=key,
                name=name,
                action=edit.action,
                before=before,
                after=after,
                findings=stored(edit.findings),
                note=edit.note or (f"moved from {came_from} to {key}" if came_from else ""),
                removes=head.live and not live,
                usage=json.dumps(usage) if usage else None,
                identity=identity,
                touches=touches,
                follows=removal.id if removal and is_move else None,
                source=None if observed and target.kind == "skill" else "",
                **vars(author),
            )
            description = skill.description if skill else head.description
            archived = not live and edit.action == "archive"
            state = (description, after, live, 0, archived, author.model, None, head.installed)
            self.heads.put(Head(key, target.kind, name, identity, *state))
            if came_from:
                self.roots.carry(came_from, key)
            elif skill and edit.action == "create":
                Births(self.store).add(key, author.actor, author.model)
            self._note_for_turn(edit, skill, old, author, change)
            self._tell_unkept(target, old, new)
            dropped = [head.whole]
            if live and (limit := self.workspace.settings.history_limit):
                limit = min(limit, max(3, _CHURN_BYTES // (size or 1)))
                dropped += self.changes.prune(identity, touches, limit)
            self.versions.release(dropped)
            return self.get(change)

    def log_removals(self, changes: Iterable[Change]) -> None:
        for change in (change for change in changes if change.removes):
            fields = {"name": change.name, "action": change.action, "actor": change.author.actor}
            log(self.workspace.profile, "delete", **fields, change=change.id)

    def attach(self, change: Change, findings: Sequence[Finding]) -> None:
        """Add the findings on a change that could only be judged after it was made."""
        self.changes.update(change.id, findings=stored(findings))

    def attribute(self, change: Change, author: Author) -> Change:
        """Name the author of a change that was recorded as nobody's."""
        self.changes.update(change.id, **vars(author))
        return self.get(change.id)

    def get(self, change: int) -> Change:
        if found := self.find(id=max(0, min(change, 2**63 - 1))):
            return found[0]
        raise UsageError(f"There is no change {change}. `skillward history` lists them.")

    def find(self, targets: Iterable[Target] | None = None, **filters: Any) -> list[Change]:
        """Newest first. The filters are those of `Changes.find`."""
        keys = None if targets is None else [self.key(target) for target in targets]
        rows = self.changes.find(targets=keys, **filters)
        return [Change.from_row(row, self.workspace.profile) for row in rows]

    def latest(self, targets: Sequence[Target] | None) -> Change | None:
        """The newest change to any of these that is not a baseline."""
        return next(iter(self.find(targets, baselines=False, limit=1)), None)

    def archived_copies(self, name: str) -> list[Target]:
        """Those with a folder of this name in Hermes's archive, or in a category there."""
        root = self.workspace.hermes_root
        copies = [*root.glob(".archive/*"), *root.glob(".archive/*/*")] if root else []
        found = (c for c in copies if name in (c.name, ARCHIVE_TIME.sub("", c.name)))
        return [Target("skill", c) for c in found if os.path.lexists(c / SKILL_FILE)]

    def _only_sees_more(self, version: int | None, last: Tree, tree: Tree) -> bool:
        """Whether `tree` differs only by paths of which the last version knew nothing."""
        is_old = self.versions.is_of_format_1(version)
        return all(tree.get(path) == file for path, file in last.items()) and all(
            is_unknown(path, last) or (is_old and _unseen_in_format_1(path, tree))
            for path in tree.keys() - last.keys()
        )

    def _observed(self, target: Target, head: Head | None, tree: Tree | None) -> str:
        """The action of a change that was found on disk."""
        if head is None:  # a loose file may be the first of a skill to come
            is_in = target.path.is_relative_to if target.kind == "skill" else target.path.match
            is_watched = any(root == target.path or is_in(str(root)) for root in self.root_paths())
            return "create" if is_watched and target.kind != "file" else "baseline"
        if head.live and head.version is None:  # its history was erased, or came from elsewhere
            return "baseline"
        if target.is_live(tree):
            return "edit" if head.live else "create"
        copies = self.archived_copies(target.path.name) if head.live else []
        was_archived = any(copy.read() == self.tree(head.version) for copy in copies)
        return "archive" if was_archived else "delete"

    def _note_for_turn(
        self, edit: Edit, skill: Skill | None, old: Tree, author: Author, change: int
    ) -> None:
        """What the write path's guards must know of every change, however it was made."""
        target = edit.target
        if edit.held:
            Holds(self.store).add(change, os.getpid())
        if not target.is_live(edit.tree):
            Unfinished(self.store).remove(self.key(target))

        def earlier() -> Tree:
            return {path: file for path, file in loaded(old).items() if file.is_kept}

        if skill and author.conversation is not None:
            track_waivers(self.workspace, skill, lambda: target.skill(earlier()), author)
        if edit.tree and author.is_agent and author.conversation is not None:
            carry_sightings(self.workspace, author, target, earlier, edit.tree)

    def _tell_unkept(self, target: Target, old: Tree, new: Tree) -> None:
        def is_news(path: str) -> bool:
            return not generated_root(path, new) and (path not in old or old[path].is_kept)

        for path, why in list(unkept(new, is_news).items())[:5]:
            where = excerpt(str(target.file(path)), 300)
            post(self.store, "owner", f"No copy of {where} is kept: {why}.")


def _touches(old: Tree, new: Tree) -> tuple[str, int]:
    """What a change counts against in retention, and the size of the files that it replaces."""
    if any(old.get(path) != new.get(path) for path in (SKILL_FILE, LINKED_TEXT)):
        return SKILL_FILE, 0
    replaced = {path: file for path, file in sorted(old.items()) if file != new.get(path)}
    return "\n".join(replaced)[:1000], sum(file.size for file in replaced.values() if file.is_kept)


def _unseen_in_format_1(path: str, tree: Tree) -> bool:
    file = tree[path]
    is_left_out = is_tool_output(path) or file.size > MAX_DIGESTED_BYTES or not file.is_kept
    return is_left_out or (is_extra(path, tree) and path != LINKED_TEXT)
