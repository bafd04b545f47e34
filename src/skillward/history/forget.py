"""Erases all that the stores, the caches and the log hold about a skill or a memory file."""

from __future__ import annotations

import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from skillward.errors import SkillwardError, UsageError
from skillward.history import selection
from skillward.history.history import History
from skillward.history.log import LOG_NAME, log
from skillward.history.target import Target, contents
from skillward.history.trees import loaded
from skillward.history.waiving import waiver_keys
from skillward.profile import is_shared
from skillward.skills.files import Tree
from skillward.skills.provenance import read_record
from skillward.store.database import Store
from skillward.store.history import Forgotten, Head, Heads
from skillward.store.routing import AuditLog
from skillward.store.versions import Versions
from skillward.text.display import excerpt
from skillward.text.secrets import find_secrets


def forget(history: History, name: str) -> tuple[list[Target], int, list[str]]:
    """Where the skill has been, how many changes were erased, and what may still hold its secret.

    The files themselves are not touched.
    """
    profile, identities = history.workspace.profile, selection.identities(history, name)
    if len(identities) > 1:
        paths = "\n".join(f"  {places[0].path}" for places in identities.values())
        raise UsageError(f"Which '{excerpt(name)}'? Nothing was erased. Give its path:\n{paths}")
    ((identity, targets),) = identities.items()
    changes = history.find(identity=identity)
    names = {target.path.name for target in targets} | {change.name for change in changes}
    versions = {version for change in changes for version in (change.before, change.after)}
    # What went as this came may have been it, changed past recognition.
    born = (c.author.batch for c in changes if c.action == "create" and c.author.batch)
    versions |= {c.before for batch in born for c in history.find(batch=batch, removes=True)}
    listings = (history.versions.listing(version) for version in versions if version)
    files = {file.sha256: file for listing in listings for file in listing.values()}
    secrets = {secret for file in files.values() for secret in _secrets(loaded({"file": file}))}
    keys = [history.key(target) for target in targets]
    with history.store.transaction(durable=True):
        erased = _erase(history.store, keys, names)
        for target, key in zip(targets, keys, strict=True):
            # A waiver can quote what it waives. One that the skill still has must stay unapproved.
            tree = target.read()
            Forgotten(history.store).erase_waivers(key, but=waiver_keys(target.skill(tree)))
            if target.is_live(tree):  # so that the next snapshot is a baseline, not a new skill
                history.heads.put(Head(key, target.kind, target.path.name, identity, live=True))
    _scrub(history.store, profile.home, targets, names)
    shared = [*filter(is_shared, keys)]
    for home in profile.siblings() if shared else ():
        with closing(Store(home)) as other:
            with other.transaction(durable=True):
                _erase(other, shared, names)
            _scrub(other, home, targets, names)
    log(profile, "forget", name=targets[0].path.name, changes=erased)
    return targets, erased, list(_remaining(history, targets, secrets))


def _erase(store: Store, keys: Sequence[str], names: Collection[str]) -> int:
    heads, table = Heads(store), Forgotten(store)
    identities = {head.identity for head in map(heads.get, keys) if head} or {""}
    erased = sum(table.erase(identity, keys) for identity in identities)
    table.erase_mentions(names, _mention(names).search)
    AuditLog(store).forget(names)
    Versions(store).sweep()
    return erased


def _scrub(store: Store, home: Path, targets: Sequence[Target], names: Collection[str]) -> None:
    store.scrub()
    for damaged in home.glob("*.damaged-*[0-9]"):
        if store.get(f"salvaged {damaged.name}"):  # else it may hold other skills' last copies
            for file in home.glob(f"{damaged.name}*"):
                file.unlink()
    shutil.rmtree(home / "cache", ignore_errors=True)
    (home / "cache").mkdir(mode=0o700, exist_ok=True)  # running hosts still use it
    mention = _mention(names)
    for path in home.glob(f"{LOG_NAME}*"):
        lines = path.read_text("utf-8", "replace").splitlines(keepends=True)
        path.write_text("".join(line for line in lines if not mention.search(line)), "utf-8")
    # The curator's manifests each have a copy of the file that was changed.
    state = home / "backups/restore-drill-state.json"
    for path in list(home.glob("backups/**/manifest.json")):
        changed = Path(str((read_record(path) or {}).get("target_path"))).resolve()
        if any(changed.is_relative_to(target.path.resolve()) for target in targets):
            shutil.rmtree(path.parent)
            if state.exists() and path.parent.name in state.read_text("utf-8", "replace"):
                state.unlink()  # else runs would wait for a drill of that manifest


def _remaining(history: History, targets: Sequence[Target], secrets: set[str]) -> Iterator[str]:
    """Its files, Hermes's archive, damaged stores, and other skills that had the same secret."""
    archived = (copy for target in targets for copy in history.archived_copies(target.path.name))
    for target in (*targets, *archived):
        with suppress(OSError, SkillwardError):
            for path, file in (target.read() or {}).items():
                if _secrets({"file": file}):
                    yield str(target.file(path))
    yield from map(str, history.workspace.profile.home.glob("*.damaged-*"))
    for key in sorted(history.versions.holding(secrets)):
        yield f"The history of {history.workspace.profile.path(key)}"


def _secrets(tree: Tree | None) -> set[str]:
    texts = (content.decode("utf-8", "replace") for content in contents(tree).values())
    return {text[found.start : found.end] for text in texts for found in find_secrets(text)}


def _mention(names: Collection[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, names))})(?![\w-])", re.IGNORECASE)
