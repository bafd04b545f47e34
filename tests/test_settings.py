import json

import pytest

from skillward.profile import Profile
from skillward.settings import Settings, read_settings
from tests.support.cli import skillward


@pytest.mark.parametrize(
    ("written", "key", "value"),
    [
        ({"gate_mode": "block"}, "gate_mode", "block"),
        ({"gate": {"mode": "block"}}, "gate_mode", "block"),
        ({"gate.mode": "block"}, "gate_mode", "block"),
        ({"history_limit": "7"}, "history_limit", 7),
        ({"history_limit": -3}, "history_limit", 0),
        ({"waive": "placeholder"}, "waive", ("placeholder",)),
        ({"enforcement_mode": False}, "enforcement_mode", "off"),
    ],
)
def test_a_value_means_what_its_author_meant(written, key, value):
    settings, problems = read_settings(written)
    assert (getattr(settings, key), problems) == (value, [])


def test_a_mistake_is_named_and_costs_only_its_own_setting():
    settings, problems = read_settings({"gate_mod": "x", "max_pending": "many", "history_limit": 5})
    assert settings == Settings(history_limit=5)
    assert "Did you mean 'gate_mode'?" in problems[0]
    assert "'max_pending' is ignored" in problems[1]


def test_our_settings_win_over_the_older_routers(tmp_path):
    entries = {
        "skill-router": {"settings": {"routing_mode": "model", "max_skill_chars": 5000}},
        "skillward": {"settings": {"routing_mode": "hybrid"}},
    }
    (tmp_path / "config.yaml").write_text(json.dumps({"plugins": {"entries": entries}}))
    settings = Profile.find(tmp_path).settings
    assert (settings.routing_mode, settings.max_skill_chars) == ("hybrid", 5000)


def test_a_file_that_is_not_yaml_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLWARD_HOME", str(tmp_path))
    (tmp_path / "config.yaml").write_text("gate_mode: [")
    assert "config.yaml is ignored" in skillward("list").stderr
