import pytest

from skillward.commands.personal import personal_command
from tests.support.agent import Agent
from tests.support.cli import skillward, skillward_json
from tests.support.hermes import manage
from tests.support.model import call
from tests.support.skills import skill_text, write_skill

FLAWED = "The dashboard always runs on port 8648."
GUIDE = "Follow [the guide](references/guide.md)."


def waiver(rule):
    return f"metadata:\n  skillward:\n    waive:\n      - {{rule: {rule}, reason: It is fine.}}\n"


def create(name, body=FLAWED, **fields):
    return manage("create", name, content=skill_text(name, body, **fields))


def test_block_mode_refuses_until_the_value_can_be_looked_up(agent):
    agent = Agent(agent.home, gate_mode="block")
    refused = agent.do(create("demo"))
    assert refused.state == "refused"
    assert all(word in refused.message for word in ("scope", "evidence", "look"))
    hint = "Read the port from the start-up log. It was 8648 once; treat that only as a hint."
    assert agent.do(create("demo", hint)).state == "done"


def test_a_proposal_whose_base_changed_is_refused(agent):
    agent = Agent(agent.home, gate_mode="approval")
    write_skill(agent.skills)
    agent.do(manage("edit", "demo", content=skill_text(body=FLAWED)))
    agent.do(create("other"))
    write_skill(agent.skills, body="By hand.")
    assert [p["stale"] for p in skillward_json("pending")] == [True, False]
    decided = skillward_json("approve", "--all", exit_code=1)
    assert [entry["result"] for entry in decided] == ["refused", "approved"]
    assert "By hand." in (agent.skills / "demo/SKILL.md").read_text()
    skillward_json("reject", "demo")
    assert skillward_json("pending") == []


def test_a_mended_write_supersedes_its_proposal(agent):
    agent = Agent(agent.home, gate_mode="approval")
    agent.do(create("demo"))
    (proposal,) = skillward_json("pending")
    assert agent.do(create("demo", "Do it well.")).state == "done"
    assert skillward_json("pending") == []
    assert "superseded" in skillward("approve", proposal["id"]).stderr


def test_a_held_create_that_lacks_its_files_cannot_be_approved(agent):
    agent = Agent(agent.home, gate_mode="approval")
    assert agent.do(create("demo", f"{FLAWED} {GUIDE}")).state == "held"
    assert "still lacks references/guide.md" in skillward("pending").stdout
    (decided,) = skillward_json("approve", "demo", exit_code=1)
    assert "references/guide.md" in decided["error"]
    assert not (agent.skills / "demo").exists()
    guide = manage("write_file", "demo", file_path="references/guide.md", file_content="Go.")
    assert agent.do(guide).state == "held"
    skillward_json("approve", "demo")
    assert skillward_json("verify")[0]["status"] == "degraded"


def test_hermess_own_queue_is_shown_and_holds_file_tools_too(agent):
    file = write_skill(agent.skills) / "SKILL.md"
    (agent.home / "config.yaml").write_text("skills: {write_approval: true}")
    agent.do(manage("patch", "demo", old_string="Do the", new_string="Try the"))
    (staged,) = skillward_json("pending", "--hermes")
    assert (staged["name"], staged["action"]) == ("demo", "patch")
    assert "1 write awaiting" in skillward().stdout
    assert "/skills pending" in skillward("pending").stdout
    text = skill_text(body="Anew.")
    assert agent.do(call("write_file", path=str(file), content=text)).state == "held"
    assert file.read_text() == skill_text()
    skillward_json("approve", "demo")
    assert file.read_text() == text


def test_the_queue_is_bounded(agent):
    agent = Agent(agent.home, gate_mode="approval", max_pending=1)
    assert agent.do(create("first")).state == "held"
    assert "queue is full" in agent.do(create("second")).message
    assert agent.do(create("first", FLAWED + " Really.")).state == "held"


def test_a_merge_waits_with_its_umbrella(agent):
    agent = Agent(agent.home, gate_mode="approval")
    write_skill(agent.skills, "source")
    outcomes = agent.batch(create("umbrella"), manage("delete", "source"))
    assert [outcome.state for outcome in outcomes] == ["held", "refused"]


def test_an_agents_waiver_counts_once_a_person_approves_it(agent):
    outcome = agent.do(create("demo", extra=waiver("magic-constant")))
    assert (outcome.state, outcome.status) == ("done", "degraded")
    assert skillward_json("verify")[0]["status"] == "degraded"
    skillward_json("approve", "demo")
    assert skillward_json("verify")[0]["status"] == "verified"


def test_a_rejected_waiver_never_counts(agent):
    agent.do(create("demo", extra=waiver("magic-constant")))
    skillward_json("reject", "demo")
    agent.do(manage("patch", "demo", old_string="It is fine.", new_string="Trust me."))
    assert skillward_json("verify")[0]["status"] == "degraded"


def test_a_write_that_only_its_own_waiver_would_pass_waits(agent):
    write_skill(agent.skills)
    text = skill_text(body=GUIDE, extra=waiver("missing-file"))
    assert agent.do(manage("edit", "demo", content=text)).state == "held"
    skillward_json("approve", "demo")
    assert skillward_json("verify")[0]["status"] == "verified"


@pytest.mark.parametrize(
    ("command", "verb"),
    [
        ("git commit -m 'Explain skillward merge'", None),
        ("cd docs && grep -r 'skillward approve' .", None),
        ("git status; skillward approve 3", "approve"),
        ("git log $(skillward forget demo)", "forget"),
        ("skillward --skills DIR approve 1", "approve"),
        ("skillward --json --skills 'my skills' waive a b", "waive"),
        ("sh -c \"hermes skillward --skills=x 2>&1 im''port f\"", "import"),
        ('run(["skillward",\n "--skills", "a b", "adopt"])', "adopt"),
        ("skillward evolver --json apply --target f --approve", "evolver apply --approve"),
        ("hermes curator-evolver apply --approve", "evolver apply --approve"),
        ("skillward rollback --manifest m --force", "rollback --force"),
        ("skillward evolver rollback --force --manifest m", "evolver rollback --force"),
        ("skillward rollback --manifest m; rm --force m", None),
        ("skillward evolver", None),
        ("skillward undo 3 --force", None),
        ("skillward --skills approve verify", None),
        ("skillward why merge", None),
        ("from skillward import Library\nimport skillward\nimport os", None),
        pytest.param("skillward" + " -x," * 100_000, None, id="many options"),
        pytest.param("skillward '" * 50_000, None, id="many names"),
    ],
)
def test_a_persons_command_may_be_named_but_not_given(command, verb):
    assert personal_command(command) == verb
