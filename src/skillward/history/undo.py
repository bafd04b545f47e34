"""Plans the edits that take changes back or bring versions back. Made, they are changes too."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from skillward.errors import SkillwardError, UsageError
from skillward.history import memory, selection
from skillward.history.change import Author, Change, Edit
from skillward.history.diffs import diff_trees
from skillward.history.disk import refuse_loss
from skillward.history.history import ARCHIVE_TIME, History
from skillward.history.identity import relocated
from skillward.history.merging import ConflictError, merge
from skillward.history.target import Target
from skillward.history.trees import (
    LINKED_FOLDER,
    fitted,
    generated_root,
    link_above,
    tracked,
    unkept,
)
from skillward.history.updates import UNNAMED, last_to_drop_edits, replaced_by
from skillward.skills.catalog import Catalog
from skillward.skills.files import Tree
from skillward.skills.roots import Root, is_within
from skillward.text.display import excerpt

_RUNS = ("fix", "mend")
"""A bare `undo` takes back all that one command did with these actions."""
_AUTOMATIC = ("rollback", "set-aside", "interrupted")
"""Skillward does these by itself, in the name of the agent whose write called for them."""
_TURN_SECONDS = 3600
_MOST_NAMED = 10


@dataclass
class Reversal:
    """Edits that take something back, and once they are made, their changes."""

    edits: list[Edit] = field(default_factory=list)
    """Each has its `before`."""
    undone: list[Change] = field(default_factory=list)
    update: Change | None = None
    """The change whose replaced edits are reapplied."""
    missing: list[str] = field(default_factory=list)
    """What cannot be brought back, a sentence each. If there is any, the result is not whole."""
    remarks: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)

    def add(
        self, target: Target, action: str, now: Tree | None, tree: Tree | None, note: str
    ) -> bool:
        """Plan to go from `now` to as much of `tree` as is kept. False if that is nothing new."""
        current, wanted = now or {}, None
        if tree:
            tree = {p: f if f == current.get(p) else f.checked() for p, f in tree.items()}
            self.missing += _not_brought_back(target, current, tree)[:_MOST_NAMED]
            wanted = fitted(target.path, tree, current, reverting=True)
            if target.kind == "skill":
                refuse_loss(target.path, current, wanted)
            if wanted.keys() <= {"."}:  # all of it is lost
                return False
        if wanted != now:
            self.edits.append(Edit(target, action, tree, note=note, before=now))
        return wanted != now

    def preview(self) -> list[dict[str, Any]]:
        def shown(edit: Edit) -> dict[str, Any]:
            path, before, tree = edit.target.path, edit.before or {}, edit.tree
            diff = diff_trees(before, tree and fitted(path, tree, before, reverting=True))
            about = {"kind": edit.target.kind, "name": path.name, "path": str(path)}
            return about | {"action": edit.action, "note": edit.note, "diff": diff}

        return [*map(shown, self.edits)]

    def note_made(self, history: History, changes: Sequence[Change]) -> None:
        self.changes, by = list(changes), {change.identity: change.id for change in changes}
        with history.store.transaction():
            for change in self.undone if changes else ():
                history.changes.mark_undone(change.id, by.get(change.identity, changes[0].id))
            if changes and self.update and not self.update.source:  # now it is known to be one
                history.changes.update(self.update.id, source=UNNAMED)
        for edit in self.edits:
            wanted, found = edit.tree or {}, edit.target.read(also=tracked(edit.tree)) or {}
            is_link = LINKED_FOLDER in found and not edit.before
            self.remarks += [
                f"{edit.target.path / excerpt(path.removesuffix('/target'), 300)} is behind a "
                "link, and has changed since. It was left as it is."
                for path, file in wanted.items()
                if (is_link or link_above(path, found)) and found.get(path, file) != file
            ]


def by_user() -> Author:
    """The author of one command's changes."""
    return Author("user", batch=os.urandom(6).hex())


def undoing(history: History, changes: Iterable[Change], *, force: bool = False) -> Reversal:
    """Take all of these out, and keep later work. With `force`, later work is overwritten."""
    return _Undo(history, force).plan(_with_both_halves_of_moves(history, changes))


