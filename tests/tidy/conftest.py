import pytest

from tests.support.agent import Agent


@pytest.fixture
def agent(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "home"))
    return Agent(tmp_path / "home")
