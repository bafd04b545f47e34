"""Nothing is lost or half written, whatever the machine does."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import pytest

from skillward.history import disk
from skillward.history.change import Author, Edit
from skillward.history.target import Target
from tests.support.agent import Agent, on_disk
from tests.support.cli import skillward, skillward_json
from tests.support.crash import killed_at
from tests.support.hermes import manage
from tests.support.skills import skill_text, write_skill

FILES = {"scripts/run.sh": "echo hi\n", "references/a.md": "A.", "references/b.md": "B."}
NEW = skill_text("demo", "Rewritten.")


def database(agent):
    return agent.home / "skillward/skillward.db"


@pytest.mark.parametrize(
    "batch",
    [
        [manage("edit", "demo", content=NEW)],
        [manage("delete", "demo")],
        [manage("delete", "demo"), manage("create", "demo", content=NEW)],
    ],
    ids=["edit", "delete", "delete and re-create"],
)
def test_a_kill_at_every_point_leaves_the_old_state_or_the_new(agent, batch):
    folder = write_skill(agent.skills, files=FILES)
    old = on_disk(folder)
    agent.batch(*batch)
    new = on_disk(folder)
    agent.library.store.close()
    for step in count(1):
        shutil.rmtree(agent.home)
        write_skill(agent.skills, files=FILES)
        killed = killed_at(step, lambda: Agent(agent.home).batch(*batch))
        skillward_json("sync")
        assert on_disk(folder) in (old, new), step
        if on_disk(folder) == new:
            skillward_json("restore", "demo", "--at", skillward_json("history")[-1]["id"])
            assert on_disk(folder) == old
        if not killed:
            break
    assert step > 15


def test_a_kill_at_every_point_of_a_restore(agent):
    for step in count(1):
        shutil.rmtree(agent.home)
        folder = write_skill(agent.skills, files=FILES)
        (agent.home / "shared.md").write_text("Shared.")
        (folder / "shared.md").symlink_to(agent.home / "shared.md")
        whole = on_disk(folder)
        skillward_json("sync")
        shutil.rmtree(folder)
        killed = killed_at(step, lambda: Agent(agent.home).library.restore("demo"))
        skillward_json("sync")
        if on_disk(folder) is None:
            skillward_json("restore", "demo")
        assert on_disk(folder) == whole, step
        if not killed:
            break
    assert step > 15


def test_an_edit_made_after_a_crash_survives_the_recovery(agent):
    folder = write_skill(agent.skills, files=FILES)

    def half_a_delete():
        crashing = Agent(agent.home)
        crashing.host = lambda _: (shutil.rmtree(folder / "scripts"), os.kill(os.getpid(), 9))
        crashing.do(manage("delete", "demo"))

    assert killed_at(0, half_a_delete)
    (folder / "references/a.md").write_text("Mine.")
    assert "was interrupted" in skillward("sync").stderr
    assert (folder / "scripts/run.sh").exists()
    assert (folder / "references/a.md").read_text() == "Mine."
    skillward("undo")
    assert (folder / "scripts/run.sh").exists()


def test_a_write_that_fails_leaves_what_a_person_saved_meanwhile(agent):
    folder, host = write_skill(agent.skills), agent.host

    def just_too_late(made):
        write_skill(agent.skills, body="Mine.", files={"references/new.md": "Also mine."})
        return host(made)

    agent.host = just_too_late
    patch = manage("patch", "demo", old_string="Do the thing.", new_string="Do more.")
    assert agent.do(patch).state == "failed"
    assert (folder / "SKILL.md").read_text() == skill_text(body="Mine.")
    assert (folder / "references/new.md").exists()


def test_bookkeeping_stands_or_falls_with_its_write(agent):
    target, library = Target("skill", write_skill(agent.skills)), agent.library
    removal, store = [Edit(target, "delete", None)], library.store
    with pytest.raises(ZeroDivisionError):
        library.transaction.apply(removal, Author("user"), lambda _: (store.put("a", 1), 1 / 0))
    assert (store.get("a"), target.path.exists()) == (None, True)
    made = library.transaction.apply(removal, Author("user"), lambda c: store.put("a", c[0].id))
    assert (store.get("a"), target.path.exists()) == (made[0].id, False)


def test_threads_write_one_at_a_time(agent):
    transaction, inside = agent.library.transaction, []

    def work(_):
        with transaction.lock(), transaction.lock():
            inside.append(None)
            time.sleep(0.01)
            return len(inside), inside.pop()

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(work, range(8))) == {(1, None)}


def test_a_fault_in_a_judgement_refuses_no_write(agent, monkeypatch):
    write_skill(agent.skills)
    monkeypatch.setattr("skillward.writes.gate.RouteCheck.check", lambda *_: 1 / 0)
    assert agent.do(manage("edit", "demo", content=NEW)).state == "done"
    assert "ZeroDivisionError" in (agent.home / "skillward/skillward.log").read_text()


@contextmanager
def no_room_past(size):
    """The kernel refuses to grow any file past `size`, as it does on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_with_no_room_for_a_copy_nothing_is_destroyed(agent):
    folder = write_skill(agent.skills, files={"assets/big.bin": os.urandom(2_000_000)})
    old = on_disk(folder)
    with no_room_past(1_000_000):
        outcomes = agent.batch(manage("delete", "demo"), manage("edit", "demo", content=NEW))
    assert [outcome.state for outcome in outcomes] == ["refused", "refused"]
    assert "could not keep a copy" in outcomes[0].message
    assert on_disk(folder) == old


