from pathlib import Path

import pytest


@pytest.fixture
def skills(monkeypatch):
    """Claude Code's folder, for a user who has no other agent."""
    monkeypatch.chdir(Path.home())
    (folder := Path.home().resolve() / ".claude/skills").mkdir(parents=True)
    return folder
