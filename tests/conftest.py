import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees or changes the skills, settings or state of the person who runs it."""
    real_cache = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", f"{real_cache}/huggingface"))
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setattr("skillward.routing.host.current", None)
    monkeypatch.setattr("skillward.services.chat._lent", None)
    # Help probes are slow and depend on the machine alone, so one run of the suite shares them.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    for name in ("HERMES_HOME", "SKILLWARD_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def agent(tmp_path, monkeypatch):
    from tests.support.agent import Agent

    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "home"))
    return Agent(tmp_path / "home")


@pytest.fixture
def world(tmp_path, monkeypatch):
    from tests.curation.world import World

    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "hermes"))
    monkeypatch.chdir(tmp_path)
    return World(tmp_path / "hermes")


@pytest.fixture
def skills(monkeypatch):
    """Claude Code's folder, for a user who has no other agent."""
    monkeypatch.chdir(Path.home())
    (folder := Path.home().resolve() / ".claude/skills").mkdir(parents=True)
    return folder


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Claude Code, as its hooks meet it."""
    from tests.support.hooks import Host

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.setenv("SKILLWARD_HOME", str(tmp_path / "state"))
    return Host(tmp_path)
