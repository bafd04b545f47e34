import json
import shutil
import subprocess

import pytest

from skillward.history.change import Author
from skillward.hosts.hermes import internals
from skillward.writes.shell import Watch
from tests.support.agent import Agent, on_disk
from tests.support.cli import skillward_json
from tests.support.hermes import manage
from tests.support.skills import skill_text, write_skill


def begun(agent, command):
    watch = Watch(agent.turn, command)
    assert watch.before().accepted
    return watch


def shell(agent, command, actor="chat"):
    """What the agent is told, of a command that really runs unless it is refused."""
    turn = agent.library.turn(Author(actor, conversation="c"))
    watch = Watch(turn, command, agent.skills, internals.needs_approval)
    decision = watch.run(lambda: subprocess.run(command, shell=True, cwd=agent.skills, check=True))
    return decision.message or " ".join(decision.notes)


@pytest.fixture
def folder(agent):
    folder = write_skill(agent.skills, "ops/demo")
    agent.library.sync()
    return folder


def test_an_agents_own_shell_edit_is_not_stale_to_it(agent, folder):
    edit = manage("edit", "demo", content=skill_text(body="By the tool."))
    agent.do(edit)
    watch = begun(agent, f"sed -i s/tool/shell/ {folder}/SKILL.md")
    (folder / "SKILL.md").write_text(skill_text(body="By the shell."))
    watch.after()
    assert agent.do(edit).state == "done"
    (folder / "SKILL.md").write_text(skill_text(body="By a person."))
    assert agent.do(edit).state == "refused"


def test_a_broken_skill_is_put_back_though_another_look_saw_it_first(agent, folder):
    watch = begun(agent, f"echo plan > {folder}/SKILL.md; sleep 60")
    (folder / "SKILL.md").write_text("plan")
    skillward_json("sync")
    watch.after()
    assert (folder / "SKILL.md").read_text() == skill_text()
    assert [change["actor"] for change in skillward_json("history")[:2]] == ["chat", "chat"]


@pytest.mark.parametrize("size", [100, 2**36])
def test_a_put_back_leaves_the_data_that_a_script_wrote(agent, folder, size):
    (folder / "data.db").write_text("Rows.")
    (folder / "run.sh").write_text(f"truncate -s {size} ops/demo/data.db")
    assert "put back" in shell(agent, "sh ops/demo/run.sh; echo plan > ops/demo/SKILL.md")
    assert (folder / "SKILL.md").read_text() == skill_text()
    assert (folder / "data.db").stat().st_size == size


def test_a_removed_category_comes_back_at_once_with_its_latest_edits(agent, folder):
    other = write_skill(agent.skills, "ops/other", "Saved a moment ago.")
    watch = begun(agent, f"rm -r {folder.parent}")
    shutil.rmtree(folder.parent)
    watch.after()
    skillward_json("undo", "--batch")
    assert folder.exists()
    assert "a moment ago" in (other / "SKILL.md").read_text()


def test_a_write_that_cannot_be_read_is_judged_afterwards(agent, folder):
    watch = begun(agent, None)
    (folder / "SKILL.md").write_text(skill_text(body=""))
    assert "put back" in watch.after().notes[0]
    assert (folder / "SKILL.md").read_text() == skill_text()


def test_a_skill_that_was_moved_is_not_said_to_be_gone(agent, folder):
    watch = begun(agent, f"mv {folder} {agent.skills}")
    folder.rename(agent.skills / "demo")
    (note,) = watch.after().notes
    assert "is gone" not in note


@pytest.mark.parametrize(
    "command",
    [
        "echo '2. Ask about pets.' >> ops/demo/SKILL.md",
        "perl -pi -e 's/Do the/Try the/' */*/SKILL.md",
        "cd ops/demo && echo Notes. > notes.md",
        "rm -r ops/demo",
        "mv ops/demo demo",
    ],
)
def test_write_approval_holds_a_commands_edit(agent, folder, command, tmp_path):
    (agent.home / "config.yaml").write_text("skills: {write_approval: true}")
    before, wanted = on_disk(folder), shutil.copytree(agent.skills, tmp_path / "wanted")
    subprocess.run(command, shell=True, cwd=wanted, check=True)
    assert "waits for the user's approval" in shell(agent, command)
    assert on_disk(folder) == before and not (agent.skills / "demo").exists()
    skillward_json("approve", "--all")
    for path in ("ops/demo", "demo"):
        assert on_disk(agent.skills / path) == on_disk(wanted / path)


def test_write_approval_holds_memory_but_not_what_a_script_leaves(agent, folder):
    (agent.home / "config.yaml").write_text(
        "skills: {write_approval: true}\nmemory: {write_approval: true}"
    )
    (folder / "run.sh").write_text('date > "$(dirname "$0")/last-run"')
    (notes := agent.home / "memories/MEMORY.md").parent.mkdir(exist_ok=True)
    notes.write_text("Old.")
    shell(agent, "sh ops/demo/run.sh")
    assert (folder / "last-run").exists() and skillward_json("pending") == []
    assert "put back" in shell(agent, f"echo New. >> {notes}")
    assert notes.read_text() == "Old."


def test_approval_mode_holds_only_a_commands_doubtful_edit(agent, folder):
    agent = Agent(agent.home, gate_mode="approval")
    shell(agent, "echo '2. Check it.' >> ops/demo/SKILL.md")
    shell(agent, "echo 'The dashboard always runs on port 8648.' >> ops/demo/SKILL.md")
    assert (folder / "SKILL.md").read_text().endswith("2. Check it.\n")
    assert "8648" in skillward_json("pending")[0]["diff"]


@pytest.mark.parametrize("stays_for", ["nothing proves", "cron job 'nightly'"])
@pytest.mark.parametrize(
    "command",
    [
        "mv ops/demo .archive/",
        "mv ops/demo/run.sh .archive/",
        "cd ops && for name in demo; do mv $name ../.archive/; done",
    ],
)
def test_the_curators_shell_removes_nothing_that_must_stay(agent, folder, command, stays_for):
    (folder / "run.sh").write_text("true")
    (agent.skills / ".archive").mkdir()
    if "cron" in stays_for:
        agent.library.update_usage({folder: {"created_by": "agent"}})
        (agent.home / "cron").mkdir(exist_ok=True)
        job = {"id": "1", "name": "nightly", "script": str(folder / "run.sh")}
        (agent.home / "cron/jobs.json").write_text(json.dumps({"jobs": [job]}))
    before = on_disk(folder)
    assert stays_for in shell(agent, command, "curator")
    assert on_disk(folder) == before
