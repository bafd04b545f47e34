import json
import time

import pytest

from skillward.curation.lifecycle import run_lifecycle
from skillward.history.change import Author
from skillward.routing.penalties import penalties
from skillward.skills.files import list_files, tree_digest
from skillward.store.uses import record_use
from skillward.writes.turn import Turn
from tests.curation.library import owned_by_agent
from tests.curation.world import FIX, NEW, WRITE, World
from tests.support.agent import Agent
from tests.support.cli import skillward, skillward_json
from tests.support.skills import skill_text, write_skill

DAY = 86400
BROKEN = "Run `sh scripts/gone.sh`, as [the guide](references/gone.md) says."


def make(agent, name, body="1. Do the thing.", **usage):
    write_skill(agent.skills, name, body)
    owned_by_agent(agent.skills, name, **usage)


def ran(agent, name, *days_ago, outcome="failed", digest=None):
    digest = digest or tree_digest(list_files(agent.skills / name))
    for days in days_ago:
        row = {"at": time.time() - days * DAY, "digest": digest, "outcome": outcome}
        agent.library.store.insert("test_runs", target=f"skills/{name}", **row)


def run(agent, days_on=0):
    done = run_lifecycle(
        Turn(agent.library, Author("curator")), apply=True, now=time.time() + days_on * DAY
    )
    return {transition.name: transition.action for transition in done}


def test_a_new_skill_that_stays_unverified_is_stale_and_never_archived(agent):
    make(agent, "older", BROKEN)
    agent.library.sync()
    make(agent, "newer", BROKEN)
    make(agent, "never-looked-at")
    write_skill(agent.skills, "the-users", BROKEN)
    assert run(agent, days_on=6) == {}
    assert run(agent, days_on=8) == {"newer": "stale"}
    assert run(agent, days_on=400) == {}
    assert penalties(agent.library)["newer"] < penalties(agent.library)["older"]
    assert "state" not in json.loads((agent.skills / ".usage.json").read_text())["newer"]
    write_skill(agent.skills, "newer")
    assert run(agent, days_on=9) == {"newer": "active"}
    assert "newer" not in penalties(agent.library)


def test_inconsistent_and_idle_skills_are_stale(agent):
    for name, score in (("flaky", 0.4), ("steady", 0.5)):
        make(agent, name)
        digest = tree_digest(list_files(agent.skills / name))
        agent.library.store.insert(
            "consistency", target=f"skills/{name}", digest=digest, score=score, at=1
        )
    make(agent, "idle", state="stale")
    assert run(agent) == {"flaky": "stale", "idle": "stale"}
    make(agent, "idle", state="active")
    assert run(agent) == {"idle": "active"}


def test_three_failures_archive_restorably_and_only_with_apply(agent):
    make(agent, "failing")
    ran(agent, "failing", 3, 2, 1)
    (planned,) = skillward_json("lifecycle")["transitions"]
    assert (planned["action"], (agent.skills / "failing").exists()) == ("archive", True)
    assert "restore" in skillward("lifecycle", "--apply").stdout
    assert not (agent.skills / "failing").exists()
    skillward_json("restore", "failing")
    assert run(agent) == {}
    assert json.loads((agent.skills / ".usage.json").read_text())["failing"]["state"] == "active"


def test_which_failures_count(agent):
    names = (
        "one-day",
        "lacking",
        "passed-since",
        "used-since",
        "edited-since",
        "pinned",
        "versions",
    )
    for name in names:
        make(agent, name, pinned=name == "pinned")
    write_skill(agent.skills, "the-users")
    ran(agent, "one-day", 1, 1, 1, 1)
    ran(agent, "lacking", 3, 2, 1, outcome="lacking")
    for name in ("passed-since", "used-since", "edited-since", "pinned", "the-users"):
        ran(agent, name, 3, 2, 1)
    ran(agent, "passed-since", 0.5, outcome="passed")
    ran(agent, "passed-since", 0)
    record_use(agent.library.store, "skills/used-since", "", "c", "worked")
    write_skill(agent.skills, "edited-since", "1. Do it right.")
    for digest in ("first", "second", None):
        ran(agent, "versions", 0, digest=digest)
    assert run(agent) == {"versions": "archive"}


JOBS = "cron/jobs.json"
PATH = "sh ~/.hermes/skills/failing/scripts/go.sh"


@pytest.mark.parametrize(
    "files",
    [
        {JOBS: '{"jobs": [{"id": "j", "skills": ["failing"]}]}'},
        {JOBS: '{"jobs": [{"id": "j", "prompt": "Use the failing skill."}]}'},
        {JOBS: '{"jobs": [{"id": "j", "script": "a.sh"}]}', "scripts/a.sh": PATH},
        {JOBS: "{damaged"},
        {"skill-bundles/all.yaml": "skills: [failing]"},
        {"skills/caller/SKILL.md": skill_text("caller", "First load the `failing` skill.")},
        {"skills/caller/SKILL.md": skill_text("caller"), "skills/caller/scripts/a.sh": PATH},
    ],
)
def test_a_skill_that_may_be_needed_is_only_marked(agent, files):
    make(agent, "failing")
    ran(agent, "failing", 3, 2, 1)
    for path, text in files.items():
        (agent.home / path).parent.mkdir(exist_ok=True)
        (agent.home / path).write_text(text)
    done = skillward_json("lifecycle", "--apply")["transitions"]
    assert [transition["action"] for transition in done] == ["spare", "stale"]
    assert (agent.skills / "failing").exists()


def test_a_skill_with_a_known_fix_is_spared(agent, tmp_path):
    world = World(tmp_path / "hermes")
    agent = Agent(world.home)
    world.skill("deploy")
    world.talk(*FIX, days_ago=5)
    ran(agent, "deploy", 3, 2, 1)
    spared, _ = skillward_json("lifecycle", "--apply")["transitions"]
    assert (spared["action"], NEW in spared["reason"]) == ("spare", True)


@pytest.mark.parametrize("flag", ["--block-auto-apply-skill=fail*", "--allow-auto-apply-skill=x"])
def test_a_scheduled_run_archives_no_skill_that_it_is_told_to_leave(agent, flag):
    make(agent, "failing")
    ran(agent, "failing", 3, 2, 1)
    skillward_json("auto-run", "--scheduled")
    done = skillward_json("auto-run", "--scheduled", *WRITE, flag)["lifecycle"]
    assert [transition["action"] for transition in done] == ["spare", "stale"]
    skillward_json("auto-run", "--scheduled", *WRITE)
    assert not (agent.skills / "failing").exists()


def test_one_run_archives_only_a_few_and_is_one_batch(agent):
    for number in range(5):
        make(agent, f"failing-{number}")
        ran(agent, f"failing-{number}", 3, 2, 1)
    skillward_json("lifecycle", "--apply")
    assert len(list(agent.skills.glob("failing-*"))) == 2
    skillward_json("undo", "--batch")
    assert len(list(agent.skills.glob("failing-*"))) == 5
