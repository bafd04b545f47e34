"""What counts towards archiving a skill, what forbids it, and how it is done."""

from __future__ import annotations

import time
from datetime import date
from itertools import chain, takewhile

from skillward.curation.lessons.revision import known_fix
from skillward.errors import RefusedError
from skillward.history.change import Change, Edit
from skillward.history.cron import instructions
from skillward.history.target import Target
from skillward.skills.catalog import Entry
from skillward.skills.files import list_files, tree_digest
from skillward.store.stale import Lifecycle
from skillward.store.uses import uses_of
from skillward.text.display import excerpt, timestamp
from skillward.text.names import normal
from skillward.verify.runs import runs_of
from skillward.workspace import Workspace
from skillward.writes.references import Move, dependants, followers
from skillward.writes.turn import Turn


def failed_runs(workspace: Workspace, entry: Entry) -> int:
    """On separate days or versions, since it last passed, worked in use, or was brought back.

    None count while the present version is untried: it may be the one that mends the fault.
    """
    runs = takewhile(lambda run: run.outcome != "passed", runs_of(workspace, entry.path))
    failed = [run for run in runs if run.outcome == "failed"]
    if not failed or failed[0].digest != tree_digest(list_files(entry.path)):
        return 0
    store, key = workspace.store, workspace.profile.key(entry.path)
    worked = [use.at for use in uses_of(store, key) if use.went_well]
    since = max([Lifecycle(store).brought_back_at(key), *worked])
    return len({(date.fromtimestamp(run.at), run.digest) for run in failed if run.at > since})


def why_spared(workspace: Workspace, entry: Entry) -> str | None:
    """Raises where the cron jobs cannot be read."""
    passed = next((run.at for run in runs_of(workspace, entry.path) if run.outcome == "passed"), 0)
    if fix := known_fix(workspace, entry.name, passed):
        return f"a fix is known: `{excerpt(fix.worked, 200)}`"
    return why_needed(workspace, entry)


def why_needed(workspace: Workspace, entry: Entry) -> str | None:
    """A mention that may mean something else counts too."""
    home, names = workspace.profile.hermes_home, {normal(entry.name), normal(entry.folder_name)}
    others = [other for other in workspace.catalog.entries if other.path != entry.path]
    gone = Move(entry.name, entry.folder, "", entry.folder.parent)
    users = chain(
        dependants(workspace, entry.folder, names),
        (user for user, text in instructions(home) if gone.is_named_in(text)),
        (f"skill '{other.name}'" for other in others if entry.folder in other.folder.parents),
        (f"skill '{other.name}'" for other, _ in followers(others, [gone])),
    )
    return next((f"{excerpt(user)} needs it" for user in users), None)


def archive(turn: Turn, entry: Entry, why: str) -> Change:
    """Hermes's own skills go where Hermes puts them, so that its `curator restore` works too."""
    workspace, root = turn.workspace, turn.workspace.hermes_root
    decision = turn.check([Edit(Target("skill", entry.folder), "archive", None, note=why)])
    if not decision.accepted:
        raise RefusedError(turn.apply(decision).message)
    if not root or not entry.folder.is_relative_to(root) or entry.folder.is_symlink():
        return turn.apply(decision).changes[0]

    def move() -> bool:
        place = root / ".archive" / entry.folder_name
        if place.exists():
            place = place.with_name(f"{place.name}-{time.strftime('%Y%m%d%H%M%S', time.gmtime())}")
        place.parent.mkdir(exist_ok=True)
        entry.folder.rename(place)
        return True

    with turn.recording(decision):
        (change,) = decision.changes = (
            turn.transaction.supervise(decision.edits, turn.author, move) or []
        )
    workspace.update_usage(
        {entry.folder: {"state": "archived", "archived_at": timestamp(change.at)}}
    )
    return change
