"""The store's file: its journal, its waits, and damage to it."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from skillward.profile import Profile
from skillward.skills.files import CHUNK_BYTES, File
from skillward.store import database
from skillward.store.database import Store, StoreError, wal_is_safe
from skillward.store.versions import Versions
from tests.history.support import read, save, steps
from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill


@pytest.mark.parametrize(
    ("version", "system", "is_safe"),
    [
        ((3, 40, 1), "ext4", False),
        ((3, 44, 6), "ext4", True),
        ((3, 45, 9), "ext4", False),
        ((3, 50, 7), "xfs", True),
        ((3, 51, 2), "ext4", False),
        ((3, 51, 3), "ext4", True),
        *(((3, 52, 0), system, False) for system in ("nfs4", "cifs", "9p", "fuse.sshfs")),
    ],
)
def test_where_a_write_ahead_log_is_trusted(tmp_path, monkeypatch, version, system, is_safe):
    mounts = tmp_path / "mounts"
    mounts.write_text(f"disk / ext4 rw 0 0\nother {tmp_path}/my\\040home {system} rw 0 0\n")
    monkeypatch.setattr(database, "_MOUNTS", mounts)
    monkeypatch.setattr("sys.platform", "linux")
    assert wal_is_safe(tmp_path / "my home/state", version) == is_safe


def test_a_store_leaves_a_log_that_cannot_be_trusted(tmp_path, monkeypatch):
    for is_safe, mode in ((True, "wal"), (False, "delete"), (True, "delete")):
        monkeypatch.setattr(database, "wal_is_safe", lambda _, answer=is_safe: answer)
        with closing(Store(tmp_path)) as store:
            store.put("opened", (store.get("opened") or 0) + 1)
            assert (store.journal_mode, store.value("PRAGMA fullfsync")) == (mode, 1)
    assert Store(tmp_path).get("opened") == 3


def test_waits_do_not_add_up(tmp_path):
    store = Store(tmp_path)
    store.patience = 0.2
    assert store.value("PRAGMA busy_timeout") == 200
    with closing(sqlite3.connect(store.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match="locked"):
            store.put("a", 1)
        assert store.value("PRAGMA busy_timeout") == 50
    with store.transaction():
        assert store.value("PRAGMA busy_timeout") == 200


@pytest.fixture
def file(agent):
    """A closed store that holds two skills, and two versions of each."""
    for text in ("First.", "Second."):
        for name in ("alpha", "beta"):
            save(agent.skills / name, steps(name, _1=text))
    skillward_json("verify")
    agent.library.store.scrub()
    agent.library.store.close()
    return agent.library.store.path


def store_check():
    checks = json.loads(skillward("doctor", "--json").stdout)["checks"]
    return next(check for check in checks if check["name"] == "store")


def overwrite(file, offset, content):
    with file.open("rb+") as stream:
        stream.seek(offset)
        stream.write(content)


def test_a_bad_blob_costs_only_what_it_held(agent, file):
    with closing(sqlite3.connect(file)) as store, store:
        store.execute(
            "UPDATE blobs SET data = x'00' WHERE id = (SELECT min(blob) FROM files WHERE size)"
        )
    for name in ("alpha", "beta"):
        write_skill(agent.skills, name, text=steps(name, _1="Third."))
    assert len(skillward_json("sync")) == 2
    assert "alpha: SKILL.md" in store_check()["detail"]
    for name in ("alpha", "beta"):
        shutil.rmtree(agent.skills / name)
        skillward_json("restore", name)
        assert "Third." in read(agent.skills / name)
    damaged = skillward("restore", "alpha", "--at", 1)
    assert (damaged.exit_code, "SKILL.md was not brought back" in damaged.stderr) == (1, True)
    assert "Third." in read(agent.skills / "alpha")


def test_a_large_file_that_is_emptied_as_it_is_stored_harms_no_other(tmp_path):
    versions, log = Versions(Store(None)), tmp_path / "log"
    earlier = versions.save({"empty": File.of(b"")}, "a", None)
    log.write_bytes(bytes(CHUNK_BYTES + 1))
    file = File.at(log)
    assert file.sha256  # taken before the log is emptied
    log.write_bytes(b"")
    later = versions.save({"log": file}, "b", None)
    assert [f.read() for v in (earlier, later) for f in versions.listing(v).values()] == [b""] * 2


def test_a_damaged_copy_of_what_is_on_disk_is_mended(agent, file):
    with closing(sqlite3.connect(file)) as store, store:
        store.execute("UPDATE blobs SET data = x'00'")
    skillward_json("forget", "beta")
    store_check()
    shutil.rmtree(agent.skills / "alpha")
    skillward_json("restore", "alpha")
    assert "Second." in read(agent.skills / "alpha")


@pytest.mark.parametrize("table", ["verdicts", "meta", "changes_by_position", "heads", None])
def test_a_bad_page_leaves_the_rest(agent, file, table):
    with closing(sqlite3.connect(file)) as store:
        page = store.execute(
            "SELECT rootpage FROM sqlite_schema WHERE name = ?", [table]
        ).fetchone()
    overwrite(file, *(((page[0] - 1) * 4096, b"\xff" * 4096) if table else (0, b"\xff" * 16)))
    told = "".join(skillward(verb).stderr for verb in ("verify", "history"))
    assert "rebuilt with 4 changes" in told
    assert len(list(file.parent.glob("*.damaged-*[0-9]"))) == 1
    assert len(skillward_json("history")) == 4
    assert store_check()["status"] == "WARN"
    skillward_json("restore", "alpha", "--at", 1)
    assert "First." in read(agent.skills / "alpha")
    assert skillward_json("forget", "alpha")["remaining"] == []
    assert not list(file.parent.glob("*.damaged-*"))


def test_forget_leaves_a_damaged_store_that_could_not_be_read(file):
    overwrite(file, 0, b"\xff" * 4096)
    (kept,) = (p for p in skillward_json("forget", "alpha")["remaining"] if not p.endswith("-wal"))
    assert os.path.getsize(kept) > 4096


def test_a_bad_page_in_the_middle_of_a_table_costs_its_rows(tmp_path):
    with closing(Store(tmp_path)) as store:
        rows = ((number, f"Row {number}.".ljust(400)) for number in range(1, 301))
        store.run_many("INSERT INTO notices (id, at, audience, text) VALUES (?, 0, 'x', ?)", rows)
    for number in (100, 200):
        place = store.path.read_bytes().index(b"Row %d." % number)
        overwrite(store.path, place - place % 4096, b"\xff" * 4096)
    store.check()
    assert 275 < store.value("SELECT count(*) FROM notices WHERE audience = 'x'") < 300


@pytest.mark.parametrize("size", [0, 100])
def test_an_emptied_store_says_so(file, size):
    os.truncate(file, size)
    assert "history starts again" in skillward("sync").stderr
    assert {change["action"] for change in skillward_json("history")} == {"baseline"}


@pytest.mark.parametrize("text", ["gate_mode:block", "gate_mode=block", "[" * 100_000], ids=len)
def test_a_settings_file_that_is_no_mapping_is_named(tmp_path, text):
    (tmp_path / "config.yaml").write_text(text)
    (problem,) = Profile(tmp_path).problems
    assert "config.yaml is ignored" in problem
