"""The schedule and the takeover. Stand-ins on PATH play the service managers."""

import json
import os
import plistlib
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from skillward.curation.applying import sha256
from skillward.library import Library
from skillward.services.schedule import job_for, timer_of
from skillward.skills.managed import END, START
from skillward.store.notices import post, take
from tests.curation.world import ERROR, FIX, LESSON, NEW, OLD, TOKEN, WRITE
from tests.support.cli import skillward, skillward_json

MANAGER = """#!/bin/sh
echo "$*" >> "$0.log"
[ -e "$0.broken" ] && echo "Failed to connect to bus" >&2 && exit 1
case "$*" in
  *is-active*|print*) test -e "$0.on" ;;
  *"disable --now"*|bootout*) /bin/rm -f "$0.on" ;;
  *"enable --now"*|bootstrap*) : > "$0.on" ;;
esac
"""


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    for name in ("systemctl", "launchctl"):
        (folder / name).write_text(MANAGER)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(sys, "platform", "linux")
    return folder


def units():
    return sorted(Path.home().glob(".config/systemd/user/*"))


def test_the_installed_command_reports_first_and_writes_next(world, programs):
    page = world.skill()
    world.talk(*FIX, times=2)
    done = skillward_json("bootstrap", "--schedule", "weekly")
    service, timer = units()
    assert done["auto_timer"]["enabled"]
    assert "OnCalendar=weekly" in timer.read_text()
    assert f"--user enable --now {timer.name}" in (programs / "systemctl.log").read_text()

    unit = dict(line.split("=", 1) for line in service.read_text().splitlines() if "=" in line)
    variables = dict(word.split("=", 1) for word in shlex.split(unit["Environment"]))
    command = shlex.split(unit["ExecStart"])
    subprocess.run(command, env={**variables, "HOME": str(Path.home())}, check=True, timeout=120)
    assert LESSON not in page.read_text()
    skillward_json(*command[command.index("auto-run") :])
    assert LESSON in page.read_text()
    skillward_json(*command[command.index("auto-run") :])
    first, second = take(Library.open().store, "user")
    assert "first run only reports" in first
    assert "Would change: deploy" in first
    assert "Changed 1 skill: deploy (1 lesson added)" in second

    assert len(skillward_json("bootstrap", "--remove")["removed"]) == 2
    assert units() == []
    assert not (programs / "systemctl.on").exists()


def test_a_schedule_keeps_the_ordering_that_was_asked_for(world):
    words = shlex.split(
        skillward_json("evolver", "bootstrap", "--semantic")["auto_timer"]["command"]
    )
    assert "--rerank-candidates" in words
    assert "first run only reports" in skillward_json(*words[words.index("evolver") :])["receipt"]


def test_a_scheduled_run_also_runs_the_lifecycle(world):
    world.skill(usage={"created_by": "agent", "state": "stale"})
    assert (
        "Would mark stale: deploy" in skillward_json("auto-run", "--scheduled", *WRITE)["receipt"]
    )
    post(Library.open().store, "owner", "Meant for a person.")
    skillward_json("auto-run", "--scheduled", *WRITE)
    assert take(Library.open().store, "user")[-1].endswith(
        "Marked stale: deploy. Meant for a person."
    )


def test_a_run_that_was_killed_gets_its_receipt_from_the_next(world):
    for name in "ab":
        world.skill(name)
        world.talk(*FIX, skill=name, times=2)
    kill = 'case "$PWD" in */b) kill -9 $PPID ;; esac'
    command = [sys.executable, "-m", "skillward", "auto-run", *WRITE, "--verify-command", kill]
    assert (
        subprocess.run(command, env={**os.environ, "TMPDIR": os.getcwd()}, timeout=120).returncode
        == -9
    )
    assert LESSON not in (world.skills / "b/SKILL.md").read_text()
    skillward_json("auto-run")
    (told,) = take(Library.open().store, "user")
    assert "Changed 1 skill: a (" in told
    assert told.endswith("It was cut short.")


def test_a_unit_keeps_awkward_words_whole(world):
    skillward_json(
        "evolver", "install-auto", "--proposal-only", "--verify-command", 'echo "$A" 5%\nls \\'
    )
    service = units()[0].read_text()
    assert r'"--verify-command=echo \"$$A\" 5%%\x0als \\"' in service
    assert "--apply-low-risk" not in service


