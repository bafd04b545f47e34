"""`prove_edits`: what becomes of an unattended edit of a skill that has cases."""

import json
import subprocess
import time

import pytest

from skillward.history.change import Author, Edit
from skillward.history.target import Target
from skillward.library import Library
from skillward.skills.skill import Skill
from skillward.writes.proving import prove_now
from skillward.writes.shell import Watch
from skillward.writes.turn import Turn
from tests.curation.world import FIX, LESSON, NEW
from tests.proof.quiz import ROOMS, configure, evals, facts, write_quiz
from tests.support.cli import skillward_json
from tests.support.hermes import Hermes, manage
from tests.support.model import call
from tests.support.skills import skill_text, write_skill


def edit_of(folder, body=None, files=None):
    texts = files or {"SKILL.md": skill_text(folder.name, body)}
    skill = Skill.load(folder).with_files({path: text.encode() for path, text in texts.items()})
    return Edit(Target("skill", folder), "edit", skill.files)


def edit_by_review(folder, body=None, files=None, actor="review"):
    return Turn(Library.open(), Author(actor)).submit([edit_of(folder, body, files)])


@pytest.fixture
def folder(home, pupil):
    configure(home, pupil, prove_edits=True)
    return write_quiz(home / "skills")


def text(folder):
    return (folder / "SKILL.md").read_text()


def test_harmless_edits_wait_together_and_then_go_live(folder, pupil):
    assert edit_by_review(folder, f"Be brief.\n\n{facts()}").awaits_proof
    assert edit_by_review(folder, facts(more="\n\nBe kind.")).state == "held"
    assert "Be " not in text(folder) and not pupil.requests
    assert "now live" in skillward_json("prove", "--waiting")[0]
    assert "Be brief." in text(folder) and "Be kind." in text(folder)
    change = skillward_json("history", "rooms")[0]
    assert (change["actor"], change["proof"]) == ("review", "no-difference")
    assert skillward_json("pending") == []


@pytest.mark.parametrize("wrong", [ROOMS, ROOMS[:1]])
def test_an_edit_that_does_worse_stays_for_a_person(folder, wrong):
    edit_by_review(folder, facts(wrong))
    assert "did worse" in skillward_json("prove", "--waiting")[0]
    assert skillward_json("prove", "--waiting") == [] and "floor-99" not in text(folder)
    assert skillward_json("inspect", "rooms")["proof"] is None
    skillward_json("approve", "rooms")
    assert "floor-99" in text(folder)


def test_an_edit_cannot_rewrite_its_own_cases(folder):
    files = {"SKILL.md": skill_text("rooms", "Guess."), "evals/evals.json": json.dumps(evals(0))}
    decision = edit_by_review(folder, files=files)
    assert (decision.state, decision.awaits_proof) == ("held", False)
    assert skillward_json("prove", "--waiting") == [] and "Guess" not in text(folder)


def test_an_edit_that_cannot_be_proven_yet_is_tried_again(folder, pupil):
    pupil.status = 500
    edit_by_review(folder, facts(more="\n\nBe kind."))
    assert "could not be proven" in skillward_json("prove", "--waiting")[0]
    assert skillward_json("prove", "--waiting") == [] and "Be kind." not in text(folder)
    pupil.status = 200
    assert "now live" in skillward_json("prove", "--waiting")[0]


def test_other_edits_do_not_wait(folder, home, pupil):
    assert edit_by_review(folder, facts(more="\nOne."), actor="chat").state == "done"
    assert edit_by_review(folder, files={"references/more.md": "More."}).state == "done"
    assert edit_by_review(write_skill(home / "skills", "bare"), "1. Do more.").state == "done"
    configure(home, pupil)
    assert edit_by_review(folder, facts(more="\nTwo.")).state == "done"


