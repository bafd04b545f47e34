"""The tables of history. The files of each version are in `versions`."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from skillward.store.database import MOVE_TARGETS
from skillward.store.table import IN_LIST, Table
from skillward.text.names import normal

_NEWEST_FIRST = "ORDER BY position DESC, id DESC"
_OWN_TABLES = ("changes", "heads", "journal", "proposals", "roots")


class Head(NamedTuple):
    """What a target held at the last snapshot."""

    target: str
    kind: str
    name: str
    identity: str
    description: str = ""
    version: int | None = None
    """None for a live target that has no baseline yet."""
    live: bool = False
    stamp: int = 0
    archived: bool = False
    model: str | None = None
    whole: int | None = None
    """`version` with its generated folders, if that was stored."""
    installed: str | None = None
    """A hash of what installers' lock files say of it."""


class JournalRow(NamedTuple):
    """A write in progress, from one version to another."""

    target: str
    kind: str
    action: str
    before: int | None
    after: int | None
    author: str
    held: bool


class Heads(Table):
    """The last recorded state of each target."""

    def get(self, target: str) -> Head | None:
        return self.store.first(Head, "heads WHERE target = ?", target)

    def put(self, head: Head) -> None:
        self.store.insert("heads", head)

    def update(self, target: str, **columns: object) -> None:
        self.store.update("heads", {"target": target}, **columns)

    def of(self, identity: str) -> list[Head]:
        """Each place where one skill has been, the present one first."""
        return self.store.select(Head, "heads WHERE identity = ? ORDER BY live DESC", identity)

    def stamps(self) -> dict[str, int]:
        """Of each live skill and memory file."""
        return self.store.pairs("SELECT target, stamp FROM heads WHERE live AND kind != 'cron'")

    def like(self, name: str, description: str, batch: str | None) -> list[Head]:
        """The skills that one with this name and description may have been before a move."""
        found = self.store.select(Head, _ALIKE, name, description, batch)
        return [head for head in dict.fromkeys(found) if head.kind == "skill"]


class Changes(Table):
    """Rows are `history.change.Change`s, and come newest first."""

    def add(self, **columns: object) -> int:
        """Without a `position`, it is the newest."""
        if "position" not in columns:
            newest = self.store.value("SELECT max(position) FROM changes") or 0
            columns["position"] = max(newest, time.time())
        return self.store.insert("changes", **columns)

    def update(self, change: int, **columns: object) -> None:
        self.store.update("changes", {"id": change}, **columns)

    def find(
        self,
        *,
        targets: Collection[str] | None = None,
        since: float | None = None,
        baselines: bool = True,
        limit: int = -1,
        **equal: object,
    ) -> list[sqlite3.Row]:
        """`targets` count wherever their skills have been. `equal` gives the values of columns."""
        conditions, parameters = [f"{name} IS ?" for name in equal], list(equal.values())
        if targets is not None:
            identities = f"SELECT identity FROM heads WHERE target {IN_LIST}"
            conditions.append(f"(target {IN_LIST} OR identity IN ({identities}))")
            parameters += [list(targets)] * 2
        if since is not None:
            conditions.append("at >= ?")
            parameters.append(since)
        conditions.append("1" if baselines else "action != 'baseline'")
        sql = f"SELECT * FROM changes WHERE {' AND '.join(conditions)} {_NEWEST_FIRST} LIMIT ?"
        return self.store.rows(sql, *parameters, limit)

    def names(self) -> list[sqlite3.Row]:
        """The kind, target, name and identity of all that is on record or proposed."""
        return self.store.rows(
            "SELECT kind, target, name, identity FROM changes "
            "UNION SELECT kind, target, name, identity FROM heads "
            "UNION SELECT 'skill', target, proposals.name, ifnull(identity, target) "
            "FROM proposals LEFT JOIN heads USING (target)"
        )

    def newer_than(self, change: int) -> list[sqlite3.Row]:
        """In the order in which they were added."""
        return self.store.rows("SELECT * FROM changes WHERE id > ? ORDER BY id", change)

    def mark_undone(self, change: int, by: int) -> None:
        """What that change had itself undone is in force again."""
        identity = self.store.value("SELECT identity FROM changes WHERE id = ?", change)
        self.store.update("changes", {"undone_by": change, "identity": identity}, undone_by=None)
        self.update(change, undone_by=by)

    def prune(self, identity: str, touches: str, limit: int) -> list[int | None]:
        """Drop all but the latest changes of this kind. Returns the versions that they named."""
        dropped = self.store.rows(_PAST_THE_LIMIT, identity, touches, limit)
        for row in dropped:
            self.store.delete("changes", id=row["id"])
        return [version for row in dropped for version in row[1:]]


