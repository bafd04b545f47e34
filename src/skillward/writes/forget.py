"""Erases all that the store, the caches and the log hold about a skill or a memory file."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Collection, Sequence

from skillward.history.log import LOG_NAME, log
from skillward.history.target import Target
from skillward.history.transaction import Transaction
from skillward.history.waiving import waiver_keys
from skillward.routing import audit
from skillward.store.database import Store
from skillward.text.names import normal


def forget(transaction: Transaction, targets: Sequence[Target]) -> int:
    """Returns how many changes were erased. The files themselves are not touched."""
    store, history, profile = transaction.store, transaction.history, transaction.workspace.profile
    with transaction.lock():
        erased = len(history.of(targets))
        names = {target.path.name for target in targets}
        names |= {name for target, name in history.targets() if target in targets}
        spellings = "|".join(map(re.escape, names))
        mention = re.compile(rf"(?<![\w-])(?:{spellings})(?![\w-])", re.IGNORECASE)
        with store.transaction():
            for target in targets:
                _erase(transaction, target)
            _erase_mentions(store, names, mention)
            history.versions.sweep()
        store.scrub()
        shutil.rmtree(profile.home / "cache", ignore_errors=True)
        (profile.home / "cache").mkdir(mode=0o700, exist_ok=True)  # running hosts still use it
        for path in profile.home.glob(f"{LOG_NAME}*"):
            lines = path.read_text("utf-8", "replace").splitlines(keepends=True)
            path.write_text("".join(line for line in lines if not mention.search(line)), "utf-8")
    log(profile, "forget", name=targets[0].path.name, changes=erased)
    return erased


def _erase(transaction: Transaction, target: Target) -> None:
    store, key = transaction.store, transaction.history.key(target)
    tree = target.read()
    store.run("DELETE FROM holds WHERE change IN (SELECT id FROM changes WHERE target = ?)", key)
    for (table,) in store.rows(_TABLES_BY_TARGET):
        store.run(f"DELETE FROM {table} WHERE target = ?", key)
    # A waiver can quote what it waives. One that the skill still has must stay unapproved.
    store.run(_WITHDRAWN_WAIVERS, key, json.dumps(sorted(waiver_keys(target.skill(tree)))))
    if target.is_live(tree):  # so that the next look takes a baseline, and sees no new skill
        blank = {"description": "", "live": True, "stamp": 0, "archived": False}
        store.insert("heads", target=key, kind=target.kind, name=target.path.name, **blank)


def _erase_mentions(store: Store, names: Collection[str], mention: re.Pattern[str]) -> None:
    """What is filed under its name, and sentences about it, which may quote it."""
    audit.forget(store, names)
    for name in names:
        store.run("DELETE FROM failures WHERE scope = ?", normal(name))
        store.run("DELETE FROM evidence WHERE skill = ? AND target IS NULL", name)
    for table, column in (("notices", "text"), ("curator_runs", "receipt")):
        for number, text in store.rows(f"SELECT id, {column} FROM {table} WHERE {column} NOTNULL"):
            if mention.search(text):
                store.run(f"DELETE FROM {table} WHERE id = ?", number)
    store.run("DELETE FROM meta WHERE key = 'curator_told'")


# Found by their column, so that no table is ever overlooked.
_TABLES_BY_TARGET = """
SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
WHERE tables.type = 'table' AND columns.name = 'target'
  AND tables.name NOT IN ('births', 'unapproved_waivers')
"""
_WITHDRAWN_WAIVERS = """
DELETE FROM unapproved_waivers WHERE target = ? AND waiver NOT IN (SELECT value FROM json_each(?))
"""