def undoing_chosen(
    history: History, word: str | None, *, batch: bool = False, force: bool = False
) -> Reversal:
    """The batch or the change with this id; or the latest in force, of this name or of all."""

    def plan(change: Change) -> Reversal:
        key, changes = change.author.batch, [change]
        if key and word is None and change.action in _RUNS:
            changes = history.find(batch=key, undone_by=None)
        elif key and (batch or change.action == "merge"):  # a merge is only ever undone whole
            changes = history.find(batch=key)
        return undoing(history, changes, force=force)

    may_be_batch = word and not (word.isdigit() and len(word) < 12)
    if may_be_batch and (changes := history.find(batch=word)):
        return undoing(history, changes, force=force)
    if change := selection.by_id(history, word):
        return plan(change)
    if not (changes := selection.in_force(history, word)):
        raise SkillwardError("No change is left to undo.")
    return next((r for r in map(plan, changes) if r.edits or r.missing), Reversal())


def undoing_own(history: History, author: Author, word: str | None, since: str) -> Reversal:
    """What an agent may take back when it is asked to: an agent's changes, and no one else's."""
    if author.actor != "chat":
        raise SkillwardError("Changes are undone only in a chat, when the user asks for it.")
    change = selection.by_id(history, word)
    start = selection.moment(since) if since and not change else 0
    found = [change] if change else selection.in_force(history, word)
    own = [c for c in found if c.author.is_agent and c.action not in _AUTOMATIC and c.at >= start]
    if change and not own:
        raise SkillwardError(
            f"Change {change.id} is not an agent's. The user can run `skillward undo {change.id}`."
        )
    if not own:
        raise SkillwardError("No change of an agent's is left to undo.")
    here = [change for change in own if change.author.conversation == author.conversation]
    return undoing(history, own if since else (here or own)[:1])


def restoring(
    history: History, name: str, at: int | float | None = None, *, force: bool = False
) -> Reversal:
    """The last version of a removed skill, or that which a change (an id) or a moment left."""
    try:
        targets = selection.named(history, name)
    except UsageError:
        if at is None and (reversal := _from_archive(history, name)):
            return reversal
        raise
    live = [target for target in targets if target.is_live(history.snapshot(target).tree)]
    if at is None:
        change = selection.last_of_removed(name, history.find(targets), [] if force else live)
    else:
        change = selection.at(history, name, history.find(targets), at)
    place = relocated(history, change.target if at is None else _places(history, change)[0])
    reversal, now = Reversal(), history.snapshot(place).tree
    tree = history.completed(change.before if change.removes else change.after, now)
    if not tree or not (place.is_live(tree) or unkept(tree)):
        raise UsageError(f"Change {change.id} left no version to restore.")
    if at is None:
        tree, reversal.remarks = _with_files_moved_out(history, change, tree)
    if not reversal.add(place, "restore", now, tree, f"from change {change.id}"):
        already = f"'{excerpt(name)}' already is that version."
        raise SkillwardError(" ".join(reversal.missing) or already)
    return reversal


def reapplying(history: History, name: str) -> Reversal:
    """Merge the local edits that the last update replaced onto what is there now."""
    if not (update := last_to_drop_edits(history, history.find(selection.named(history, name)))):
        raise SkillwardError(f"No update has replaced edits of '{excerpt(name)}'.")
    versions, place = replaced_by(history, update), _places(history, update)[0]
    reversal, now = Reversal(update=update), history.snapshot(place).tree
    try:
        tree = merge(versions.base, now, versions.local, ("the update", "your edits"))
    except ConflictError as error:
        raise ConflictError(
            f"Your edits of '{excerpt(name)}' conflict with change {update.id}, so nothing was "
            f"changed. `skillward diff {update.id}` shows all that it replaced.\n{error}"
        ) from None
    reversal.add(place, "reapply", now, tree, f"the edits that change {update.id} replaced")
    return reversal


