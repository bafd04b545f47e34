"""Notices what changed on disk without passing the gate. It records, and never reverts."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

from skillward.cache import stamp
from skillward.errors import SkillwardError
from skillward.history.change import UNKNOWN, Author, Change
from skillward.history.identity import follow_moved_roots, top_of
from skillward.history.target import Target, claude_memories, memory_targets
from skillward.history.transaction import Transaction
from skillward.history.trees import generated_root
from skillward.skills.roots import memory_places
from skillward.store.database import SalvagedError, StoreError
from skillward.store.history import Head
from skillward.store.notices import post
from skillward.text.display import counted, excerpt
from skillward.workspace import Workspace

Stamped = tuple[Target, int]
AuthorOf = Callable[[Target], Author]
Progress = Callable[[Sequence[Stamped]], Iterable[Stamped]]
_PER_TRANSACTION = 50


class Sync:
    """Looks at a workspace's folders. One that is kept skips a look when nothing has changed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._transaction = workspace, workspace.part(Transaction)
        self._history = self._transaction.history
        self._last: object = None
        self.changes: list[Change] = []
        """What the last run that found anything recorded."""
        self.unkept: list[Target] = []
        """What the last run could not keep a whole copy of."""

    def run(
        self, author_of: AuthorOf = lambda _: UNKNOWN, progress: Progress = iter
    ) -> list[Change]:
        """Record every difference, oldest first. The first run takes the baseline."""
        workspace, batch = self._workspace, os.urandom(6).hex()
        workspace.catalog.refresh(save=self._last is None)
        folders, files = self._watched()
        state = (workspace.catalog.generation, files)
        if self._last == (state, workspace.store.identity):
            return []

        def author(target: Target) -> Author:
            """What one look finds can be undone together, such as a whole category removed."""
            found_by = author_of(target)
            return replace(found_by, batch=found_by.batch or batch)

        changes: list[Change] = []
        with self._transaction.lock():
            try:
                changes += self._record(folders, files, author, progress)
            except SalvagedError:  # it goes on in the rebuilt store
                changes += self._record(folders, files, author, progress)
            self._report(changes)
            if self._history.changes.find(source=None, limit=1):
                from skillward.history.updates import examine

                examined = examine(self._history)
                changes = [examined.get(change.id, change) for change in changes]
        self._last, self.changes = (state, workspace.store.identity), changes
        return changes

    def _record(
        self,
        folders: Sequence[Path],
        files: Sequence[Stamped],
        author: AuthorOf,
        progress: Progress,
    ) -> Iterator[Change]:
        """Yields each change once it is committed."""
        new_roots = follow_moved_roots(self._history, folders)
        due, self.unkept = iter(progress(self._due(folders, files))), []
        while group := list(islice(due, _PER_TRANSACTION)):
            with self._workspace.store.transaction(durable=True):
                found = [self._snapshot(target, now, author(target)) for target, now in group]
            yield from filter(None, found)
        for root in new_roots.items():
            self._history.roots.put(*root)

    def _loose_files(self) -> list[Target]:
        """Those beside the skills, without what is left of a skill that lost its SKILL.md."""
        key, heads = self._workspace.profile.key, self._history.heads

        @cache
        def was_a_skill(folder: Path) -> bool:
            head = heads.get(key(folder))
            return bool(head and head.version) or (folder.name != "" and was_a_skill(folder.parent))

        files = self._workspace.catalog.loose_files()
        return [Target("file", path) for path in files if not was_a_skill(path.parent)]

    def _watched(self) -> tuple[list[Path], list[Stamped]]:
        """The folders and patterns that this run answers for, and the single files, stamped."""
        workspace = self._workspace
        roots = [root for root in workspace.roots if not root.read_only]
        folders, memories = [root.path for root in roots], []
        if workspace.hermes_root in folders:
            memories += memory_targets(workspace.profile)
            folders += [target.path for target in memories]
        if not workspace.scoped and any("claude-code" in root.hosts for root in roots):
            memories += claude_memories(roots)
            folders += [folder / pattern for folder, pattern in memory_places(roots)]
        return folders, [(target, stamp(target.path)) for target in memories + self._loose_files()]

    def _due(self, folders: Sequence[Path], files: Sequence[Stamped]) -> list[Stamped]:
        """What may differ from the record: removals first, so that a move reads in order."""
        workspace, key = self._workspace, self._workspace.profile.key
        heads = self._history.heads.stamps()
        due = [(t, now) for t, now in files if heads.pop(key(t.path), 0) != now]
        due += [
            (Target("skill", entry.folder), entry.stamp)
            for entry in workspace.catalog.entries
            if heads.pop(key(entry.path), None) != entry.stamp
        ]
        if heads:
            tops = (top_of(key(folder)) for folder in (*folders, *self._removed_roots()))
            inside = tuple(os.path.join(top, "") for top in tops)
            missing = (k for k in heads if f"{k}{os.sep}".startswith(inside))
            gone = filter(None, map(self._history.heads.get, missing))
            apart = [head for head in gone if not self._is_absorbed(head)]
            apart.sort(key=lambda head: head.kind != "file")  # a bare `undo` is for the skill
            due = [(self._history.target(head), 0) for head in apart] + due
        unsettled = {row.target for row in self._transaction.journal.all()}
        return [item for item in due if key(item[0].path) not in unsettled]

    def _is_absorbed(self, head: Head) -> bool:
        """A loose file whose folder has become a skill is kept with that from now on."""
        path, catalog = self._history.target(head).path, self._workspace.catalog
        if head.kind == "file" and any(map(catalog.at, path.parents)):
            self._history.heads.update(head.target, live=False, version=None)
            return True
        return False

    def _removed_roots(self) -> list[Path]:
        """The hosts' folders of this project and of this user that are gone, as with `rm -rf`."""
        if self._workspace.scoped:
            return []
        here = {Path.home().resolve(), Path.cwd(), *Path.cwd().parents}
        hosts = (root for root in self._history.root_paths() if root.parent.name.startswith("."))
        return [root for root in hosts if root.parent.parent in here and not root.exists()]

    def _snapshot(self, target: Target, stamp: int, author: Author) -> Change | None:
        try:
            now = self._history.snapshot(target, author, stamp)
        except StoreError:
            raise
        except (OSError, SkillwardError) as error:
            self._workspace.report(f"No copy of {target.path} could be kept: {error}")
            self.unkept.append(target)
            return None
        tree = now.tree or {}
        if now.change and any(not (f.is_kept or generated_root(p, tree)) for p, f in tree.items()):
            self.unkept.append(target)
        return now.change

    def _report(self, changes: Sequence[Change]) -> None:
        self._history.log_removals(changes)
        if archived := [change.name for change in changes if change.action == "archive"]:
            text = (
                f"Hermes archived {counted(len(archived), 'skill')} "
                f"({excerpt(', '.join(archived), 300)}). `skillward restore NAME` brings one back."
            )
            post(self._workspace.store, "owner", text)
