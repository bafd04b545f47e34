"""`skillward prove --agent model`, against a scripted model."""

import json
import sqlite3
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.curation.world import TOKEN
from tests.proof.quiz import ROOMS, configure, evals, facts, rewrite, write_quiz
from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill


def prove(*words, exit_code=0):
    return skillward_json("prove", "rooms", "--yes", *words, exit_code=exit_code)


def test_a_skill_that_holds_the_facts_helps_and_no_run_is_repeated(home, pupil):
    write_quiz(home / "skills")
    unasked = skillward_json("prove", "rooms", exit_code=2)
    assert (unasked["verdict"], unasked["cost"]["runs"], pupil.requests) == ("undecided", 120, [])
    proof = prove()
    assert (proof["verdict"], proof["difference"], proof["tokens_spent"]) == ("helps", 1, 80)
    assert (proof["candidate"]["pass_rate"], proof["baseline"]["pass_rate"]) == (1, 0)
    assert proof["candidate"]["consistency"] == 1 and proof["interval"][0] > 0.5
    assert len(pupil.requests) == 40 and "output_contains" not in json.dumps(pupil.requests)
    assert "+100 points" in skillward("prove", "rooms").stdout
    assert len(pupil.requests) == 40
    prove("--runs", 3)
    assert len(pupil.requests) == 60


def test_a_useless_skill_makes_no_difference(home):
    write_quiz(home / "skills", body="Be kind.")
    assert prove()["verdict"] == "no-difference"


def test_repeats_of_few_cases_decide_nothing(home):
    write_quiz(home / "skills", cases={"evals": evals(2)["evals"] * 5})
    proof = prove("--runs", 12)
    assert (proof["verdict"], proof["cases_needed"]) == ("undecided", 4)
    assert "4 more cases" in proof["reason"] and "repeats another case" in proof["reason"]


def test_a_harmful_edit_exits_1_and_is_written_in_both_formats(home, tmp_path):
    folder = write_quiz(home / "skills")
    good = rewrite(folder, facts(more="\nBe brief."))
    rewrite(folder, facts(wrong=ROOMS[:8]))
    assert prove("--against", good, "--output", tmp_path / "out", exit_code=1)["verdict"] == "harms"
    benchmark = json.loads((tmp_path / "out/benchmark.json").read_text())
    assert benchmark["run_summary"]["delta"]["pass_rate"] == "-0.80"
    assert benchmark["run_summary"]["with_skill"]["pass_rate"]["mean"] == 0.2
    assert benchmark["runs"][0]["expectations"][0].keys() == {"text", "passed", "evidence"}
    suite = ElementTree.parse(tmp_path / "out/junit.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("11", "9")


def test_bisect_names_the_edit_although_the_first_draft_was_poor(home):
    folder = write_quiz(home / "skills", body="To be written.")
    for number in range(4):
        rewrite(folder, facts(more=f"\nNote {number}."))
    culprit = rewrite(folder, facts(wrong=ROOMS, more="\nNote 3."))
    for number in range(2):
        rewrite(folder, facts(wrong=ROOMS, more=f"\nNote 3.\n\nLater note {number}."))
    found = prove("--bisect", exit_code=1)
    assert (found["change"], found["undo"]) == (culprit, f"skillward undo {culprit}")
    skillward_json("undo", culprit)
    assert prove("--bisect")["change"] is None


@pytest.mark.parametrize("status", [429, 500])
def test_a_failing_server_is_no_wrong_answer_and_the_proof_resumes(
    home, pupil, status, monkeypatch
):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    write_quiz(home / "skills")
    pupil.status = status
    proof = prove(exit_code=1)
    assert (proof["verdict"], proof["candidate"]["pass_rate"]) == ("undecided", None)
    assert str(status) in proof["error"]
    pupil.status = 200
    assert prove()["verdict"] == "helps"


def test_where_no_run_can_be_made_it_fails_although_earlier_runs_are_on_record(home, pupil):
    folder = write_quiz(home / "skills")
    assert prove("--runs", 1)["verdict"] == "helps"
    rewrite(folder, facts(more="\nNote 1."))
    rewrite(folder, facts(more="\nNote 2."))
    pupil.status = 401
    for words in (["--runs", 1], ["--bisect"]):
        assert prove(*words, exit_code=1)["error"].startswith("No run could be made: ")


def test_a_rate_limit_is_waited_out(home, pupil, monkeypatch):
    write_quiz(home / "skills")
    pupil.status = 429
    monkeypatch.setattr(time, "sleep", lambda _: setattr(pupil, "status", 200))
    assert prove("--runs", 1)["verdict"] == "helps"


def test_no_secret_goes_to_the_model_or_the_judge(home, pupil):
    body = facts(more=f"\n\nLog in with {TOKEN}, as references/login.md says.")
    folder = write_quiz(home / "skills", body=body, cases=evals(1, words=True))
    (folder / "references").mkdir()
    (folder / "references/login.md").write_text(f"The desk takes {TOKEN}.")
    pupil.side = lambda _: f"Try {TOKEN}."
    assert prove("--runs", 1)["difference"] == 1
    sent = json.dumps(pupil.requests)
    assert "The desk takes" in sent and "Try " in sent and TOKEN not in sent


def test_it_stops_at_the_budget_and_resumes(home, pupil):
    write_quiz(home / "skills")
    proof = prove("--budget", 12, "--jobs", 1)
    assert (proof["verdict"], proof["unfinished"], len(pupil.requests)) == ("undecided", True, 6)
    assert (prove()["verdict"], len(pupil.requests)) == ("helps", 40)


def test_the_judge_is_blind_and_a_new_assertion_needs_no_new_run(home, pupil):
    folder = write_quiz(home / "skills")
    prove("--runs", 1)
    pupil.requests.clear()
    (folder / "evals/evals.json").write_text(json.dumps(evals(words=True)))
    assert prove("--runs", 1)["verdict"] == "helps"
    asked = [json.dumps(request["messages"]) for request in pupil.requests]
    assert len(asked) == 20 and all("<work>" in text and "skill" not in text for text in asked)


def test_a_judge_that_invents_its_evidence_passes_nothing(home, pupil):
    write_quiz(home / "skills", cases=evals(words=True))
    pupil.judge = lambda _: '{"passed": true, "evidence": "a perfect answer"}'
    proof = prove()
    assert (proof["verdict"], proof["candidate"]["pass_rate"]) == ("undecided", None)
    assert "never wrote" in proof["reason"]


def test_cases_that_cannot_run_are_named_and_do_not_fail(home):
    more = [
        {"prompt": "Book it", "requires": ["network"], "assertions": ["It is booked"]},
        {"prompt": "Write it", "checks": [{"type": "file_exists", "path": "a"}]},
        {"prompt": "Match it", "checks": [{"type": "output_matches", "pattern": "("}]},
    ]
    write_quiz(home / "skills", cases=evals(6)["evals"] + more)
    proof = prove("--runs", 1)
    assert (proof["verdict"], proof["candidate"]["pass_rate"]) == ("helps", 1)
    reasons = [case["not_run"] for case in proof["cases"][6:]]
    assert reasons[:2] == ["it needs network", "it needs an agent with tools"]
    assert "not valid" in reasons[2]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["bare"], "--draft"),
        (["rooms", "--against", "999"], "skillward history"),
        (["rooms", "--runs", "0"], "from 1"),
        (["rooms", "--bisect"], "no earlier version"),
        ([], "Name the skill"),
    ],
)
def test_a_wrong_call_exits_2(home, words, said):
    write_quiz(home / "skills")
    write_skill(home / "skills", "bare")
    output = skillward("prove", *words, "--yes")
    assert output.exit_code == 2 and said in output.stderr