@pytest.mark.parametrize(("wrong", "state"), [((), "done"), (ROOMS, "held")])
def test_a_scheduled_run_proves_its_own_edit_at_once(folder, wrong, state):
    turn = Turn(library := Library.open(), Author("curator"))
    decision = turn.check([edit_of(folder, facts(wrong, "\n\nBe kind."))])
    prove_now(library, decision)
    assert turn.apply(decision).state == state
    assert ("Be kind." in text(folder)) == (state == "done")


@pytest.mark.parametrize(
    ("said", "waits"),
    [
        ("Read all of `references/` first.", True),
        ("Read references/*.md first.", True),
        ("If there is a more.md, read it.", True),
        ("Read references/other.md, and furthermore.md.", False),
    ],
)
def test_a_new_file_waits_if_the_skill_leads_to_it(home, pupil, said, waits):
    configure(home, pupil, prove_edits=True)
    folder = write_quiz(home / "skills", body=facts(more=f"\n\n{said}"))
    assert edit_by_review(folder, files={"references/more.md": "More."}).awaits_proof == waits
    assert (folder / "references/more.md").exists() != waits


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("sed -i s/floor-1/floor-9/ rooms/SKILL.md", "did worse"),
        ("cd rooms && sed -i s/floor-1/floor-9/ SKILL.md", "did worse"),
        ("sed -i s/floor-1/floor-9/ */SKILL.md", "did worse"),
        ("echo Be kind. >> rooms/SKILL.md", "now live"),
    ],
)
def test_an_edit_through_a_shell_is_put_back_until_it_is_proven(folder, command, outcome):
    skillward_json("adopt", "rooms")
    skillward_json("sync")
    before, turn = text(folder), Turn(Library.open(), Author("curator", conversation="c"))
    watch = Watch(turn, command, folder.parent)
    assert watch.before().accepted
    subprocess.run(command, shell=True, cwd=folder.parent, check=True)
    watch.after()
    assert text(folder) == before
    assert outcome in skillward_json("prove", "--waiting")[0]
    assert (text(folder) != before) == (outcome == "now live")


@pytest.mark.parametrize("harms", [False, True])
def test_the_curator_writes_a_lesson_only_if_it_does_no_harm(world, pupil, harms):
    configure(world.home, pupil, prove_edits=True)
    case = {"prompt": "Push it", "checks": [{"type": "output_contains", "text": "pushed"}]}
    page = world.skill(files={"evals/evals.json": json.dumps([case])})
    pupil.side = lambda seen: "Lost." if harms and NEW in seen else "Pushed."
    world.talk(*FIX, times=2)
    world.write()
    assert pupil.requests and (LESSON in page.read_text()) != harms
    assert len(skillward_json("pending")) == harms


def test_the_review_in_real_hermes_is_proven_after_its_turn(tmp_path, pupil):
    url = f"{pupil.origin}/v1"
    settings = {"prove_edits": True, "prove_agent": "model", "second_model_url": url}
    hermes = Hermes(tmp_path / "home", settings=settings)
    good, bad = (write_quiz(hermes.skills, name) for name in ("rooms", "halls"))
    hermes.skillward("adopt", "rooms", "halls")
    review = [
        [call("skill_view", name="rooms"), call("skill_view", name="halls")],
        [kind := manage("patch", "rooms", old_string="floor-20.", new_string="floor-20. Be kind.")],
        [manage("patch", "halls", old_string=facts(), new_string=facts(ROOMS))],
        "Done.",
    ]
    run = hermes.ask("Hello", [[call("skills_list")], "Hi."], review=review)
    assert "shown to do no harm" in run.result(kind).text
    deadline = time.monotonic() + 200
    while sum(entry["event"] == "proof" for entry in hermes.log()) < 2:
        assert time.monotonic() < deadline, hermes.log()
        time.sleep(0.2)
    assert "Be kind." in text(good) and "floor-99" not in text(bad)
    assert [proposal["name"] for proposal in hermes.skillward("pending")] == ["halls"]
