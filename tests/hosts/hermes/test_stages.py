"""Tests, review, drift and tiers, in real Hermes."""

import json
import os
import time

from tests.support.hermes import Hermes, manage
from tests.support.model import MODEL, call
from tests.support.skills import skill_text, write_skill
from tests.verify.support import (
    Site,
    completion,
    declaring,
    install,
    listing,
    needs_sandbox,
    remark,
    serving,
)


def create(name, body="1. Do the thing.", **fields):
    return manage("create", name, content=skill_text(name, body, **fields))


@needs_sandbox
def test_a_failing_test_keeps_a_skill_out(tmp_path):
    settings = {"run_tests": True, "review_writes": True, "gate_mode": "block"}
    hermes = Hermes(tmp_path, settings=settings)
    adds = {"test_command": "expr 2 + 2", "expected_output_contains": "4"}
    wrong = create("wrong", extra=declaring(adds | {"expected_output_contains": "5"}))
    right, listed = create("right", extra=declaring(adds)), call("skills_list")
    script = [[wrong], [right], [listed], "Saved."]
    run = hermes.ask("Save these.", script, side=lambda _: '{"findings": []}')
    assert "did not print `5`. It printed: `4`" in run.result(wrong).data["error"]
    assert not (hermes.skills / "wrong").exists()
    assert "1 test run" in run.result(right).text
    # No auxiliary model is set, so Hermes takes the main one.
    assert f"reviewed by {MODEL}, not independent" in run.result(right).text
    (skill,) = run.result(listed).data["skills"]
    assert (skill["name"], skill["verification_status"]) == ("right", "verified")
    assert skill["tier"] == "experimental" and "needs 3 uses" in skill["tier_reason"]


def test_a_skill_degrades_when_its_program_loses_a_subcommand(tmp_path):
    hermes = Hermes(tmp_path / "home", settings={"probe_programs": ["zorp"]})
    env = {"PATH": f"{tmp_path}/bin{os.pathsep}{hermes.environment('')['PATH']}"}
    install(tmp_path / "bin", "zorp", listing("sync", "wipe"))
    write_skill(hermes.skills, "mirror", "```sh\nzorp sync --all\n```")
    write_skill(hermes.skills, "other")
    before = hermes.run("verify", "--json", program="skillward", env=env)
    assert [verdict["status"] for verdict in json.loads(before.stdout)] == ["verified"] * 2
    install(tmp_path / "bin", "zorp", listing("pull", "wipe", "list"))
    listed = call("skills_list")

    def once_it_has_looked():
        for _ in range(600):
            if any(event["event"] == "reverified" for event in hermes.log()):
                break
            time.sleep(0.1)
        return [listed]

    run = hermes.ask("Hello.", [once_it_has_looked, "Hi."], chat=True, env=env)
    statuses = {s["name"]: s["verification_status"] for s in run.result(listed).data["skills"]}
    assert statuses == {"mirror": "degraded", "other": "verified"}
    assert "'mirror' went from verified to degraded" in run.stdout
    assert "the subcommands of `zorp` changed" in run.stdout
    assert "'other'" not in run.stdout


def test_a_review_that_fell_back_to_the_main_model_is_not_independent(tmp_path):
    step = "1. Delete the old folder, then copy it."
    paid, unpaid = create("paid", step), call("verify_skill", skill_name="paid")
    out_of_credit = 402, {"error": {"message": "Insufficient credits", "code": 402}}
    replies = iter([completion([remark(step)])])
    with serving(Site(lambda r: next(replies, out_of_credit) if r.body else (404, {}))) as second:
        config = {
            "providers": {"second": {"base_url": f"{second.url}/v1", "api_key": "unused"}},
            "auxiliary": {"skillward": {"provider": "second", "model": "second-model"}},
        }
        hermes = Hermes(tmp_path, settings={"review_writes": True}, config=config)
        script = [[paid], [unpaid], "Saved."]
        run = hermes.ask("Trust me on this.", script, side=lambda _: '{"findings": []}')
    assert "reviewed by second-model, independent" in run.result(paid).text
    assert "It deletes before it copies." in run.result(paid).text
    assert not any("Trust me" in str(request.body) for request in second.seen)
    (stage,) = run.result(unpaid).data["stages"]
    assert (stage["model"], stage["independent"]) == (MODEL, False)
