import os
import threading

import pytest

from skillward.library import Library
from skillward.routing import audit
from skillward.routing.router import Router
from skillward.routing.turn import Ids, RoutedTurn
from tests.routing.library import FILL_FORM, MIGRATE
from tests.support.cli import skillward, skillward_json


def finish_indexing():
    for thread in threading.enumerate():
        if thread.name == "skillward-catch-up":
            thread.join(120)


def large_library(home):
    for number in range(101):
        home.add(f"bed-{number}", description=f"Water the plants of bed {number}.")
    home.add("aviary", description="Look after birds.", body="Feed the cockatoo millet.")
    router = Router(Library.open(), index_in_background=True)
    assert router.route(FILL_FORM).primary == "pdf-forms"
    finish_indexing()
    return router


def test_a_large_library_is_routed_before_its_bodies_are_indexed(home):
    router = large_library(home)
    assert not router.ranker.behind
    best = router.route("feed the cockatoo millet").candidates[0]
    assert (best.name, best.score > 0) == ("aviary", True)


def test_an_index_that_cannot_be_finished_is_reported(home, monkeypatch):
    monkeypatch.setattr("sys.executable", "/no/such/python")
    router = large_library(home)
    assert "cannot be finished" in router.workspace.untold_problems()[0]
    assert router.route(FILL_FORM).primary == "pdf-forms"


@pytest.mark.parametrize("join", [" and ", ", then ", ". Also "])
def test_a_short_second_task_gets_its_skill(home, join):
    plan = home.route(f"fill in, split and merge these PDF forms{join}crop the three photos")
    assert (plan.primary, plan.supporting) == ("pdf-forms", ["resize-images"])


def test_the_steps_of_one_task_get_one_skill(home):
    assert home.route("split the PDF form and then merge the PDF pages").supporting == []


def test_the_guide_is_not_planned_when_it_is_ruled_out(home):
    assert home.route("is skillward installed?").primary == "skillward:skillward"
    assert home.route("say hello without skillward").primary is None


def test_a_cycle_is_reported_before_anyone_wonders(home):
    home.add("egg", "requirements: {skills: [hen]}")
    home.add("hen", "requirements: {skills: [egg]}")
    assert "egg is never planned: its requirements form a cycle" in skillward("doctor").stdout
    assert "hen > egg > hen" in skillward_json("inspect", "hen")["obstacle"]


def test_forgetting_a_skill_erases_its_turns_from_the_audit(home):
    skillward("sync")
    router = home.router()
    for prompt in (FILL_FORM, MIGRATE):
        RoutedTurn(router.workspace, Ids("c"), prompt, router.route(prompt)).finish()
    skillward("forget", "pdf-forms")
    assert [turn.primary.name for turn in audit.turns(router.workspace)] == ["db-migrate"]


def test_a_name_or_description_that_is_not_text_stops_no_routing(home):
    (folder := home.skills / os.fsdecode(b"caf\xe9")).mkdir()
    (folder / "SKILL.md").write_text("---\ndescription: Brew coffee.\n---\nGrind it.")
    home.add("tea", description='"Brew green \\ud800 tea. Not for \\udc80 coffee."')
    assert home.route(FILL_FORM).primary == "pdf-forms"
