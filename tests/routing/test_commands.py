import json
import shutil
from pathlib import Path

import pytest

from skillward.history.log import log
from skillward.predecessors import skill_router as predecessor
from skillward.routing import bundled, reading
from skillward.routing.turn import Ids, PlanGuard, RoutedTurn
from skillward.settings import Settings
from tests.routing.library import FILL_FORM
from tests.routing.ollama_server import ollama_server
from tests.support.cli import skillward, skillward_json

OLD_COMMANDS = """status doctor rollout-check canary performance events refresh plan inspect audit
    quality learning enforcement recommend profiles setup""".split()  # noqa: SIM905
OLD_SETTINGS = """routing_mode deep_refresh_on_start rescan_interval_seconds max_skills_per_task
    deterministic_min_score deterministic_supporting_min_score max_optional_supporting_skills
    followup_context_enabled followup_context_max_sessions embedding_url embedding_model
    embedding_dimensions embedding_timeout_seconds embedding_keep_alive embedding_batch_size
    embedding_ambiguity_margin embedding_min_score embedding_weak_signal_min_score
    performance_history_limit max_audit_entries learning_mode learning_min_samples enforcement_mode
    max_enforcement_blocks_per_turn max_skill_chars analysis_batch_size
    analysis_model_timeout_seconds routing_catalog_chars routing_model_timeout_seconds
    openviking_enabled openviking_read_enabled openviking_auto_write_enabled openviking_url
    openviking_timeout_seconds openviking_retrieval_limit openviking_routing_timeout_seconds
    openviking_score_threshold openviking_plan_uri""".split()  # noqa: SIM905


def findings(verb, exit_code):
    checks = skillward_json(verb, exit_code=exit_code)["checks"]
    return {c["name"]: c["status"] for c in checks if c["status"] in ("WARN", "BLOCKED")}


def test_every_command_and_setting_of_the_predecessor_exists():
    assert {*OLD_COMMANDS} <= {verb.name for group in predecessor.GROUPS.values() for verb in group}
    assert {*OLD_SETTINGS} <= {*Settings._fields}


@pytest.mark.parametrize("routed", [False, True])
def test_every_report_prints_text_and_json(home, routed):
    if routed:
        router = home.router()
        for _ in range(2):
            RoutedTurn(router.workspace, Ids("s"), FILL_FORM, router.route(FILL_FORM)).finish()
    reports = [[name] for name in OLD_COMMANDS[:13] if name != "inspect"]
    reports += [["inspect", "pdf-forms"], ["recommend", "pdf"], ["refresh", "--wait"]]
    for words in [*reports, ["audit", "last"], ["learning", "last"]]:
        output = skillward(*words)
        assert (output.exit_code, output.stderr, bool(output.stdout)) == (0, "", True), words
        skillward_json(*words)
    assert len(skillward_json("audit")["turns"]) == 2 * routed


@pytest.mark.parametrize(
    "words", ["audit 0", "audit 1001", "events 51", "quality x", "inspect pfd"]
)
def test_a_wrong_call_exits_2(home, words):
    assert skillward(*words.split()).exit_code == 2


def test_events_are_the_changes_to_skills(home):
    assert len(skillward_json("events")) == 4
    home.add("new")
    assert [event["name"] for event in skillward_json("events", "1")] == ["new"]


def test_a_plain_profile_passes_every_diagnostic(home):
    assert skillward("doctor").stdout.endswith("Overall: PASS\n")
    assert skillward("rollout-check").stdout.endswith("Decision: READY\n")
    passed = [c["name"] for c in skillward_json("canary")["checks"] if c["status"] == "PASS"]
    assert passed[-6:] == ["selection", "request", "negation", "guard", "follow-up", "topic switch"]


@pytest.mark.parametrize(
    ("config", "settings", "found"),
    [
        ({}, {"routing_mode": "psychic"}, {"settings": "BLOCKED"}),
        ({}, {"enforcment_mode": "all"}, {"settings": "WARN"}),
        ({}, {"routing_mode": "model"}, {"mode": "BLOCKED"}),
        ({"plugins": {}}, {}, {"plugin": "WARN"}),
        ({"plugins": {"enabled": ["skillward", "skill-router"]}}, {}, {"plugin": "WARN"}),
    ],
)
def test_doctor_finds_faults_of_configuration(home, monkeypatch, config, settings, found):
    monkeypatch.setattr("skillward.services.chat._lent", None)
    home.configure(config, **settings)
    assert findings("doctor", 2 if "BLOCKED" in found.values() else 1) == found


def test_doctor_finds_a_store_that_cannot_be_used_and_a_missing_library(home):
    (home.path / "skillward/skillward.db").mkdir(parents=True)
    assert home.route(FILL_FORM).primary == "pdf-forms"
    shutil.rmtree(home.skills)
    assert findings("doctor", 2) == {"store": "BLOCKED", "catalog": "BLOCKED"}


def test_doctor_finds_errors_that_the_host_swallowed(home):
    log(home.router().workspace.profile, "error", where="routing.turns:begin", error="KeyError")
    assert findings("doctor", 1) == {"errors": "WARN"}


def test_doctor_lists_eight_unready_skills(home):
    for number in range(10):
        home.add(f"unready-{number}", "setup_required: true")
    assert findings("doctor", 0) == {}  # none has ever been used
    used = {f"unready-{number}": {"use_count": 1} for number in range(10)}
    (home.skills / ".usage.json").write_text(json.dumps(used))
    lines = skillward("doctor").stdout
    assert (lines.count("is setup_required"), "And 2 more" in lines) == (8, True)


def test_cached_vectors_do_not_hide_a_failing_server(home):
    with ollama_server() as server:
        home.configure(routing_mode="hybrid", **server.settings)
        assert findings("doctor", 0) == {}
        server.misbehave = lambda handler: handler.reply({"error": "out of memory"}, 500)
        assert findings("doctor", 2) == {"mode": "BLOCKED"}
        router = home.router()
        RoutedTurn(router.workspace, Ids("s"), FILL_FORM, router.route(FILL_FORM)).finish()
    home.configure()
    assert findings("doctor", 1) == {"turns": "WARN"}


def test_rollout_check_asks_for_a_review_of_bold_settings(home):
    home.configure(enforcement_mode="all")
    assert findings("rollout-check", 1) == {"enforcement_mode": "WARN"}
    home.configure({"plugins": {}})
    assert findings("rollout-check", 2) == {"plugin": "BLOCKED"}


def test_the_canary_dies_when_routing_does(home, monkeypatch):
    monkeypatch.setattr(reading, "is_followup", lambda prompt: False)
    monkeypatch.setattr(PlanGuard, "admit", lambda *_: None)
    assert findings("canary", 2) == {"follow-up": "BLOCKED", "guard": "BLOCKED"}
    monkeypatch.setattr(reading, "is_followup", lambda prompt: True)
    assert findings("canary", 2)["topic switch"] == "BLOCKED"
    home.configure(deterministic_min_score=100)
    assert findings("canary", 2) == {"selection": "BLOCKED"}


def test_the_bundled_skills_verify_clean_and_name_real_commands():
    folder = Path(bundled.__file__).parent
    assert [verdict["status"] for verdict in skillward_json("verify", folder)] == ["verified"] * 2
    commands = (folder / "skillward/SKILL.md").read_text().split("`hermes skillward ")[1:]
    for command in commands:
        words = [word for word in command.partition("`")[0].split() if word.islower()]
        assert skillward(*words, "--help").exit_code == 0, words
