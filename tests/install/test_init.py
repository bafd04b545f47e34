import io
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from skillward import __version__
from skillward.install import source
from skillward.install.environment import HermesPython
from tests.hosts.environment import HermesElsewhere
from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill

PROJECT = Path(__file__).resolve().parents[2]
CONFIG = "# Mine\nmodel: x  # the best\nplugins:\n  enabled:\n    - other\n"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "audit"}]}
SETTINGS = json.dumps({"model": "x", "hooks": {"PreToolUse": [THEIRS]}}, indent=2) + "\n"


@pytest.fixture(autouse=True)
def home(monkeypatch):
    """With no agent on PATH."""
    folders = os.get_exec_path()
    agents = ("hermes", "claude", "codex", "openclaw")
    clear = (f for f in folders if not any(os.path.exists(f"{f}/{name}") for name in agents))
    monkeypatch.setenv("PATH", os.pathsep.join(clear))
    monkeypatch.chdir(Path.home())
    return Path.home()


@pytest.fixture
def hermes(tmp_path, monkeypatch):
    elsewhere = HermesElsewhere(tmp_path)
    monkeypatch.setenv("PATH", str(elsewhere.program.parent), prepend=os.pathsep)
    monkeypatch.delitem(sys.modules, "hermes_cli", raising=False)
    return elsewhere


@pytest.fixture
def hermes_here(monkeypatch):
    """The Hermes of the tests' own environment, which must never be installed into."""
    monkeypatch.setattr(HermesPython, "install", lambda *_: pytest.fail("It has this copy."))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def statuses(*words, exit_code=0):
    return {job["name"]: job["status"] for job in skillward_json(*words, exit_code=exit_code)}


def test_the_project_is_one_that_hermes_can_lock_in_several_profiles():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())
    assert "build-system" not in project and "dependency-groups" not in project
    assert project["project"]["version"] == __version__
    extras = json.dumps(project["project"]["optional-dependencies"])
    assert "skillward" not in extras and "hermes" not in extras


def test_every_package_that_is_imported_is_declared():
    """Hermes's environment holds nothing else, though the tests' own does."""
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    lines = chain(project["dependencies"], *project["optional-dependencies"].values())
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    sources = "\n".join(path.read_text() for path in PROJECT.glob("src/**/*.py"))
    statement = r"(?m)^ *(?:import(?= \S+(?: as \w+)?(?:  #.*)?$)|from(?= \S+ import)) (\w+)"
    imported = set(re.findall(statement, sources))
    contracts = tomllib.loads((PROJECT / "pyproject.toml").read_text())["tool"]["importlinter"]
    hermes = (name for each in contracts["contracts"] for name in each.get("protected_modules", ()))
    outside = imported - {*sys.stdlib_module_names, *hermes, "skillward", "_typeshed"}
    packages = {"yaml": "pyyaml", "Stemmer": "pystemmer"}
    assert "json5" in outside
    assert {canonicalize_name(packages.get(name, name)) for name in outside} <= declared


def test_with_no_agent_it_says_so():
    output = skillward("init", "--yes")
    assert output.exit_code == 1 and "--host" in output.stderr


@pytest.mark.parametrize("answer", ["", "\n", "n\n"])
def test_nothing_is_changed_without_a_yes(home, monkeypatch, capsys, answer):
    settings = write(home / ".claude/settings.json", SETTINGS)
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    assert "Nothing was changed" in skillward("init").stdout
    assert f"Edit {settings}" in capsys.readouterr().out
    assert statuses("init")["claude-code"] == "planned"
    assert [path for path in home.rglob("*") if path.is_file()] == [settings]
    assert settings.read_text() == SETTINGS


def test_hooks_go_in_once_work_and_come_out(home, monkeypatch):
    settings = write(home / ".claude/settings.json", SETTINGS)
    (home / ".codex").mkdir()
    file = write_skill(home / ".claude/skills") / "SKILL.md"
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert skillward("init").exit_code == 0
    theirs, ours, _ = json.loads(settings.read_text())["hooks"]["PreToolUse"]
    assert theirs == THEIRS and "hook codex" in (home / ".codex/hooks.json").read_text()
    write_call = {"tool_name": "Write", "tool_input": {"file_path": str(file), "content": "plan"}}
    event = json.dumps({"hook_event_name": "PreToolUse", **write_call})
    assert '"deny"' in subprocess.check_output(
        ours["hooks"][0]["command"], input=event, shell=True, text=True
    )
    assert statuses("init", "--yes") == {"claude-code": "untouched", "codex": "untouched"}
    assert statuses("uninstall", "--yes") == {"claude-code": "done", "codex": "done"}
    assert settings.read_text() == SETTINGS and not (home / ".codex/hooks.json").exists()
    assert set(statuses("uninstall", "--yes").values()) == {"untouched"}
    assert len(skillward_json("history", "demo")) == 1


def test_a_hook_of_another_copy_is_replaced_and_its_neighbour_stays(home):
    old = {"type": "command", "command": "'/gone away/bin/skillward' hook claude-code"}
    mixed = {"hooks": {"PreToolUse": [{**THEIRS, "hooks": [old, *THEIRS["hooks"]]}]}}
    settings = write(home / ".claude/settings.json", json.dumps(mixed))
    statuses("init", "--yes")
    assert "gone away" not in settings.read_text() and "audit" in settings.read_text()
    statuses("uninstall", "--yes")
    assert json.loads(settings.read_text()) == {"hooks": {"PreToolUse": [THEIRS]}}


