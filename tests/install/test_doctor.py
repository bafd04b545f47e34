import os
import sys
from pathlib import Path

import pytest

from skillward.hosts import hermes
from skillward.profile import Profile
from skillward.services import schedule
from tests.support.cli import skillward
from tests.support.skills import write_skill


@pytest.fixture
def home(monkeypatch, tmp_path):
    home = Path.home() / ".hermes"
    write_skill(home / "skills")
    (home / "config.yaml").write_text("plugins: {enabled: [skillward]}")
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return home


def program(name, script):
    (path := Path(os.environ["PATH"], name)).write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


def line(name):
    return " ".join(row for row in skillward("doctor").stdout.splitlines() if f" {name} " in row)


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is Linux's")
@pytest.mark.parametrize(
    ("said", "remedy"),
    [
        ("loopback: Failed RTM_NEWADDR: Operation not permitted", "apparmor_parser"),
        ("setting up uid map: Permission denied", "apparmor_parser"),
        ("Unknown option --size", "Install 0.8"),
    ],
)
def test_a_sandbox_that_does_not_start_comes_with_its_remedy(home, said, remedy):
    program("bwrap", f"echo 'bwrap: {said}' >&2; exit 1")
    assert line("sandbox").startswith("SKIP") and remedy in line("sandbox")
    settings = "entries: {skillward: {settings: {run_tests: true}}}"
    (home / "config.yaml").write_text(f"plugins: {{enabled: [skillward], {settings}}}")
    assert line("sandbox").startswith("WARN")


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")
@pytest.mark.parametrize(("linger", "status"), [("no", "WARN"), ("yes", "PASS")])
def test_a_timer_that_stops_at_logout_is_reported(home, monkeypatch, linger, status):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    program("systemctl", "true")
    program("loginctl", f"echo Linger={linger}")
    profile = Profile.find()
    schedule.timer_of(profile).write(schedule.job_for(profile, ["auto-run"], "daily"))
    assert line("timer").startswith(status)
    assert ("enable-linger" in line("timer")) == (linger == "no")


def test_a_timer_finds_the_same_store_and_a_copy_that_only_hermes_can_load(home, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", "/data")
    monkeypatch.setattr("sysconfig.get_path", lambda _: str(home))
    monkeypatch.setattr(sys, "executable", program("bare-python", "exit 1"))
    launcher = program("hermes", "true")
    job = schedule.job_for(Profile.find(), ["auto-run"], "daily")
    assert job.command == [launcher, "skillward", "auto-run"]
    assert job.environment["XDG_DATA_HOME"] == "/data"


def test_a_hermes_that_has_dropped_the_package_is_noticed(home):
    assert line("plugin").startswith("PASS")
    (home / "installs/key/environments/one").mkdir(parents=True)
    assert line("plugin").startswith("WARN") and "skillward init" in line("plugin")


def test_isolation_is_explained(home):
    (home / "config.yaml").write_text("plugins: {enabled: [skillward], isolation: host}")
    assert line("isolation").startswith("WARN")


def test_on_windows_nothing_claims_to_guard(home, monkeypatch, capsys):
    class Context:
        def register_cli_command(self, *_):
            pass

        register_command = register_cli_command  # any hook or middleware would raise

    skillward("init", "--dry-run")  # so that the imports are those of this system
    monkeypatch.setattr(sys, "platform", "win32")
    hermes.register(Context())
    assert "untested on Windows" in capsys.readouterr().err
    output = skillward("init", "--yes")
    assert output.exit_code == 1 and "untested on Windows" in output.stderr