def test_without_a_service_manager_it_says_so_and_can_still_be_removed(world, programs):
    (programs / "systemctl.broken").touch()
    output = skillward("bootstrap")
    assert output.exit_code == 1
    assert "Failed to connect to bus" in output.stdout
    assert "auto-run --scheduled" in output.stdout
    assert len(skillward_json("evolver", "uninstall-auto")["removed"]) == 2


def test_a_wrong_flag_stops_the_takeover_before_it_begins(world, programs):
    (folder := Path.home() / ".config/systemd/user").mkdir(parents=True)
    (folder / "hermes-curator-evolver-auto.timer").touch()
    assert skillward("bootstrap", "--stop-predecessor", "--verify-cwd", "nowhere").exit_code == 2
    assert not (programs / "systemctl.log").exists()


def test_launchd(world, programs, monkeypatch):
    profile = Library.open().profile
    with monkeypatch.context() as patched:
        patched.setattr(sys, "platform", "darwin")
        agent = timer_of(profile)
    agent.write(job_for(profile, ["auto-run", "<&>"], "hourly"))
    agent.start()
    saved = plistlib.loads(agent.files[0].read_bytes())
    assert saved["ProgramArguments"][-2:] == ["auto-run", "<&>"]
    assert saved["EnvironmentVariables"]["HERMES_HOME"] == str(world.home)
    assert agent.is_running()
    agent.stop()
    assert not agent.is_running()


def leave_evidence(folder):
    (folder / "data").mkdir(parents=True)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    cut = json.dumps({"output": f"{ERROR}\n{'usage ' * 99}", "exit_code": 2})[:499] + "…"
    with closing(sqlite3.connect(folder / "data/evidence.sqlite")) as database, database:
        database.executescript(
            "CREATE TABLE tool_events (id INTEGER PRIMARY KEY, created_at, session_id, task_id,"
            " tool_name, duration_ms, is_error, skill_name, args_json, result_preview);"
            "CREATE TABLE turn_events (id INTEGER PRIMARY KEY, created_at, session_id, model,"
            " platform, user_preview, assistant_preview)"
        )
        for session in "ab":
            for tool, failed, arguments, preview in (
                ("skill_view", 0, {"name": "deploy"}, '{"success": true, "content": "Error: …'),
                ("terminal", 1, {"command": OLD}, cut),
                ("terminal", 1, {"command": NEW}, "no error here"),
            ):
                row = (now, session, tool, failed, json.dumps(arguments), preview)
                database.execute("INSERT INTO tool_events VALUES (NULL,?,?,'',?,0,?,NULL,?,?)", row)


def test_taking_over(world, programs):
    spill, old = "references/curator-evolver-auto-deploy-1.md", world.skill().read_bytes()
    page = world.skill(text=f"{old.decode()}\n{START}\n- {spill}\n{END}\n", files={spill: TOKEN})
    plugin = world.home / "plugins/curator-evolver"
    leave_evidence(plugin)
    (backup := plugin / "backups/20260509T000000Z").mkdir(parents=True)
    (backup / "SKILL.md").write_bytes(old)
    manifest = {
        "schema_version": "0.6",
        "target_path": str(page),
        "backup_path": str(backup / "SKILL.md"),
        "original_sha256": sha256(old),
        "new_sha256": sha256(page.read_bytes()),
        "verify": {"passed": True},
        "support_files": [{"path": spill, "sha256": sha256(TOKEN.encode()), "kind": "reference"}],
    }
    (backup / "manifest.json").write_text(json.dumps(manifest))
    (folder := Path.home() / ".config/systemd/user").mkdir(parents=True)
    (folder / "hermes-curator-evolver-auto.timer").touch()
    (programs / "systemctl.on").touch()

    said = skillward("bootstrap", "--no-enable").stdout
    assert "Imported 6 events and 1 backup" in said
    assert "A secret (GitHub token)" in said
    assert TOKEN not in said
    assert "--stop-predecessor" in said
    assert "disable" not in (programs / "systemctl.log").read_text()
    assert world.lessons() == [(OLD, NEW, 2)]

    again = skillward_json("bootstrap", "--stop-predecessor")
    assert (again["takeover"]["new_events"], again["takeover"]["backups"]) == (0, 0)
    assert (
        "disable --now hermes-curator-evolver-auto.timer"
        in (programs / "systemctl.log").read_text()
    )

    plugin.rename(world.home / "gone")
    copy = world.home / "skillward/backups/curator-evolver" / backup.name / "manifest.json"
    skillward_json("evolver", "rollback", "--manifest", copy)
    assert world.files() == {page: old}