def test_one_unreadable_file_does_not_stop_the_other_hosts(home):
    settings = write(home / ".claude/settings.json", '{"model": "x",}')
    found = statuses("init", "--yes", "--host", "claude-code", "--host", "codex", exit_code=1)
    assert (found["claude-code"], found["codex"]) == ("failed", "done")
    assert settings.read_text() == '{"model": "x",}'


@pytest.fixture
def from_a_wheel(monkeypatch):
    """Where the tests run on a checkout, its metadata stands in for that of a wheel."""
    monkeypatch.setattr(source, "checkout", lambda: None)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_COMPILE", "0")  # pip's way of saying --no-compile


def test_hermes_gets_this_copy_in_its_own_environment_and_loses_it(home, hermes, from_a_wheel):
    config = write(home / ".hermes/config.yaml", CONFIG)
    write_skill(home / ".hermes/skills")
    work = write(home / ".hermes/profiles/work/config.yaml", "model: y\n")
    assert statuses("init", "--yes") == {"hermes": "done", "history": "done"}
    assert config.read_text() == (
        CONFIG.replace("    - other", "    - other\n    - skillward")
        + "curator:\n  archive_after_days: 36500\n"
    )
    assert json.loads(hermes.run("skillward", "history", "--json").stdout)[0]["name"] == "demo"
    assert statuses("init", "--dry-run") == {"hermes": "untouched"}
    assert statuses("setup", "--apply", "--profile", "work") == {"work": "done"}
    assert statuses("uninstall", "--yes") == {"hermes": "done"}
    assert (config.read_text(), work.read_text()) == (CONFIG, "model: y\n")
    assert not hermes.has_skillward() and skillward_json("history", "demo")


def test_a_plugin_that_does_not_load_is_taken_out_again(home, hermes, from_a_wheel, monkeypatch):
    config = write(home / ".hermes/config.yaml", CONFIG)
    monkeypatch.setenv("HERMES_SAFE_MODE", "1")
    job, _ = skillward_json("init", "--yes", exit_code=1)
    assert "does not load the plugin" in job["error"]
    assert config.read_text() == CONFIG and not hermes.has_skillward()


def test_the_offer_on_archiving_can_be_declined(home, hermes_here, monkeypatch):
    config = write(home / ".hermes/config.yaml", "plugins:\n  disabled: [skillward]\n")
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    assert skillward("init").exit_code == 0
    assert yaml.safe_load(config.read_text()) == {
        "plugins": {"enabled": ["skillward"], "disabled": []}
    }


def test_setup_fills_only_what_is_unset_and_leaves_a_disabled_profile(home, hermes_here):
    chosen = "plugins:\n  entries:\n    skill-router:\n      settings: {routing_mode: hybrid}\n"
    config = write(home / ".hermes/config.yaml", chosen)
    write(home / ".hermes/profiles/off/config.yaml", "plugins: {disabled: [skillward]}")
    write_skill(home / ".hermes/profiles/off/skills")
    assert statuses("setup") == {"default": "planned", "off": "untouched"}
    assert statuses("setup", "--target-profile", "nope", exit_code=1) == {"nope": "failed"}
    assert config.read_text() == chosen
    assert skillward_json("setup", "--sync")["new"] == ["default", "off"]
    assert yaml.safe_load(config.read_text())["plugins"]["entries"]["skillward"]["settings"] == {
        "enforcement_mode": "warn",
        "learning_mode": "shadow",
        "openviking_enabled": False,
    }
    rows = [(r["plugin"], r["skill_count"], r["routing_mode"]) for r in skillward_json("profiles")]
    assert rows == [("enabled", 0, "hybrid"), ("disabled", 1, "deterministic")]


def test_without_hermes_setup_is_a_wrong_call():
    assert skillward("setup").exit_code == skillward("profiles").exit_code == 2


def test_a_clone_by_hermes_names_the_missing_step_which_works(home, hermes, tmp_path):
    """The step builds the package, so it needs the index that pip is set to."""
    shutil.copytree(PROJECT / "src", (origin := tmp_path / "origin") / "src")
    for name in ("__init__.py", "plugin.yaml", "after-install.md", ".gitignore"):
        shutil.copy(PROJECT / name, origin)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, origin)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "All"]):
        subprocess.run(["git", *words], cwd=origin, check=True, capture_output=True)
    for dependency in tmp_path.glob("borrowed/shtab*"):
        dependency.unlink()

    cloned = hermes.run("plugins", "install", origin.as_uri(), "--enable")
    assert "hermes skillward install" in cloned.stdout
    early = hermes.run("skillward", "verify")
    assert early.returncode == 1 and "hermes skillward install" in early.stderr
    installed = hermes.run("skillward", "install")
    assert installed.returncode == 0, installed.stderr
    removed = hermes.run("skillward", "uninstall", "--yes")
    assert removed.returncode == 0, removed.stdout + removed.stderr
    assert "Remove the package" in removed.stdout and not hermes.has_skillward()