def test_with_no_room_at_all_a_broken_create_is_still_refused(agent):
    agent.do(manage("create", "demo", content=NEW))
    with no_room_past(0):
        outcome = agent.do(manage("create", "new", content=skill_text("new", description="a: b")))
    assert outcome.state == "refused"


def test_with_no_room_for_a_restore_nothing_is_half_written(agent):
    folder = write_skill(agent.skills, files={**FILES, "scripts/z.bin": bytes(3_000_000)})
    old = on_disk(folder)
    agent.do(manage("delete", "demo"))
    with no_room_past(2_000_000):
        assert skillward("restore", "demo").exit_code == 1
    assert on_disk(folder) is None
    skillward_json("restore", "demo")
    assert on_disk(folder) == old


def test_when_the_rollback_fails_too_the_next_start_settles_it(agent, monkeypatch):
    folder = write_skill(agent.skills, files=FILES)
    skillward_json("sync")
    for path in ("references/a.md", "references/b.md"):
        (folder / path).write_text("Changed.")
    changed, write_new, calls = on_disk(folder), disk.write_new, count()

    def works_once(*args):
        if next(calls):
            raise OSError(5, "Input/output error")
        write_new(*args)

    with monkeypatch.context() as patch:
        patch.setattr(disk, "write_new", works_once)
        assert "so did rolling it back" in skillward("restore", "demo", "--at", 1).stderr
    assert on_disk(folder) != changed
    skillward_json("sync")
    assert on_disk(folder) == changed


def test_a_read_only_folder_stops_a_delete_and_loses_nothing(monkeypatch):
    home = Path(tempfile.mkdtemp())  # where another user can reach it: root ignores modes
    monkeypatch.setenv("HERMES_HOME", str(home))
    warm = Agent(home / "warm")  # imports all that the other user may not be able to read
    warm.batch(manage("create", "demo", content=NEW), manage("edit", "demo"), manage("delete", "x"))
    warm.library.store.close()

    def work():
        folder = write_skill(home / "skills", files=FILES)
        (folder / "scripts").chmod(0o555)
        old, agent = on_disk(folder), Agent(home)
        agent.library.store.open()
        if os.geteuid() == 0:
            subprocess.run(["chown", "-R", "65534", home], check=True)
            os.setuid(65534)
        assert agent.do(manage("delete", "demo")).state == "failed"
        assert on_disk(folder) == old
        (folder / "scripts").chmod(0o755)

    assert not killed_at(0, work)
    shutil.rmtree(home)


def test_eight_processes_write_at_once(agent):
    write_skill(agent.skills, body="END")
    program = """
import sys, pathlib
from tests.support.agent import Agent
from tests.support.hermes import manage
agent = Agent(pathlib.Path(sys.argv[1]))
for n in range(5):
    line = f"Line {sys.argv[2]}-{n}.\\nEND"
    assert agent.do(manage("patch", "demo", old_string="END", new_string=line)).state == "done"
"""
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", program, agent.home]
    writers = [subprocess.Popen([*command, str(n)], cwd=root) for n in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert (agent.skills / "demo/SKILL.md").read_text().count("Line ") == 40
    assert len(skillward_json("history", "demo")) == 41


def test_a_store_from_a_newer_version_is_refused_untouched(agent):
    write_skill(agent.skills)
    database(agent).parent.mkdir()
    with closing(sqlite3.connect(database(agent))) as newer:
        newer.execute("PRAGMA user_version = 99")
    content = database(agent).read_bytes()

    refused = skillward("sync")
    assert (refused.exit_code, "newer Skillward" in refused.stderr) == (1, True)
    assert agent.do(manage("delete", "demo")).state == "refused"
    assert agent.do(manage("create", "new", content=skill_text("new"))).state == "done"
    assert skillward("verify").exit_code == 0
    assert database(agent).read_bytes() == content


@pytest.mark.parametrize("name", ["../x", "/tmp/x", "a/../../x", "..", ""])
def test_a_name_never_leaves_the_library(agent, name):
    outside = write_skill(agent.home, "x")
    old = on_disk(outside)
    agent.batch(manage("create", name, content=NEW), manage("delete", name))
    for verb in ("restore", "forget", "adopt"):
        assert skillward(verb, name).exit_code == 2
    assert on_disk(outside) == old
    assert list(agent.skills.iterdir()) == []
