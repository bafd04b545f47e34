from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill

FLAWED = "Write to maria.k83@gmail.com.\n\n1. One.\n2. Two.\n2. Three."


def test_a_waived_finding_stays_visible_and_can_be_taken_back(tmp_path):
    page = write_skill(tmp_path, body=FLAWED) / "SKILL.md"
    here, text = ("--skills", tmp_path), page.read_bytes()
    verdict = skillward_json("waive", "demo", "personal-data", "--reason", "It is mine.", *here)
    assert [f["rule"] for f in verdict["waived"]] == ["personal-data"]
    assert [f["rule"] for f in verdict["warnings"]] == ["patch-debris"]
    assert "1 waived finding" in skillward("verify", *here).stdout
    assert [w["reason"] for w in skillward_json("waive", *here)] == ["It is mine."]
    assert page.read_bytes() == text
    assert skillward_json("waive", "demo", "personal-data", "--remove", *here)["waived"] == []


def test_a_waiver_needs_a_reason_and_a_rule_that_exists(tmp_path):
    write_skill(tmp_path, body=FLAWED)
    for words in (["personal-data"], ["personal-dta", "--reason", "x"], ["secret", "--remove"]):
        assert skillward("waive", "demo", *words, "--skills", tmp_path).exit_code == 2


def test_one_rule_at_a_time_and_notes_on_request(tmp_path):
    write_skill(tmp_path, body=f"See also the `tidy-photos` skill. {FLAWED}")
    (verdict,) = skillward_json("verify", tmp_path, "--rule", "missing-skill")
    assert (verdict["status"], verdict["warnings"], len(verdict["notes"])) == ("verified", [], 1)
    assert "[missing-skill]" not in skillward("verify", tmp_path).stdout
    assert "note [missing-skill]" in skillward("verify", tmp_path, "--notes").stdout