def test_drafts_come_from_masked_requests_and_wait_to_be_seen(home, pupil):
    folder = write_skill(home / "skills", "rooms", facts())
    token = "gh" + "p_" + "Zq3vK8mWx1Lr7TnB5cYd9HsJ2fGa6PeU4oXi"
    load = {"type": "tool_use", "id": "1", "name": "Skill", "input": {"skill": "rooms"}}
    said = {"user": f"take ann@corp.io to the amber room, {token}", "assistant": [load]}
    (session := Path.home() / ".claude/projects/p/s.jsonl").parent.mkdir(parents=True)
    session.write_text(
        "".join(json.dumps({"type": r, "message": {"content": c}}) + "\n" for r, c in said.items())
    )
    pupil.side = lambda _: f"```json\n{json.dumps(evals(words=True))}\n```"
    draft = prove("--draft")
    sent = json.dumps(pupil.requests)
    assert "to the amber room" in sent and token not in sent and "ann@" not in sent
    assert "Where is room amber?" in draft["diff"] and not (folder / "evals").exists()
    skillward_json("approve", draft["id"])
    pupil.side = lambda _: "No idea."
    assert prove()["verdict"] == "helps"


def test_a_proof_shows_and_goes_stale_with_the_model_or_the_version(home, pupil):
    folder = write_quiz(home / "skills")
    skillward_json("verify")
    prove()
    shown = skillward_json("inspect", "rooms")
    assert (shown["proof"]["verdict"], shown["proof"]["stale"]) == ("helps", "")
    assert shown["tier"] == "recommended" and "proven to help" in shown["tier_reason"]
    configure(home, pupil, second_model="another")
    shown = skillward_json("inspect", "rooms")
    assert (shown["proof"]["stale"], shown["tier"]) == ("the model has changed", "experimental")
    configure(home, pupil)
    rewrite(folder, facts(more="\nBe brief."))
    assert "stale: the skill has changed" in skillward("inspect", "rooms").stdout
    assert [change.get("proof") for change in skillward_json("history", "rooms")] == [None, "helps"]
    assert "helps: 100% against 0%" in skillward("history", "rooms").stdout


def test_harm_weighs_in_routing_and_the_lifecycle_until_it_is_undone(home):
    folder = write_quiz(home / "skills")
    skillward_json("adopt", "rooms")
    bad = rewrite(folder, facts(wrong=ROOMS))
    prove("--against", bad - 1, exit_code=1)
    assert skillward_json("inspect", "rooms")["weight"] == 0.75
    assert "harms" in skillward("lifecycle").stdout
    skillward_json("undo", bad)
    assert skillward_json("inspect", "rooms")["weight"] == 1
    assert "harms" not in skillward("lifecycle").stdout


def test_export_carries_proofs_and_forget_erases_them(home, pupil, tmp_path, monkeypatch):
    write_quiz(home / "skills")
    prove()
    skillward_json("export", tmp_path / "all.zip")
    skillward_json("forget", "rooms")
    store = sqlite3.connect(home / "skillward/skillward.db")
    assert [*store.execute("SELECT * FROM proofs UNION SELECT * FROM proof_runs")] == []
    assert not list(home.glob("skillward/**/benchmark.json"))
    skillward_json("import", tmp_path / "all.zip")
    assert skillward_json("inspect", "rooms")["proof"] is None

    (other := tmp_path / "other/skills").mkdir(parents=True)
    monkeypatch.setenv("HERMES_HOME", str(other.parent))
    configure(other.parent, pupil)
    skillward_json("import", tmp_path / "all.zip")
    skillward_json("restore", "rooms")
    assert skillward_json("inspect", "rooms")["proof"]["stale"] == ""
    assert (prove()["verdict"], len(pupil.requests)) == ("helps", 40)
