"""Erases all that the store and the caches hold about a skill or a memory file."""

from __future__ import annotations

import shutil
from collections.abc import Sequence

from skillward.changes.ledger import Ledger
from skillward.changes.log import LOG_NAME, log
from skillward.changes.target import Target
from skillward.skills.names import normal


def forget(ledger: Ledger, targets: Sequence[Target]) -> int:
    """Returns how many changes were erased. The files themselves are not touched."""
    store, profile = ledger.store, ledger.library.profile
    erased = 0
    with ledger.lock():
        with store.transaction():
            for target in targets:
                erased += _erase(ledger, target)
        store.scrub()
        shutil.rmtree(profile.home / "cache", ignore_errors=True)
        (profile.home / "cache").mkdir(mode=0o700, exist_ok=True)  # running hosts still use it
        for path in profile.home.glob(f"{LOG_NAME}*"):
            names = [f'"{target.path.name}"'.encode() for target in targets]
            lines = path.read_bytes().splitlines(keepends=True)
            path.write_bytes(b"".join(x for x in lines if not any(name in x for name in names)))
    log(profile, "forget", name=targets[0].path.name, changes=erased)
    return erased


def _erase(ledger: Ledger, target: Target) -> int:
    store, key = ledger.store, ledger.history.key(target)
    changes = ledger.history.of([target])
    versions = [version for change in changes for version in (change.before, change.after)]
    for row in store.rows("SELECT before, after FROM proposals WHERE target = ?", key):
        versions += row
    store.run("DELETE FROM holds WHERE change IN (SELECT id FROM changes WHERE target = ?)", key)
    # Found by their column, so that no table is ever overlooked.
    for (table,) in store.rows(_TABLES_BY_TARGET):
        store.run(f"DELETE FROM {table} WHERE target = ?", key)
    store.run("DELETE FROM failures WHERE scope = ?", normal(target.path.name))
    ledger.history.versions.release(versions, erase=True)
    return len(changes)


_TABLES_BY_TARGET = """
SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
WHERE tables.type = 'table' AND columns.name = 'target'
  AND tables.name NOT IN ('births', 'unapproved_waivers')  -- they hold no text of the skill
"""
