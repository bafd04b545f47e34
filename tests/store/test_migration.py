"""Format 1 stores, wherever the first release left them."""

import json
import os
import sqlite3
import zlib
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from skillward.skills.files import list_files, tree_digest
from skillward.store.migration import migrate
from tests.history.support import read, steps
from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill


class Released:
    """Writes a store as the first release did."""

    def __init__(self, home):
        home.mkdir(parents=True)
        self.store = sqlite3.connect(home / "skillward.db", isolation_level=None)
        migrate(self.store, until=1)
        self.store.execute("PRAGMA journal_mode = WAL")
        self.heads, self.time = {}, 1_700_000_000

    def insert(self, table, **columns):
        sql = (
            f"REPLACE INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        )
        return self.store.execute(sql, [*columns.values()]).lastrowid

    def find_or_insert(self, table, key, value, **columns):
        known = self.store.execute(f"SELECT id FROM {table} WHERE {key} = ?", [value]).fetchone()
        return known[0] if known else self.insert(table, **{key: value}, **columns)

    def record(self, folder, action, *, key=None, batch=None, note=""):
        key, version = key or str(folder), None
        if tree := list_files(folder):
            version = self.find_or_insert("versions", "digest", tree_digest(tree))
        for path, file in tree.items():
            data = file.read()
            blob = self.find_or_insert(
                "blobs", "sha256", sha256(data).digest(), data=zlib.compress(data)
            )
            self.insert("files", version=version, path=os.fsencode(path), mode=file.mode, blob=blob)
        about, self.time = {"target": key, "kind": "skill", "name": folder.name}, self.time + 1
        change = {
            "at": self.time,
            "action": action,
            "before": self.heads.get(key),
            "after": version,
        }
        rest = {"actor": "unknown", "batch": batch, "findings": "[]", "note": note}
        self.insert("changes", **about, **change, **rest, removes=not version)
        state = {"version": version, "live": bool(version), "stamp": 0, "archived": 0}
        self.insert("heads", **about, description="", **state)
        self.insert("meta", key="baselined", value=json.dumps([os.path.dirname(key)]))
        self.heads[key] = version

    def removed(self, folder, key=None):
        write_skill(folder.parent, folder.name, text=steps(folder.name))
        self.record(folder, "baseline", key=key)
        (folder / "SKILL.md").unlink()
        folder.rmdir()
        self.record(folder, "delete", key=key)


@pytest.fixture
def released(skills):
    with closing((store := Released(Path.home() / ".local/share/skillward")).store):
        yield store


def test_the_stores_of_every_place_are_opened(skills, released):
    hermes = Path.home().resolve() / ".hermes"
    released.removed(skills / "before-hermes")
    for home, name in ((hermes, "with-hermes"), (hermes / "profiles/work", "at-work")):
        with closing((other := Released(home / "skillward")).store):
            other.time += 10
            other.removed(skills / name)
            other.removed(home / "skills" / f"own-{name}", key=f"skills/own-{name}")
    (hermes / "skillward/config.yaml").write_text("gate_mode: nonsense")
    assert "gate_mode" in skillward("history").stderr
    for name in ("before-hermes", "with-hermes", "at-work"):
        skillward_json("restore", name)
        assert read(skills / name) == steps(name)
    skillward_json("restore", "own-with-hermes")
    assert len(skillward_json("history")) == 12
    (hermes / "active_profile").write_text("work")
    skillward_json("restore", "own-at-work")
    assert len(skillward_json("history")) == 12


def test_a_home_that_moved_before_the_upgrade_is_followed(skills, released):
    folder = write_skill(skills, text=steps())
    released.record(folder, "baseline", key="/gone/ada/.claude/skills/demo")
    released.removed(skills / "lost", key="/gone/ada/.claude/skills/lost")
    assert skillward_json("sync") == []
    assert skillward_json("restore", "lost")["path"] == str(skills / "lost")


def test_what_format_1_did_not_list_is_no_change_and_is_never_removed(skills, released):
    folder = write_skill(skills, text=steps())
    released.record(folder, "baseline")
    write_skill(skills, text=steps(_1="Edited."))
    released.record(folder, "edit")
    write_skill(
        skills, text=steps(_1="Edited."), files={".github/ci.yml": "Mine.", ".git/HEAD": ""}
    )
    assert skillward_json("sync") == []
    for words in (["undo"], ["restore", "demo", "--at", 2], ["undo", 2, "--force"]):
        skillward_json(*words)
        assert (folder / ".github/ci.yml").exists() and (folder / ".git/HEAD").exists()
    assert read(folder) == steps()


def test_its_moves_and_undos_are_understood(skills, released):
    old = write_skill(skills, "old", text=steps())
    released.record(old, "baseline")
    new = old.rename(skills / "new")
    released.record(old, "delete", batch="b")
    released.record(new, "create", batch="b")
    for text, action, note in (
        (steps(_1="Bad."), "edit", ""),
        (steps(), "undo", "undoes change 4"),
    ):
        (new / "SKILL.md").write_text(text)
        released.record(new, action, note=note)
    assert len(skillward_json("history", "new")) == 5
    skillward_json("undo")
    assert (read(old), new.exists()) == (steps(), False)
