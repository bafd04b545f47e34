import shutil

import pytest

from skillward.writes.shell import Watch
from tests.support.cli import skillward_json
from tests.support.hermes import manage
from tests.support.skills import skill_text, write_skill


def begun(agent, command):
    watch = Watch(agent.turn, command)
    assert watch.begin() is None
    return watch


@pytest.fixture
def folder(agent):
    folder = write_skill(agent.skills, "ops/demo")
    agent.writer.sync.run()
    return folder


def test_an_agents_own_shell_edit_is_not_stale_to_it(agent, folder):
    edit = manage("edit", "demo", content=skill_text(body="By the tool."))
    agent.do(edit)
    watch = begun(agent, f"sed -i s/tool/shell/ {folder}/SKILL.md")
    (folder / "SKILL.md").write_text(skill_text(body="By the shell."))
    watch.conclude()
    assert agent.do(edit).state == "done"
    (folder / "SKILL.md").write_text(skill_text(body="By a person."))
    assert agent.do(edit).state == "refused"


def test_a_broken_skill_is_put_back_though_another_look_saw_it_first(agent, folder):
    watch = begun(agent, f"echo plan > {folder}/SKILL.md; sleep 60")
    (folder / "SKILL.md").write_text("plan")
    skillward_json("sync")
    watch.conclude()
    assert (folder / "SKILL.md").read_text() == skill_text()
    assert [change["actor"] for change in skillward_json("history")[:2]] == ["chat", "chat"]


def test_a_removed_category_comes_back_at_once_with_its_latest_edits(agent, folder):
    other = write_skill(agent.skills, "ops/other", "Saved a moment ago.")
    watch = begun(agent, f"rm -r {folder.parent}")
    shutil.rmtree(folder.parent)
    watch.conclude()
    skillward_json("undo", "--batch")
    assert folder.exists()
    assert "a moment ago" in (other / "SKILL.md").read_text()


def test_a_write_that_cannot_be_read_is_judged_afterwards(agent, folder):
    watch = begun(agent, None)
    (folder / "SKILL.md").write_text(skill_text(body=""))
    assert "put back" in watch.conclude().notes[0]
    assert (folder / "SKILL.md").read_text() == skill_text()


def test_a_skill_that_was_moved_is_not_said_to_be_gone(agent, folder):
    watch = begun(agent, f"mv {folder} {agent.skills}")
    folder.rename(agent.skills / "demo")
    (note,) = watch.conclude().notes
    assert "is gone" not in note
