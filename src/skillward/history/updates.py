"""Changes that came by git or from an installer, and the local edits that they replace."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from skillward.cache import stamp
from skillward.history.change import Change
from skillward.history.history import History
from skillward.history.merging import ConflictError, merge
from skillward.history.target import contents
from skillward.history.trees import own_files
from skillward.profile import section
from skillward.services.git import git, work_tree
from skillward.skills.files import Tree
from skillward.skills.provenance import read_record
from skillward.store.notices import post
from skillward.text.display import closest, excerpt
from skillward.text.secrets import masked_excerpt

_GIT_SECONDS = 5
"""For all the changes of one look together."""
UNNAMED = "an update"

_LockFile = tuple[str, Mapping[str, Any]]
"""An installer, and its entries by the name of each skill."""


class Replaced(NamedTuple):
    """The versions around an update."""

    base: Tree | None
    """What the last update before it, or the first install, left."""
    local: Tree | None
    new: Tree | None


class _Origin(NamedTuple):
    """Where a change that was found on disk came from."""

    source: str = ""
    note: str = ""
    drops_edits: bool = False


def examine(history: History) -> dict[int, Change]:
    """Name the source of each change that was found on disk. Returns those that have one."""
    deadline, lock_files = time.monotonic() + _GIT_SECONDS, cache(_lock_files)
    found, examined = [], {}
    for change in reversed(history.find(source=None)):  # git is asked outside the transaction
        installer, installed = _installed(lock_files(change.target.path.parent), change)
        found.append((change, installed, _origin(history, change, installer, installed, deadline)))
    with history.store.transaction():
        for change, installed, origin in found:
            note = "; ".join(filter(None, (change.note, origin.note)))
            history.changes.update(change.id, source=origin.source, note=note)
            if change.after:  # an installer may remove a skill, and only then write the new one
                history.heads.update(history.key(change.target), installed=installed)
            if origin.source or origin.note:
                examined[change.id] = change._replace(source=origin.source, note=note)
            if origin.source and origin.drops_edits:
                name = excerpt(change.name)
                text = (
                    f"'{name}' was edited here, and {origin.source} replaced it "
                    f"(change {change.id}). `skillward reapply {name}` merges your edits onto the "
                    "new version."
                )
                post(history.store, "owner", text)
    return examined


def last_to_drop_edits(history: History, changes: Sequence[Change]) -> Change | None:
    """The update that `reapply` is about, among a skill's changes, newest first.

    A change that nothing names as an update counts only if no known one waits to be reapplied.
    """
    changes = [change for change in changes if change.after and not change.imported]
    waiting = list(takewhile(lambda change: change.action != "reapply", changes))
    unnamed = (c for c in waiting if c.author.actor == "unknown" and c.action != "baseline")
    candidates = (*(c for c in waiting if c.source), *unnamed, *(c for c in changes if c.source))
    return next((c for c in candidates if _drops_edits(replaced_by(history, c))), None)


def replaced_by(history: History, update: Change) -> Replaced:
    changes = history.find(identity=update.identity)
    earlier = changes[[change.id for change in changes].index(update.id) + 1 :]
    local = next((v for c in (update, *earlier) if (v := c.before) is not None), None)
    arrivals = (
        c for c in earlier if (c.source and c.after) or (c.before is None and not c.follows)
    )
    oldest = earlier[-1].before if earlier else local
    base = next((c.after for c in arrivals if c.action not in ("undo", "restore")), oldest)
    new = history.tree(update.after)
    return Replaced(history.completed(base, new), history.completed(local, new), new)


def _origin(
    history: History, change: Change, installer: str, installed: str, deadline: float
) -> _Origin:
    """Git or a lock file names it. Else only what the change did can show that it is an update."""
    if change.action == "baseline":
        return _Origin()
    source = note = ""
    head = history.heads.get(history.key(change.target))
    if head and head.version == change.after:
        source, note = _commit(change.target.path, deadline)
        if installer and change.after and not source and head.installed not in (installed, None):
            source, note = installer, f"by {installer}"
    if change.after is None:
        return _Origin(source, note)
    is_sure = bool(source) or _was_copied(history, change)
    may_be_update = is_sure or change.author.actor == "unknown"
    drops = may_be_update and _drops_edits(replaced_by(history, change), unnamed=not is_sure)
    return _Origin(source or (UNNAMED if drops and not note else ""), note, drops)


def _drops_edits(versions: Replaced, *, unnamed: bool = False) -> bool:
    """An `unnamed` change must drop every edit of the files that it writes, and bring its own."""
    old, edited, now = (tree or {} for tree in versions)
    written = [path for path in {*edited, *now} if edited.get(path) != now.get(path)]
    paths = [path for path in written if old.get(path) != edited.get(path)]
    base, local, new = (_lines(tree, paths) for tree in versions)
    added, removed = local - base, base - local
    lost = (added - new) | (removed & new)
    if not (lost and unnamed):
        return bool(lost)
    is_rewritten = len(base & new) < len(base) / 2
    if added & new or is_rewritten or all(old.get(p) == now.get(p) for p in written):
        return False
    if added and (base & local) - new and not _rewords(new - base, added):
        return True  # though it conflicts: it also changes lines that were not edited here
    if lost != added | removed:
        return False
    with suppress(ConflictError):
        return bool(merge(versions.base, versions.new, versions.local, ("new", "local")))
    return False


def _rewords(new: set[tuple[str, bytes]], old: set[tuple[str, bytes]]) -> bool:
    mine, theirs = (
        [line[:200].decode(errors="replace") for _, line in sorted(lines)[:200]]
        for lines in (old, new)
    )
    return any(closest(line, theirs) for line in mine)


def _was_copied(history: History, change: Change) -> bool:
    """Whether a copy was put over the skill, as the times of its files show.

    An edit leaves the other files alone, and gives its own the time of the moment.
    """
    earlier = (c for c in history.find(identity=change.identity, limit=3) if c.id < change.id)
    last = next((c for c in earlier if c.after), None)
    if not last or last.target != change.target:
        return False
    old, new = (history.versions.listing(version or 0) for version in (last.after, change.after))
    with suppress(OSError):
        times = {
            p: os.lstat(change.target.path / p) for p, f in own_files(new).items() if f.is_regular
        }
        return all(status.st_ctime > last.at for status in times.values()) and any(
            (status.st_mtime > last.at - 1) == (old.get(path) == new[path])
            for path, status in times.items()
        )
    return False


def _lines(tree: Tree | None, paths: Iterable[str]) -> set[tuple[str, bytes]]:
    files = contents({path: tree[path] for path in paths if tree and path in tree}).items()
    return {(path, line) for path, text in files for line in text.splitlines() if line.strip()}


def _commit(folder: Path, deadline: float) -> tuple[str, str]:
    """`git` unless the commit was made here, and the commit that the folder now is, in words."""
    if time.monotonic() > deadline or not (top := work_tree(folder)):
        return "", ""
    own = ("--", f":(literal){folder.resolve()}")
    if git(top, "status", "--porcelain", "--untracked-files=all", *own, ":!*.pyc") != "":
        return "", ""
    last = git(top, "log", "-1", "--no-show-signature", "--format=%H %h by %an: %s", *own)
    if not last:
        return "", ""
    commit, _, words = last.partition(" ")
    made_here = f"{commit} commit" in (git(top, "reflog", "-200", "--format=%H %gs") or "")
    return "" if made_here else "git", f"git commit {masked_excerpt(words, 100)}"


def _installed(lock_files: Sequence[_LockFile], change: Change) -> tuple[str, str]:
    """The installer that lists this skill, and a hash of what it says."""
    entries = [
        (installer, entry)
        for installer, listed in lock_files
        if (entry := listed.get(change.target.path.name) or listed.get(change.name))
    ]
    if not entries:
        return "", ""
    return entries[0][0], hashlib.sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest()


def _lock_files(parent: Path) -> list[_LockFile]:
    """Those of the installers that may have put a skill in this folder."""
    files = [
        (installer, folder / name, key)
        for folder in (parent, *parent.parents[:2])
        for installer, name, key in _LOCK_FILES
    ]
    files.append(("`skills` or `gh skill`", Path.home() / ".agents/.skill-lock.json", "skills"))
    if state := os.environ.get("XDG_STATE_HOME"):
        files.append(("`skills`", Path(state, "skills/.skill-lock.json"), "skills"))
    return [(who, _entries(file, key, now)) for who, file, key in files if (now := stamp(file))]


@lru_cache(maxsize=32)
def _entries(file: Path, key: str, stamp: int) -> Mapping[str, Any]:
    """With no `key`, the file has a line `NAME:HASH` for each skill."""
    if key:
        return section(read_record(file), key)
    with suppress(OSError):
        lines = file.read_text("utf-8-sig", "replace").splitlines()
        return dict(line.strip().partition(":")[::2] for line in lines)
    return {}


_LOCK_FILES = (
    ("`skills`", "skills-lock.json", "skills"),
    ("Hermes's hub", ".hub/lock.json", "installed"),
    ("Hermes", ".bundled_manifest", ""),
    ("skillshare", ".metadata.json", "entries"),
)
