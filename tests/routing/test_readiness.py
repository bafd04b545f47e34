import sys

import pytest

from tests.support.cli import skillward, skillward_json

CONFIG = {
    "mcp_servers": {"graph": {"command": "graph"}, "paused": {"command": "x", "enabled": False}},
    "skills": {"config": {"wiki": {"path": "/a/secret-value"}}, "disabled": ["unwanted"]},
}


def readiness(home, name="demo"):
    available = home.router().available()
    return available.readiness(available.entries[name])


@pytest.mark.parametrize(
    ("declaration", "status"),
    [
        ("", "unknown"),
        ("requirements: {commands: [sh], python_modules: [sys, os.path, xml.dom]}", "ready"),
        ("requirements: {skills: [PDF Forms], mcps: [graph], config: [wiki.path, PATH]}", "ready"),
        ("required_environment_variables: [IN_DOTENV, {name: NOPE, optional: true}]", "ready"),
        ("metadata: {openclaw: {requires: {anyBins: [no-such-program, sh]}}}", "ready"),
        ("metadata: {openclaw: {always: true, requires: {bins: [no-such-program]}}}", "ready"),
        ("prerequisites: {pip: ['pytest>=1']}", "ready"),
        ("requirements: {commands: [no-such-program], config: [NOPE]}", "dependency_missing"),
        ("requirements: {python_modules: [xml.nothing]}", "dependency_missing"),
        ("requirements: {python_modules: ['..', 'a b']}", "dependency_missing"),
        ("requirements: {mcps: [paused]}", "dependency_missing"),
        ("requirements: {skills: [unwanted]}", "dependency_missing"),
        ("metadata: {openclaw: {os: [plan9]}}", "dependency_missing"),
        ("metadata: {openclaw: {requires: {config: [browser.enabled]}}}", "unknown"),
        ("prerequisites: {env_vars: [EMPTY_IN_DOTENV]}", "setup_required"),
        ("setup_required: true", "setup_required"),
        ("requirements: {commands: [[nested]]}", "broken"),
        ("platforms: [plan9]", "disabled"),
    ],
)
def test_status(home, declaration, status):
    home.configure(CONFIG)
    (home.path / ".env").write_text('\ufeffexport IN_DOTENV="x"\r\nEMPTY_IN_DOTENV=""\r\n')
    home.add("unwanted")
    home.add("demo", declaration)
    assert readiness(home).status == status


def test_nothing_is_imported_or_started(home, tmp_path, monkeypatch):
    (tmp_path / "lib/noisy/space").mkdir(parents=True)
    (tmp_path / "lib/noisy/__init__.py").write_text("raise SystemExit")
    (tmp_path / "lib/noisy/space/part.py").touch()
    (tmp_path / "lib/loud").write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    (tmp_path / "lib/loud").chmod(0o755)
    monkeypatch.syspath_prepend(tmp_path / "lib")
    monkeypatch.setenv("PATH", str(tmp_path / "lib"))
    home.add("demo", "requirements: {python_modules: [noisy.space.part], commands: [loud]}")
    assert readiness(home).status == "ready"
    assert "noisy" not in sys.modules
    assert not (tmp_path / "ran").exists()


def test_commands_are_unknown_where_hermes_runs_them_elsewhere(home):
    home.configure({"terminal": {"backend": "docker"}})
    home.add("demo", "requirements: {commands: [no-such-program]}")
    assert readiness(home).status == "unknown"


def test_inspect_names_keys_and_never_values(home):
    home.configure(CONFIG)
    home.add(
        "demo", "requirements: {config: [wiki.path, API_KEY=secret-value], commands: [nope-x]}"
    )
    shown = skillward_json("inspect", "demo")
    assert shown["missing_dependencies"] == [{"type": "command", "name": "nope-x"}]
    assert shown["setup_requirements"] == ["API_KEY"]
    assert "secret-value" not in str(shown) + skillward("inspect", "demo").stdout
