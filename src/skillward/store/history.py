"""The tables of history. The files of each version are in `versions`."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from skillward.store.database import MOVE_TARGETS
from skillward.store.table import Table
from skillward.text.names import normal

_AMONG = "IN (SELECT value FROM json_each(?))"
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
    installed: str | None = None


class Heads(Table):
    def get(self, target: str) -> Head | None:
        return next(iter(self._where("target = ?", target)), None)

    def put(self, head: Head) -> None:
        self.store.insert("heads", **head._asdict())

    def update(self, target: str, **columns: object) -> None:
        settings = ", ".join(f"{name} = ?" for name in columns)
        self.store.run(f"UPDATE heads SET {settings} WHERE target = ?", *columns.values(), target)

    def of(self, identity: str) -> list[Head]:
        """Each place where one skill has been, the present one first."""
        return self._where("identity = ? ORDER BY live DESC", identity)

    def stamps(self) -> dict[str, int]:
        """Of each live skill and memory file."""
        rows = self.store.rows("SELECT target, stamp FROM heads WHERE live AND kind != 'cron'")
        return dict(map(tuple, rows))

    def like(self, name: str, description: str, batch: str | None) -> list[Head]:
        """The skills that one with this name and description may have been before a move."""
        in_batch = (
            "SELECT target FROM changes WHERE batch = ? AND removes = 1 ORDER BY id DESC LIMIT 20"
        )
        found = [
            *self._where("name = ?", name),
            *self._where("NOT live AND description = ? LIMIT 20", description),
            *self._where(f"target IN ({in_batch})", batch),
        ]
        return [head for head in dict.fromkeys(found) if head.kind == "skill"]

    def _where(self, condition: str, *parameters: object) -> list[Head]:
        sql = f"SELECT {', '.join(Head._fields)} FROM heads WHERE {condition}"
        return [Head(*row) for row in self.store.rows(sql, *parameters)]


class Changes(Table):
    """Rows are `history.change.Change`s, and come newest first."""

    def add(self, **columns: object) -> int:
        """Without a `position`, it is the newest."""
        if "position" not in columns:
            newest = self.store.value("SELECT max(position) FROM changes") or 0
            columns["position"] = max(newest, time.time())
        return self.store.insert("changes", **columns)

    def update(self, change: int, **columns: object) -> None:
        settings = ", ".join(f"{name} = ?" for name in columns)
        self.store.run(f"UPDATE changes SET {settings} WHERE id = ?", *columns.values(), change)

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
            identities = f"SELECT identity FROM heads WHERE target {_AMONG}"
            conditions.append(f"(target {_AMONG} OR identity IN ({identities}))")
            parameters += [json.dumps(list(targets))] * 2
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
        sql = "UPDATE changes SET undone_by = NULL WHERE undone_by = ?1 AND identity = (%s)"
        self.store.run(sql % "SELECT identity FROM changes WHERE id = ?1", change)
        self.update(change, undone_by=by)

    def prune(self, identity: str, touches: str, limit: int) -> list[int | None]:
        """Drop all but the latest changes of this kind. Returns the versions that they named."""
        dropped = self.store.rows(_PAST_THE_LIMIT, identity, touches, limit)
        for row in dropped:
            self.store.run("DELETE FROM changes WHERE id = ?", row["id"])
        return [version for row in dropped for version in row[1:]]


class Journal(Table):
    """Writes in progress."""

    def add(self, **columns: object) -> None:
        self.store.insert("journal", **columns)

    def all(self) -> list[sqlite3.Row]:
        return self.store.rows("SELECT * FROM journal")

    def remove(self, target: str) -> None:
        self.store.run("DELETE FROM journal WHERE target = ?", target)

    def holds(self) -> list[sqlite3.Row]:
        """The changes that wait for the rest of their batch, newest first."""
        return self.store.rows("SELECT * FROM holds ORDER BY change DESC")

    def hold(self, change: int, process: int) -> None:
        self.store.insert("holds", change=change, process=process, at=time.time())

    def unfinished(self) -> list[sqlite3.Row]:
        return self.store.rows("SELECT * FROM unfinished")


class Roots(Table):
    """The folders of which a baseline was taken, and moves of them or of one skill."""

    def all(self) -> dict[str, str | None]:
        return dict(map(tuple, self.store.rows("SELECT target, inodes FROM roots")))

    def put(self, root: str, inodes: str | None) -> None:
        self.store.insert("roots", target=root, inodes=inodes)

    def move(self, old: str, new: str) -> None:
        """File all that is known of a folder's skills under its new path."""
        for table in self.store.tables_by_target():
            self.store.run(MOVE_TARGETS.format(table), f"{old}/", f"{new}/")
        self.store.run("DELETE FROM roots WHERE target = ?", old)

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
                store.run(f"DELETE FROM {table} WHERE target {_AMONG}", json.dumps(list(targets)))
        return erased

    def erase_waivers(self, target: str, but: Iterable[str]) -> None:
        sql = f"DELETE FROM unapproved_waivers WHERE target = ? AND waiver NOT {_AMONG}"
        self.store.run(sql, target, json.dumps(sorted(but)))

    def erase_mentions(self, names: Collection[str], mentions: Callable[[str], object]) -> None:
        """What is filed under its names, and sentences about it, which may quote it."""
        store = self.store
        for name in names:
            store.insert("forgotten", name=normal(name), at=time.time())
            store.run("DELETE FROM failures WHERE scope = ?", normal(name))
            store.run("DELETE FROM evidence WHERE skill = ? AND target IS NULL", name)
        for table, column in (("notices", "text"), ("curator_runs", "receipt")):
            for number, text in store.rows(f"SELECT id, {column} FROM {table}"):
                if text and mentions(text):
                    store.run(f"DELETE FROM {table} WHERE id = ?", number)
        store.run("DELETE FROM meta WHERE key = 'curator_told'")


# The latest removal always stays, since it holds the last version of what was removed.
_PAST_THE_LIMIT = f"""
SELECT * FROM (
    SELECT id, before, after FROM changes WHERE identity = ?1 AND touches = ?2
    {_NEWEST_FIRST} LIMIT -1 OFFSET ?3
) WHERE id IS NOT (SELECT max(id) FROM changes WHERE identity = ?1 AND removes)
  AND id NOT IN (SELECT change FROM holds)
"""