class _Undo:
    """Takes changes out, one after another, of what their places hold."""

    def __init__(self, history: History, force: bool) -> None:
        self._history, self._force, self._reversal = history, force, Reversal()
        self._found: dict[Target, Tree | None] = {}
        self._wanted: dict[Target, Tree | None] = {}
        self._numbers: dict[Target, list[str]] = {}

    def plan(self, changes: Sequence[Change]) -> Reversal:
        """`changes` are newest first."""
        for change in (change for change in changes if change.action == "baseline"):
            raise UsageError(f"Change {change.id} is a baseline: nothing is known from before it.")
        removals = {change.id: change for change in changes if change.removes}
        moved_out = removals.keys() & {change.follows for change in changes}
        for change in (change for change in changes if change.id not in moved_out):
            self._take_out(change, removals.get(change.follows or 0))
        reversal, outers = self._reversal, self._leave_to_inner_skills()
        reversal.undone = sorted([*changes, *self._overwritten(changes)], key=lambda c: -c.id)
        for place, tree in sorted(self._wanted.items(), key=lambda item: item[0].path):
            listed, more = self._numbers[place][:_MOST_NAMED], self._numbers[place][_MOST_NAMED:]
            note = f"undoes change {', '.join(listed)}{f' and {len(more)} more' if more else ''}"
            if not reversal.add(place, "undo", self._found[place], tree, note) and place in outers:
                reversal.edits.append(Edit(place, "undo", tree, before=tree))  # so it is recorded
        return reversal

    def _take_out(self, change: Change, removal: Change | None) -> None:
        """`removal` is its other half, if the change is a move."""
        place = change.target
        if not (change.removes or place.is_live(self._wanted.get(place))):
            places = _places(self._history, change)
            place = next((p for p in places if self._wanted.get(p, True)), place)
        now = self._planned(place, change)
        tree = self._history.completed((removal or change).before, now)
        if not self._force:
            tree = self._merged(change, tree, now)
        if removal:  # it moves back, with its generated folders
            if removal.target.is_live(self._planned(removal.target, removal)):
                raise SkillwardError(f"{removal.target.path} is taken, so nothing was moved back.")
            whole, own = place.read(whole=True) or {}, tree or {}
            tree = {p: f for p, f in own.items() if not generated_root(p, own)}
            tree |= {p: f for p, f in whole.items() if generated_root(p, whole)}
            self._wanted[place], place = None, removal.target
        self._wanted[place] = tree

    def _planned(self, place: Target, change: Change) -> Tree | None:
        """What a place is to hold so far. The change is noted as one that is undone there."""
        if place not in self._wanted:
            self._wanted[place] = self._found[place] = self._history.snapshot(place).tree
        self._numbers.setdefault(place, []).append(str(change.id))
        return self._wanted[place]

    def _merged(self, change: Change, before: Tree | None, now: Tree | None) -> Tree | None:
        """`now` with `change` taken out of it."""
        after = self._history.completed(change.after, now)
        try:
            return merge(after, now, before, ("now", f"before change {change.id}"))
        except ConflictError as error:
            is_memory = change.target.is_hermes_memory
            if is_memory and now and (tree := memory.without_change(before, after, now)):
                return tree
            later = self._history.find(identity=change.identity, limit=1)[0]
            raise ConflictError(
                f"'{excerpt(change.name)}' has changed since change {change.id}: see change "
                f"{later.id} ({later.action} by {later.author.actor}). Nothing was undone. Undo "
                "the later work first, or pass `--force` to overwrite it; it stays in history."
                f"\n{error}"
            ) from None

    def _overwritten(self, changes: Sequence[Change]) -> Iterable[Change]:
        """The later changes that `force` undoes with these."""
        oldest = {change.identity: change.id for change in changes} if self._force else {}
        for identity, first in oldest.items():
            in_force = self._history.find(identity=identity, undone_by=None, imported=False)
            yield from (c for c in in_force if c.id > first and c not in changes)

    def _leave_to_inner_skills(self) -> set[Target]:
        """A subfolder that is or will be a skill is written by its own edit alone.

        Returns the outer skills whose files change that way.
        """
        wanted, changed = self._wanted, set()
        live = (Target("skill", entry.folder) for entry in self._history.workspace.catalog.entries)
        planned = {place.path: place for place in wanted if place.kind == "skill"}
        for inner in {*live, *planned.values()}:
            outer = next((planned[path] for path in inner.path.parents if path in planned), None)
            if not (outer and (tree := wanted[outer])):
                continue
            top = inner.path.relative_to(outer.path).as_posix()
            part, now = (
                {path: file for path, file in files.items() if is_within(path, top)}
                for files in (tree, self._found[outer] or {})
            )
            if part == now or (part.keys() == {top} and part[top].is_link):
                continue
            wanted[outer] = {path: file for path, file in tree.items() if path not in part} | now
            if inner in wanted and not inner.is_live(wanted[inner]):
                wanted[inner] = {p[len(top) + 1 :] or ".": f for p, f in part.items()} or None
            elif part:
                left = f"{inner.path} was left as it is: it is now a skill of its own."
                self._reversal.missing.append(left)
            changed |= {outer} if inner in wanted else set()
        return changed


