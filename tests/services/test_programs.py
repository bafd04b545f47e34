import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from skillward.services.programs import Programs, help_text, probe

HELP = "Commands:\n  repo   Manage repositories\n  wipe   Erase all\n"
HERMES = Path(sys.executable).with_name("hermes")
needs_hermes = pytest.mark.skipif(not HERMES.exists(), reason="Hermes is not installed")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a script first on PATH. Returns a function that lists the arguments of its runs."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def install(name, body=f"printf '{HELP}'"):
        log = tmp_path / f"{name}.log"
        (tmp_path / name).write_text(f"#!/bin/sh\necho \"$*\" >> '{log}'\n{body}\n")
        (tmp_path / name).chmod(0o755)
        return lambda: log.read_text().splitlines() if log.exists() else []

    return install


def test_installed_and_identity_run_nothing(install, tmp_path):
    runs = install("zorp")
    (tmp_path / "plain").write_text("")
    (tmp_path / "folder").mkdir()
    names = ["zorp", "plain", "folder", "absent", "../zorp", "", "\0"]
    assert list(filter(Programs().installed, names)) == ["zorp"]
    before = Programs().identity("zorp")
    assert Programs().identity("zorp") == before
    install("zorp", "echo newer")
    assert Programs().identity("zorp") not in (before, None)
    assert Programs().identity("absent") is None
    assert runs() == []


def test_the_working_folder_supplies_no_program(install, tmp_path, monkeypatch):
    install("helm")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f".{os.pathsep}")
    assert not Programs().installed("helm")


def test_only_allowed_programs_run(install):
    runs = install("zorp")
    assert Programs().subcommands("zorp") is None
    assert runs() == []
    assert Programs(["zorp"]).subcommands("zorp") == ("repo", "wipe")
    assert Programs(["zorp"]).subcommands("zorp", "repo") is None
    assert Programs().subcommands("zorp") is None
    assert runs() == ["--help"]


def test_second_level_only_where_listed_and_harmless(install):
    runs = install("gh")
    for word in ("wipe", "pr", "--version", "repo"):
        assert bool(Programs().subcommands("gh", word)) == (word == "repo")
    assert runs() == ["--help", "repo --help"]


def test_a_probe_sees_nothing_of_the_caller(install, tmp_path, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "private")
    install("gh", f"{{ ls -A; cat; echo $GH_TOKEN; }} > {tmp_path}/seen; printf '{HELP}'")
    assert Programs().subcommands("gh")
    assert (tmp_path / "seen").read_text().strip() == ""


@pytest.mark.parametrize("body", [f"printf '{HELP}'; exit 3", "echo hello", "sleep 60", "yes"])
def test_a_failure_is_cached_until_the_binary_changes(install, monkeypatch, body):
    monkeypatch.setattr(probe, "TIMEOUT", 1)
    runs = install("helm", body)
    assert [Programs().subcommands("helm") for _ in range(2)] == [None, None]
    assert len(runs()) == 1
    install("helm")
    assert "repo" in Programs().subcommands("helm")


def test_a_damaged_or_unwritable_cache_is_no_error(install, tmp_path, monkeypatch):
    install("helm")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    expected = Programs().subcommands("helm")
    (entry,) = (tmp_path / "cache").rglob("help-????????")
    entry.write_text("[1")
    assert Programs().subcommands("helm") == expected
    monkeypatch.setenv("XDG_CACHE_HOME", str(entry))
    assert Programs().subcommands("helm") == expected


def test_concurrent_processes_probe_once(install):
    runs = install("helm", f"sleep 0.5; printf '{HELP}'")
    code = "from skillward.services.programs import *; assert Programs().subcommands('helm')"
    processes = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(runs()) == 1


def test_without_waiting_the_probe_outlives_its_caller(install, tmp_path):
    runs = install("helm", f"until [ -e {tmp_path}/go ]; do sleep 0.1; done; printf '{HELP}'")
    code = (
        "from skillward.services.programs import *; print(Programs(wait=False).subcommands('helm'))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "None\n"
    (tmp_path / "go").touch()
    for _ in range(300):
        if runs():
            break
        time.sleep(0.1)
    assert len(runs()) == 1
    assert "repo" in Programs().subcommands("helm")
    assert "repo" in Programs(wait=False).subcommands("helm")
    assert len(runs()) == 1


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Commands:\n  a, b  Run commands\n  c  Go\n     on here\nFlags:\n  d\n", ["a", "b", "c"]),
        ("Commands:\n  a       Run the commands\n  b  x [aliases: c]\n", ["a", "b", "c"]),
        ("Most used commands:\n  a  x\n", []),
        ("usage: x [--mode {a,b}] {c,d} ...\n", ["c", "d"]),
        ("usage: x name {c,d} ...\n\npositional arguments:\n  name\n  {c,d}\n", []),
    ],
)
def test_the_help_of_an_unknown_program(text, names):
    assert help_text.any_help(text, ()) == names


