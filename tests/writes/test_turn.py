"""Every caller's edits pass the same check and the same recording."""

import pytest

from skillward.errors import RefusedError
from skillward.history.change import Author, Edit
from skillward.history.target import Target
from skillward.skills.skill import Skill
from skillward.writes.turn import Turn
from tests.support.agent import Agent
from tests.support.cli import skillward_json
from tests.support.hermes import manage
from tests.support.skills import skill_text, write_skill

FLAWED = "The dashboard always runs on port 8648."
CURATOR = Author("curator")


def edit(folder, text, action="edit"):
    return Edit(Target("skill", folder), action, Skill.of(folder, text).files)


@pytest.mark.parametrize(
    ("mode", "text", "state"),
    [
        ("warn", skill_text(body=FLAWED), "done"),
        ("approval", skill_text(body=FLAWED), "held"),
        ("block", skill_text(body=FLAWED), "refused"),
        ("warn", "plan", "refused"),
    ],
)
def test_a_tool_call_and_our_own_edit_fare_alike(agent, mode, text, state):
    agent = Agent(agent.home, gate_mode=mode)
    folder = write_skill(agent.skills)
    assert agent.do(manage("edit", "demo", content=text)).state == state
    write_skill(agent.skills)
    assert agent.library.turn(CURATOR).submit([edit(folder, text)]).state == state
    assert ((folder / "SKILL.md").read_text() == text) == (state == "done")
    assert len(skillward_json("pending")) == (state == "held")


def test_an_edit_is_not_applied_over_what_came_after_its_check(agent):
    folder, turn = write_skill(agent.skills), Turn(agent.library, CURATOR)
    decision = turn.check([edit(folder, skill_text(body="By the curator."))])
    write_skill(agent.skills, body="By hand.")
    with pytest.raises(RefusedError, match="changed while"):
        turn.apply(decision)
    assert "By hand." in (folder / "SKILL.md").read_text()


def test_a_merge_does_not_answer_for_the_flaws_of_its_source(agent):
    body = "Follow [the guide](references/guide.md)."
    folder, source = write_skill(agent.skills), write_skill(agent.skills, "source", body)
    merged, turn = edit(folder, skill_text(body=body)), Turn(agent.library, Author("user"))
    assert turn.check([merged]).state == "refused"
    assert turn.check([merged, Edit(Target("skill", source), "merge", None)]).accepted


@pytest.mark.parametrize("actor", ["curator", "review"])
def test_automation_removes_only_what_an_agent_made(agent, actor):
    mine, theirs = (write_skill(agent.skills, name) for name in ("mine", "theirs"))
    agent.library.update_usage({theirs: {"created_by": "agent"}})
    for folder in (mine, theirs):
        agent.library.turn(Author(actor)).submit([Edit(Target("skill", folder), "delete", None)])
    assert (mine.exists(), theirs.exists()) == (True, False)