class Journal(Table):
    """Writes in progress."""

    def add(self, row: JournalRow) -> None:
        self.store.insert("journal", row)

    def all(self) -> list[JournalRow]:
        return self.store.select(JournalRow, "journal")

    def remove(self, target: str) -> None:
        self.store.delete("journal", target=target)

    def has_open_work(self) -> bool:
        """Whether a write, a batch or a new skill is not finished."""
        return bool(self.store.row(_OPEN_WORK))


class Roots(Table):
    """The folders of which a baseline was taken, and moves of them or of one skill."""

    def all(self) -> dict[str, str | None]:
        return self.store.pairs("SELECT target, inodes FROM roots")

    def put(self, root: str, inodes: str | None) -> None:
        self.store.insert("roots", target=root, inodes=inodes)

    def move(self, old: str, new: str) -> None:
        """File all that is known of a folder's skills under its new path."""
        for table in self.store.tables_by_target():
            self.store.run(MOVE_TARGETS.format(table), f"{old}/", f"{new}/")
        self.store.delete("roots", target=old)

    def carry(self, old: str, new: str) -> None:
        """A moved skill takes along its birth, verdicts, waivers, uses and evidence."""
        for table in self.store.tables_by_target():
            if table not in _OWN_TABLES:
                self.store.run(
                    f"UPDATE OR REPLACE {table} SET target = ? WHERE target = ?", new, old
                )


class Forgotten(Table):
    """Erases a skill from every table, and remembers when."""

    def until(self, name: str) -> float | None:
        """Evidence under this name from before that moment must not be stored again."""
        at: float | None = self.store.value("SELECT at FROM forgotten WHERE name = ?", normal(name))
        return at

    def erase(self, identity: str, targets: Collection[str]) -> int:
        """Returns how many changes it had. How it was born, and what waits for approval, stay."""
        store = self.store
        erased = int(store.value("SELECT count(*) FROM changes WHERE identity = ?", identity))
        own = "FROM changes WHERE identity = ?"
        store.run(f"DELETE FROM holds WHERE change IN (SELECT id {own})", identity)
        store.run(f"DELETE {own}", identity)
        for table in store.tables_by_target():
            if table not in ("changes", "births", "unapproved_waivers", "roots"):
                store.run(f"DELETE FROM {table} WHERE target {IN_LIST}", list(targets))
        return erased

    def erase_waivers(self, target: str, but: Iterable[str]) -> None:
        sql = f"DELETE FROM unapproved_waivers WHERE target = ? AND waiver NOT {IN_LIST}"
        self.store.run(sql, target, sorted(but))

    def erase_mentions(self, names: Collection[str], mentions: Callable[[str], object]) -> None:
        """What is filed under its names, and sentences about it, which may quote it."""
        store = self.store
        for name in names:
            store.insert("forgotten", name=normal(name), at=time.time())
            store.delete("failures", scope=normal(name))
            store.delete("evidence", skill=name, target=None)
        for table, column in (("notices", "text"), ("curator_runs", "receipt")):
            for number, text in store.rows(f"SELECT id, {column} FROM {table}"):
                if text and mentions(text):
                    store.delete(table, id=number)
        store.delete("meta", key="curator_told")


_OPEN_WORK = "SELECT 1 FROM journal UNION SELECT 1 FROM holds UNION SELECT 1 FROM unfinished"
# Those of that name; the removed with that description; and those that this batch removed.
_ALIKE = """(
    SELECT * FROM heads WHERE name = ?
    UNION ALL SELECT * FROM (SELECT * FROM heads WHERE NOT live AND description = ? LIMIT 20)
    UNION ALL SELECT * FROM heads WHERE target IN (
        SELECT target FROM changes WHERE batch = ? AND removes = 1 ORDER BY id DESC LIMIT 20
    )
)"""
# The latest removal always stays, since it holds the last version of what was removed.
_PAST_THE_LIMIT = f"""
SELECT * FROM (
    SELECT id, before, after FROM changes WHERE identity = ?1 AND touches = ?2
    {_NEWEST_FIRST} LIMIT -1 OFFSET ?3
) WHERE id IS NOT (SELECT max(id) FROM changes WHERE identity = ?1 AND removes)
  AND id NOT IN (SELECT change FROM holds)
"""
