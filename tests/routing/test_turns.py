"""Enforcement, and what is recorded of a turn: audit, quality and learning."""

import json

import pytest

from skillward.conversations.results import Outcome, judge_result
from skillward.routing.router import Session
from skillward.routing.turn import Ids, RoutedTurn
from tests.routing.library import FILL_FORM, PDF, SMALL_TALK
from tests.support.cli import skillward, skillward_json

BOTH = "use the pdf-forms and db-migrate skills"


class Turn(RoutedTurn):
    def __init__(self, home, prompt=FILL_FORM, loaded=()):
        router = home.router()
        self.available = router.available()
        plan = router.route(prompt, Session("s", loaded))
        super().__init__(router.workspace, Ids("s"), prompt, plan)

    def load(self, name, worked=True, batch=""):
        self.saw_load(self.available.entries[name], worked, batch)
        return self

    def work(self, *results):
        for worked in results:
            assert self.admit("") is None
            self.saw_result(worked)
        return self

    def audited(self, **options):
        self.finish(**options)
        return skillward_json("audit", "last")["turns"][0]


def test_parallel_calls_are_one_block_and_blocks_run_out(home):
    home.configure(enforcement_mode="primary")
    turn = Turn(home)
    assert [bool(turn.admit(batch)) for batch in "aabbcd"] == [True] * 4 + [False] * 2
    assert (turn.guard.status, turn.guard.block_count) == ("exhausted", 2)


def test_a_reply_does_not_run_in_part(home):
    home.configure(enforcement_mode="primary")
    turn = Turn(home)
    refusals = [turn.admit("a"), turn.load("pdf-forms", batch="a").admit("a")]
    assert not turn.admit("b")
    # What is read from a transcript later must not take a block for a failure of a skill.
    judged = {judge_result(json.dumps({"error": refusal})).outcome for refusal in refusals}
    assert (all(refusals), judged) == (True, {Outcome.TRANSIENT})


@pytest.mark.parametrize(
    ("mode", "status"),
    [("off", "disabled"), ("warn", "satisfied"), ("primary", "satisfied"), ("all", "pending")],
)
def test_only_all_waits_for_supporting_skills(home, mode, status):
    home.configure(enforcement_mode=mode)
    turn = Turn(home, BOTH).load("pdf-forms")
    assert (bool(turn.admit("a")), turn.guard.status) == (mode == "all", status)


def test_dependencies_load_first_or_in_the_same_reply(home):
    home.configure(enforcement_mode="primary")
    home.add("pdf-forms", "requirements: {skills: [db-migrate]}", PDF)
    assert not Turn(home).load("pdf-forms", batch="a").load("db-migrate", batch="a").admit("b")
    turn = Turn(home).load("pdf-forms").load("db-migrate")
    assert 'skill_view(name="pdf-forms")' in turn.admit("a")
    assert not turn.load("pdf-forms").admit("b")
    assert "dependency_order" in turn.audited()["quality"]["penalties"]


def test_the_guard_does_not_insist_on_what_is_loaded_or_cannot_be(home):
    home.configure(enforcement_mode="all")
    assert not Turn(home, loaded={"pdf-forms"}).admit("a")
    turn = Turn(home).load("pdf-forms", worked=False)
    assert (turn.admit("a"), turn.guard.status) == (None, "unavailable")


def test_quality_follows_the_work_and_not_only_the_loading(home):
    home.add("unwanted", "platforms: [plan9]")
    scores = [
        (turn.audited()["quality"] or {}).get("score")
        for turn in (
            Turn(home).load("pdf-forms").work(True),
            Turn(home).load("pdf-forms").work(False),
            Turn(home).work(True).load("pdf-forms"),
            Turn(home).work(True),
            Turn(home, "use the unwanted skill"),
            Turn(home, SMALL_TALK).load("db-migrate"),
            Turn(home, SMALL_TALK),
        )
    ]
    assert scores == [1.0, 0.5, 0.7, 0.0, 0.4, 0.4, None]
    summary = skillward_json("quality")
    assert (summary["turns"], summary["assessed"], summary["mean"]) == (7, 6, 0.5)
    assert skillward_json("audit")["unrecommended"] == {"db-migrate": 1}


def test_an_interrupted_turn_is_held_against_nobody(home):
    entry = Turn(home, BOTH).load("pdf-forms").work(False).audited(finalized=False)
    assert (entry["result"], entry["quality"]) == ("unknown", None)


def test_every_record_is_bounded(home):
    home.configure(max_audit_entries=11, performance_history_limit=10)
    for _ in range(13):
        Turn(home).load("pdf-forms").work(True).finish()
    store = home.router().workspace.store
    kept = [store.value(f"SELECT count(*) FROM {table}") for table in ("audit", "timings")]
    assert kept == [11, 10]
    timed = skillward_json("performance")
    assert 0 < timed["p50_ms"] <= timed["p95_ms"]


def test_learning_changes_the_shadow_and_never_the_plan(home):
    home.configure(learning_min_samples=3)
    home.add("pdf-forms", description="Something else.")
    home.add("pdf-alpha", description=PDF)
    home.add("pdf-bravo", description=PDF)
    entries = [Turn(home).audited() for _ in range(4)]
    assert [entry["actual_primary"] for entry in entries] == ["pdf-alpha"] * 4
    assert [entry["shadow_changed"] for entry in entries] == [False] * 3 + [True]
    assert skillward_json("learning", "last")["shadow_primary"] == "pdf-bravo"
    assert -0.2 <= skillward_json("learning", "pdf-alpha")["skills"][0]["bias"] < 0
    assert skillward_json("learning", "reset")["skills"] == []
    assert skillward_json("learning", "rebuild")["skills"][0]["samples"] == 4


def test_a_malformed_entry_hides_no_other(home):
    Turn(home).finish()
    store = home.router().workspace.store
    for entry in ("{", '{"timestamp": 7}', '{"timestamp": "then"}'):
        store.insert("audit", entry=entry)
    assert skillward_json("audit")["confidence"] == {"not_assessed": 1, "high": 1}
    assert skillward("quality").exit_code == 0


def test_a_turn_is_routed_and_followed_while_another_holds_the_store(home):
    with home.router().workspace.store.transaction():
        turn = Turn(home).load("pdf-forms").work(True)
    assert turn.audited()["result"] == "complete"