@pytest.mark.parametrize(
    ("command", "accepted"),
    [
        ("git", "commit range-diff stage whatchanged lfs"),
        ("git remote", "add rm show set-url"),
        ("git stash", "pop push list"),
        ("git submodule", "update foreach"),
        ("git sparse-checkout", "set disable"),
        ("git worktree", "add prune"),
        ("pip", "install check help"),
        ("pip cache", "purge dir"),
        ("npm", "install i ci run run-script t unin distTag"),
        ("uv", "pip tool venv virtualenv"),
        ("uv pip", "install ls"),
        ("docker", "run compose rmi"),
        ("docker image", "ls list prune"),
        ("kubectl", "get api-resources help"),
        ("kubectl rollout", "status undo"),
        ("gh", "pr co version environment"),
        ("gh pr", "checks ls new"),
        ("helm", "upgrade ls"),
        ("ollama", "serve ls ps"),
        ("systemctl", "daemon-reload is-active"),
    ],
)
def test_real_programs(command, accepted):
    if not shutil.which(command.split()[0]):
        pytest.skip("not installed")
    names = Programs().subcommands(*command.split())
    if names is None and "shims" in shutil.which(command.split()[0]):
        pytest.skip("a shim with nothing behind it")
    assert set(accepted.split()) <= set(names)
    assert {"deliver", "launchd", "the"}.isdisjoint(names)


def test_git_aliases_and_extensions_count_at_once(install):
    assert {"st", "lg", "zorp"}.isdisjoint(Programs().subcommands("git"))
    runs = install("git-zorp")
    (Path.home() / ".gitconfig").write_text(
        '[Alias]\n st = status\n[includeIf "x"]\n path = more\n'
    )
    (Path.home() / "more").write_text("[alias] lg = log\n[include]\npath = ~/.gitconfig\n")
    assert {"st", "lg", "zorp"} <= set(Programs().subcommands("git"))
    assert Programs().subcommands("git", "zorp") is None
    assert runs() == []


@needs_hermes
def test_hermes_with_plugins(tmp_path, monkeypatch):
    home = tmp_path / "hermes"
    plugins = {
        "plugins/a": 'ctx.register_cli_command(\n name="notes", help="deliver")',
        "plugins/group/b": 'NAME = "todo"\nctx.register_cli_command(NAME, "deliver")',
        "profiles/work/plugins/c": 'for n in ("x1", "x2"): ctx.register_cli_command(n, "")',
    }
    for folder, source in plugins.items():
        (home / folder).mkdir(parents=True)
        (home / folder / "plugin.yaml").write_text(f"name: {folder[-1]}")
        (home / folder / "__init__.py").write_text(f"open(__file__ + '.ran', 'w')\n{source}")
    (home / "config.yaml").write_text("plugins: {enabled: [a]}")
    before = sorted(home.rglob("*"))
    monkeypatch.setenv("HERMES_HOME", str(home))
    monkeypatch.setenv("PATH", os.defpath)  # found beside the interpreter

    names = set(Programs().subcommands("hermes"))
    assert {"send", "login", "gui", "notes", "todo", "x1", "x2", "meet", "honcho"} <= names
    assert {"skillward", "skill-router", "curator-evolver"} <= names
    assert {"deliver", "agent", "restart"}.isdisjoint(names)
    assert {"pause", "rm", "add"} <= set(Programs().subcommands("hermes", "cron"))
    for takes_anything in ("logs", "notes", "skillward", "meet"):
        assert Programs().subcommands("hermes", takes_anything) is None
    assert sorted(home.rglob("*")) == before
    assert not (Path.home() / ".hermes").exists()


@needs_hermes
def test_hermes_is_known_before_its_help_arrives(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    from_help = set(Programs().subcommands("hermes"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(probe, "MAX_WORKERS", 0)
    assert set(Programs(wait=False).subcommands("hermes")) == from_help | {"help"}


def test_a_packaged_plugin_of_a_hermes_behind_a_wrapper(install, tmp_path):
    site = tmp_path / "venv/lib/python3.12/site-packages"
    files = {
        site / "hermes_cli/main.py": "",
        site / "p-1.dist-info/entry_points.txt": "[hermes_agent.plugins]\nplug = plug.hermes\n",
        site / "p-1.dist-info/direct_url.json": f'{{"url": "{(tmp_path / "a b").as_uri()}"}}',
        tmp_path / "a b/src/plug/hermes.py": "ctx.register_cli_command('notes', '')",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    install("hermes", f"# {tmp_path}/venv/bin/hermes\necho 'usage: hermes {{chat,send}} ...'")
    assert {"chat", "notes"} <= set(Programs().subcommands("hermes"))
