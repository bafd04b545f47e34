"""Takes changes back, and brings versions back. Each of these is itself a change."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from skillward.errors import SkillwardError, UsageError
from skillward.history import memory, review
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
from skillward.history.updates import last_to_drop_edits, replaced_by
from skillward.skills.catalog import Catalog, Entry
from skillward.skills.files import Tree
from skillward.skills.roots import Root
from skillward.text.display import excerpt
from skillward.workspace import Workspace

_TURN_SECONDS = 3600
_MOST_NAMED = 10


@dataclass
class Reversal:
    """Edits that take something back, and once they are made, their changes."""

    edits: list[Edit] = field(default_factory=list)
    """Each has its `before`."""
    undone: list[Change] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """What cannot be brought back, a sentence each. If there is any, the result is not whole."""
    remarks: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)

    def add(
        self, target: Target, action: str, now: Tree | None, tree: Tree | None, note: str
    ) -> None:
        """Plan to go from `now` to as much of `tree` as is kept, if that is anything new."""
        current = now or {}
        tree = tree and {p: f if f == current.get(p) else f.checked() for p, f in tree.items()}

        def is_lost(path: str) -> bool:
            was, there = (tree or {})[path], current.get(path)
            return not there or path == "." or not (was == there or was.is_folder)

        for path, why in list(unkept(tree, is_lost).items())[:_MOST_NAMED]:
            why = (
                "the list of its files is damaged"
                if path == "."
                else f"no sound copy is kept ({why})"
            )
            where = target.path / excerpt(path, 300) if target.kind == "skill" else target.path
            self.missing.append(f"{where} was not brought back: {why}.")
        wanted = tree and fitted(target.path, tree, current, reverting=True)
        if tree and target.kind == "skill":
            refuse_loss(target.path, current, wanted or {})
        is_all_lost = bool(tree) and (wanted or {}).keys() <= {"."}
        if (wanted or None) != now and not is_all_lost:
            self.edits.append(Edit(target, action, tree, note=note, before=now))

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
    ordered = _with_both_halves_of_moves(history, changes)
    if baseline := next((change for change in ordered if change.action == "baseline"), None):
        raise UsageError(f"Change {baseline.id} is a baseline: nothing is known from before it.")
    removals = {change.id: change for change in ordered if change.removes}
    moves = {
        change.id: removals[change.follows] for change in ordered if change.follows in removals
    }
    found: dict[Target, Tree | None] = {}
    state: dict[Target, Tree | None] = {}
    numbers: dict[Target, list[int]] = {}

    def tree_at(place: Target, change: Change) -> Tree | None:
        if place not in state:
            state[place] = found[place] = history.snapshot(place).tree
        numbers.setdefault(place, []).append(change.id)
        return state[place]

    for change in (change for change in ordered if change not in moves.values()):
        place = _place_of(history, change, state)
        now, start = tree_at(place, change), moves.get(change.id, change)
        tree = history.completed(start.before, now)
        if not force:
            tree = _without(history, change, tree, now)
        if start is not change:  # it moves back, with its generated folders
            if start.target.is_live(tree_at(start.target, start)):
                raise SkillwardError(f"{start.target.path} is taken, so nothing was moved back.")
            whole = place.read(whole=True) or {}
            own = {p: f for p, f in (tree or {}).items() if not generated_root(p, tree or {})}
            tree = own | {p: f for p, f in whole.items() if generated_root(p, whole)}
            state[place], place = None, start.target
        state[place] = tree
    reversal = Reversal(undone=[*ordered])
    oldest = {change.identity: change for change in ordered} if force else {}
    for change in oldest.values():  # what is overwritten is undone too
        later = history.find(identity=change.identity, undone_by=None, imported=False)
        reversal.undone += [c for c in later if c.id > change.id and c not in ordered]
    reversal.undone.sort(key=lambda change: -change.id)
    shared = _leave_to_inner_skills(history, state, found, reversal)
    for place, tree in sorted(state.items(), key=lambda item: item[0].path):
        listed = ", ".join(map(str, numbers[place][:_MOST_NAMED]))
        more = f" and {len(numbers[place]) - _MOST_NAMED} more" * (
            len(numbers[place]) > _MOST_NAMED
        )
        reversal.add(place, "undo", found[place], tree, f"undoes change {listed}{more}")
        if place in shared and all(edit.target != place for edit in reversal.edits):
            reversal.edits.append(Edit(place, "undo", tree, before=tree))  # so it is recorded
    return reversal


def _leave_to_inner_skills(
    history: History,
    wanted: dict[Target, Tree | None],
    found: dict[Target, Tree | None],
    reversal: Reversal,
) -> set[Target]:
    """A subfolder that is or will be a skill is written by its own edit alone.

    Returns the outer skills whose files change that way.
    """
    shared = set()
    live = (Target("skill", entry.folder) for entry in history.workspace.catalog.entries)
    outers = {place.path: place for place in wanted if place.kind == "skill"}
    for inner in {*live, *outers.values()}:
        outer = next((outers[path] for path in inner.path.parents if path in outers), None)
        if not (outer and (tree := wanted[outer])):
            continue
        top = inner.path.relative_to(outer.path).as_posix()
        part, now = (
            {path: file for path, file in files.items() if f"{path}/".startswith(f"{top}/")}
            for files in (tree, found[outer] or {})
        )
        if part == now or (part.keys() == {top} and part[top].is_link):
            continue
        wanted[outer] = {path: file for path, file in tree.items() if path not in part} | now
        if inner in wanted and not inner.is_live(wanted[inner]):
            wanted[inner] = {path[len(top) + 1 :] or ".": f for path, f in part.items()} or None
        elif part:
            reversal.missing.append(
                f"{inner.path} was left as it is: it is now a skill of its own."
            )
        shared |= {outer} if inner in wanted else set()
    return shared


def undoing_own(history: History, author: Author, word: str | None, since: str) -> Reversal:
    """What an agent may take back when it is asked to: an agent's changes, and no one else's."""
    if author.actor != "chat":
        raise SkillwardError("Changes are undone only in a chat, when the user asks for it.")

    def is_own(change: Change) -> bool:
        return change.author.is_agent and change.action not in (
            "rollback",
            "set-aside",
            "interrupted",
        )

    if change := review.by_id(history, word):
        if not is_own(change):
            raise SkillwardError(
                f"Change {change.id} is not an agent's. "
                f"The user can run `skillward undo {change.id}`."
            )
        return undoing(history, [change])
    start = review.moment(since) if since else 0
    own = [c for c in review.in_force(history, word) if is_own(c) and c.at >= start]
    here = [change for change in own if change.author.conversation == author.conversation]
    if not own:
        raise SkillwardError("No change of an agent's is left to undo.")
    return undoing(history, own if since else (here or own)[:1])


def restoring(
    history: History, name: str, at: int | float | None = None, *, force: bool = False
) -> Reversal:
    """The last version of a removed skill, or that which a change (an id) or a moment left."""
    reversal = Reversal()
    try:
        targets = history.named(name)
    except UsageError:
        if at is not None or not (copy := _in_archive(history.workspace, name)):
            raise
        folder = copy.root.path.parent / copy.category / ARCHIVE_TIME.sub("", copy.folder_name)
        target, tree = Target("skill", folder), Target("skill", copy.folder).read(whole=True)
        if target.is_live(now := history.snapshot(target).tree):
            raise SkillwardError(f"Another skill is in {folder}. Rename that first.") from None
        reversal.add(target, "restore", now, tree, "from Hermes's archive")
        return reversal
    live = [target for target in targets if target.is_live(history.snapshot(target).tree)]
    changes = history.find(targets)
    if at is None:
        change = _last_of_removed(history, name, changes, [] if force else live)
    elif isinstance(at, int):
        if (change := history.get(at)).id not in {change.id for change in changes}:
            raise UsageError(f"Change {change.id} is about '{excerpt(change.name)}'.")
    else:
        change = _as_of(name, changes, at)
    place = change.target if at is None else _place_of(history, change, {}, anywhere=True)
    place = relocated(history, place)
    now = history.snapshot(place).tree
    tree = history.completed(change.before if change.removes else change.after, now)
    if not tree or not (place.is_live(tree) or unkept(tree)):
        raise UsageError(f"Change {change.id} left no version to restore.")
    if at is None:
        tree = _with_files_moved_out(history, change, tree, reversal)
    reversal.add(place, "restore", now, tree, f"from change {change.id}")
    if not reversal.edits:
        raise SkillwardError(
            " ".join(reversal.missing) or f"'{excerpt(name)}' already is that version."
        )
    return reversal


def reapplying(history: History, name: str) -> Reversal:
    """Merge the local edits that the last update replaced onto what is there now."""
    if not (update := last_to_drop_edits(history, history.find(history.named(name)))):
        raise SkillwardError(f"No update has replaced edits of '{excerpt(name)}'.")
    versions = replaced_by(history, update)
    place, reversal = _place_of(history, update, {}, anywhere=True), Reversal()
    now = history.snapshot(place).tree
    try:
        tree = merge(versions.base, now, versions.local, ("the update", "your edits"))
    except ConflictError as error:
        raise ConflictError(
            f"Your edits of '{excerpt(name)}' conflict with change {update.id}, so nothing was "
            f"changed. `skillward diff {update.id}` shows all that it replaced.\n{error}"
        ) from None
    reversal.add(place, "reapply", now, tree, f"the edits that change {update.id} replaced")
    if reversal.edits and not update.source:
        history.changes.update(update.id, source="an update")
    return reversal


def _in_archive(workspace: Workspace, name: str) -> Entry | None:
    """The last to be archived of the skills of this name, or with a folder of this name."""
    entries = Catalog([Root(root.path / ".archive") for root in workspace.roots]).entries
    found = [e for e in entries if name in (e.name, ARCHIVE_TIME.sub("", e.folder_name))]
    return max(found, key=lambda entry: entry.folder_name, default=None)


def _with_both_halves_of_moves(history: History, changes: Iterable[Change]) -> list[Change]:
    """Newest first."""
    every = {change.id: change for change in changes}
    for change in list(every.values()):
        halves = history.find(id=change.follows) if change.follows else []
        halves += (
            history.find(identity=change.identity, follows=change.id) if change.removes else []
        )
        every |= {half.id: half for half in halves}
    return sorted(every.values(), key=lambda change: (-change.position, -change.id))


def _place_of(
    history: History, change: Change, planned: dict[Target, Tree | None], *, anywhere: bool = False
) -> Target:
    """Where the skill of a change is now. A removal stays where it was, unless `anywhere`."""
    if change.target.is_live(planned.get(change.target)) or (change.removes and not anywhere):
        return change.target
    places = (history.target(head) for head in history.heads.of(change.identity) if head.live)
    return next((place for place in places if planned.get(place, True)), change.target)


def _without(
    history: History, change: Change, before: Tree | None, now: Tree | None
) -> Tree | None:
    """`now` with `change` taken out of it."""
    after = history.completed(change.after, now)
    try:
        return merge(after, now, before, ("now", f"before change {change.id}"))
    except ConflictError as error:
        if (
            change.target.is_hermes_memory
            and now
            and (tree := memory.without_change(before, after, now))
        ):
            return tree
        later = history.find(identity=change.identity, limit=1)[0]
        raise ConflictError(
            f"'{excerpt(change.name)}' has changed since change {change.id}: see change {later.id} "
            f"({later.action} by {later.author.actor}). Nothing was undone. Undo the later work "
            f"first, or pass `--force` to overwrite it; it stays in history.\n{error}"
        ) from None


def _last_of_removed(
    history: History, name: str, changes: Sequence[Change], live: Sequence[Target]
) -> Change:
    """The change that holds the last version of a skill that is gone."""
    gone = (c for c in changes if c.removes or (c.imported and not c.target.path.exists()))
    last = next(gone, None)
    live = [t for t in live if not last or t.kind == "skill" or t == last.target]
    if last and not live:
        return last
    replace = " `--force` brings the removed one back all the same." if last else ""
    raise SkillwardError(
        f"'{excerpt(name)}' exists, at {live[0].path}. For an earlier version, find its change "
        f"with `skillward history {excerpt(name)}` and pass `--at ID`, or `--at DATE`.{replace}"
        if live
        else f"No version of '{excerpt(name)}' is on record."
    )


def _as_of(name: str, changes: Sequence[Change], moment: float) -> Change:
    """The change that left the version of that moment."""
    last: dict[str, Change] = {}
    for change in changes:
        if change.at <= moment:
            last.setdefault(change.identity, change)
    found = [change for change in last.values() if change.after is not None and not change.removes]
    if len(found) > 1:
        paths = ", ".join(str(change.target.path) for change in found)
        raise UsageError(f"Several were called '{excerpt(name)}' then. Give one of: {paths}.")
    if not found:
        raise SkillwardError(f"No version of '{excerpt(name)}' from that time is on record.")
    return found[0]


def _with_files_moved_out(
    history: History, removal: Change, tree: Tree, reversal: Reversal
) -> Tree:
    """An agent that merges skills first moves their files away. Those come back too."""
    for change in _run_before(history, removal):
        before, after = history.tree(change.before) or {}, history.tree(change.after) or {}
        if gone := {p: f for p, f in before.items() if p not in after and p not in tree}:
            tree = {**gone, **tree}
            files = ", ".join(path for path, file in gone.items() if not file.is_folder)
            reversal.remarks.append(
                f"{excerpt(files, 300)} came back too: change {change.id} of the same "
                "conversation took that out, just before the rest."
            )
    return tree


def _run_before(history: History, removal: Change) -> Iterator[Change]:
    """The changes with which one conversation led up to a removal, newest first."""
    conversation = removal.author.conversation
    for change in history.find(identity=removal.identity, since=removal.at - _TURN_SECONDS):
        if change.id < removal.id:
            if not conversation or change.author.conversation != conversation or change.removes:
                return
            yield change
