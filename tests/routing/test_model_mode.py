import json
import threading

import pytest

from tests.routing.library import FILL_FORM
from tests.support.cli import skillward_json
from tests.support.model import ScriptedModel


def routed(home, answer, prompt=FILL_FORM, **settings):
    with ScriptedModel(side=answer if callable(answer) else lambda _: answer) as model:
        home.configure(second_model_url=f"{model.origin}/v1", second_model="m", **settings)
        return skillward_json("route", prompt, "--mode", "model"), model.requests


def test_the_model_chooses_and_the_policy_has_the_last_word(home):
    home.add("db-migrate", "requirements: {skills: [release-notes]}")
    answer = '```json\n{"primary": "db-migrate", "supporting": ["invented", 7, "pdf-forms"]}\n```'
    plan, _ = routed(home, answer)
    assert plan["order"] == ["release-notes", "db-migrate", "pdf-forms"]
    assert (plan["primary"], plan["mode"], plan["fallback"]) == ("db-migrate", "model", None)


def test_the_model_may_abstain(home):
    plan, _ = routed(home, '{"primary": null}')
    assert (plan["primary"], plan["fallback"]) == (None, None)


@pytest.mark.parametrize("answer", ['{"primary": "invented"}', "pdf", '{"primary": []}', "{}", ""])
def test_a_bad_answer_falls_back_and_says_so(home, answer):
    plan, _ = routed(home, answer)
    assert (plan["primary"], plan["mode"]) == ("pdf-forms", "deterministic")
    assert plan["fallback"]["reason"] == "model_failed"


def test_a_bare_name_is_an_answer(home):
    assert routed(home, "db-migrate\n")[0]["primary"] == "db-migrate"


def test_a_model_that_hangs_is_not_asked_again_at_once(home):
    released, asked = threading.Event(), threading.Semaphore(0)

    def hang(_):
        asked.release()
        return str(released.wait(30))

    with ScriptedModel(side=hang) as model:
        url = f"{model.origin}/v1"
        home.configure(second_model_url=url, second_model="m", routing_model_timeout_seconds=0.5)
        router = home.router()
        plans = [router.route(FILL_FORM, mode="model") for _ in range(2)]
        assert asked.acquire(timeout=30)
        released.set()
    assert [(p.primary, p.fallback.reason) for p in plans] == [("pdf-forms", "model_failed")] * 2
    assert len(model.requests) == 1


def test_a_skill_that_is_ruled_out_is_not_shown_and_cannot_be_chosen(home):
    plan, (request,) = routed(home, '{"primary": "pdf-forms"}', "go without the pdf-forms skill")
    assert "pdf-forms" not in json.loads(request["messages"][-1]["content"])["skills"]
    assert plan["primary"] is None


def test_a_request_by_name_needs_no_model(home):
    plan, requests = routed(home, "", "use the db-migrate skill")
    assert (plan["primary"], requests) == ("db-migrate", [])


def test_in_a_small_library_the_model_sees_skills_that_share_no_word(home):
    for number in range(15):
        home.add(f"zone-{number}", description=f"Water the plants of bed {number}.")
    plan, _ = routed(home, '{"primary": "zone-9"}', "Sort out the usual.")
    assert (plan["primary"], plan["fallback"]) == ("zone-9", None)