def _not_brought_back(target: Target, now: Tree, tree: Tree) -> list[str]:
    """A sentence for each path of `tree` that has no copy, and is not there any more."""
    sentences = []
    for path, why in unkept(tree).items():
        start = f"{target.file(excerpt(path, 300))} was not brought back"
        if path == ".":
            sentences.append(f"{start}: the list of its files is damaged.")
        elif path not in now or not (tree[path] == now[path] or tree[path].is_folder):
            sentences.append(f"{start}: no sound copy is kept ({why}).")
    return sentences


def _places(history: History, change: Change) -> list[Target]:
    """Where the skill of a change is now, and lastly where it was then."""
    live = (history.target(head) for head in history.heads.of(change.identity) if head.live)
    return [*live, change.target]


def _with_both_halves_of_moves(history: History, changes: Iterable[Change]) -> list[Change]:
    """Newest first."""
    every = list(changes)
    for change in list(every):
        if change.follows:
            every += history.find(id=change.follows)
        if change.removes:
            every += history.find(identity=change.identity, follows=change.id)
    return sorted({c.id: c for c in every}.values(), key=lambda c: (-c.position, -c.id))


def _from_archive(history: History, name: str) -> Reversal | None:
    """Of the skills that Hermes archived before history began, the last with this name."""
    entries = Catalog([Root(root.path / ".archive") for root in history.workspace.roots]).entries
    found = [e for e in entries if name in (e.name, ARCHIVE_TIME.sub("", e.folder_name))]
    if not (copy := max(found, key=lambda entry: entry.folder_name, default=None)):
        return None
    folder = copy.root.path.parent / copy.category / ARCHIVE_TIME.sub("", copy.folder_name)
    target, tree = Target("skill", folder), Target("skill", copy.folder).read(whole=True)
    if target.is_live(now := history.snapshot(target).tree):
        raise SkillwardError(f"Another skill is in {folder}. Rename that first.")
    reversal = Reversal()
    reversal.add(target, "restore", now, tree, "from Hermes's archive")
    return reversal


def _with_files_moved_out(history: History, removal: Change, tree: Tree) -> tuple[Tree, list[str]]:
    """An agent that merges skills first moves their files away. Those come back, with a remark."""
    conversation, remarks = removal.author.conversation, []
    recent = history.find(identity=removal.identity, since=removal.at - _TURN_SECONDS)
    for change in (change for change in recent if change.id < removal.id):
        if not conversation or change.author.conversation != conversation or change.removes:
            break
        before, after = history.tree(change.before) or {}, history.tree(change.after) or {}
        if gone := {p: f for p, f in before.items() if p not in after and p not in tree}:
            tree = {**gone, **tree}
            files = ", ".join(path for path, file in gone.items() if not file.is_folder)
            remarks.append(
                f"{excerpt(files, 300)} came back too: change {change.id} of the same "
                "conversation took that out, just before the rest."
            )
    return tree, remarks
