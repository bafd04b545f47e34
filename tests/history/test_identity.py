"""History follows a skill through renames and moves, and its owner through new agents and homes."""

import os
import shutil
from pathlib import Path

import pytest

from skillward.library import Library
from skillward.store.history import Forgotten
from tests.history.support import TOKEN, read, save, steps
from tests.support.agent import on_disk
from tests.support.cli import skillward, skillward_json
from tests.support.skills import skill_text, write_skill


def removed(root):
    folder = write_skill(root)
    skillward_json("sync")
    shutil.rmtree(folder)
    skillward_json("sync")
    return folder


def test_a_move_is_undone_whole(skills):
    old = write_skill(skills, "old", files={".git/HEAD": "ref"})
    whole = on_disk(old)
    skillward_json("sync")
    (skills / "ops").mkdir()
    new = old.rename(skills / "ops/new")
    skillward_json("undo")
    assert (on_disk(old), new.exists()) == (whole, False)


def test_an_edit_from_before_a_rename_is_undone_in_the_new_place(skills):
    save(skills / "old", steps("old"))
    bad = save(skills / "old", steps("old", _9="Bad."))
    (skills / "old").rename(skills / "new")
    save(skills / "new", steps("new", _9="Bad."))
    assert bad in [change["id"] for change in skillward_json("history", "new")]
    skillward_json("undo", bad)
    assert (read(skills / "new"), (skills / "old").exists()) == (steps("new"), False)
    skillward_json("undo", "--since", "1h")
    assert (read(skills / "old"), (skills / "new").exists()) == (steps("old"), False)


def test_a_new_skill_is_not_taken_for_one_that_went(skills):
    alpha = write_skill(skills, "alpha")
    skillward_json("sync")
    shutil.rmtree(alpha)
    write_skill(skills, "beta")
    assert [change["action"] for change in skillward_json("history", "beta")] == ["create"]


def test_an_adoption_survives_a_move(agent):
    folder = write_skill(agent.skills)
    skillward_json("sync")
    skillward_json("adopt", "demo")
    (agent.skills / ".usage.json").unlink()
    folder.rename(agent.skills / "moved")
    skillward_json("sync")
    assert skillward_json("list")[0]["origin"] == "agent"


@pytest.mark.parametrize("hermes", [".hermes", ".hermes/profiles/work", "elsewhere"])
def test_installing_hermes_hides_nothing(skills, monkeypatch, hermes):
    folder = removed(skills)
    (Path.home() / hermes / "skills").mkdir(parents=True)
    if hermes == "elsewhere":
        monkeypatch.setenv("HERMES_HOME", str(Path.home() / hermes))
    elif "profiles" in hermes:
        (Path.home() / ".hermes/active_profile").write_text("work")
    skillward_json("restore", "demo")
    assert read(folder) == skill_text()
    save(folder, steps())
    monkeypatch.delenv("HERMES_HOME", raising=False)
    (Path.home() / ".hermes/active_profile").unlink(missing_ok=True)
    if hermes != "elsewhere":
        actions = [change["action"] for change in skillward_json("history")]
        assert actions == ["edit", "restore", "delete", "baseline"]


def test_removing_hermes_takes_no_history_along(skills):
    folder = removed(Path.home() / ".hermes/skills")
    shutil.rmtree(Path.home() / ".hermes")
    skillward_json("restore", "demo")
    assert read(folder) == skill_text()


def test_a_moved_home_keeps_its_history(skills, monkeypatch, tmp_path):
    removed(skills)
    monkeypatch.setenv("HOME", str(shutil.move(Path.home(), tmp_path / "moved")))
    skillward_json("restore", "demo")
    assert (tmp_path / "moved/.claude/skills/demo/SKILL.md").exists()
    assert not skills.exists()


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project/.claude/skills").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.mark.parametrize("across_disks", [False, True])
def test_a_renamed_project_keeps_its_history(project, monkeypatch, across_disks):
    removed(project / ".claude/skills")
    new = project.with_name("renamed")
    monkeypatch.chdir(shutil.copytree(project, new) if across_disks else project.rename(new))
    shutil.rmtree(project, ignore_errors=True)
    skillward_json("restore", "demo")
    assert (read(new / ".claude/skills/demo"), project.exists()) == (skill_text(), False)


@pytest.mark.parametrize("words", [["restore", "demo"], ["undo"]])
def test_a_removed_root_comes_back(project, words):
    folder = write_skill(project / ".claude/skills")
    skillward_json("sync")
    shutil.rmtree(project / ".claude")
    skillward_json(*words)
    assert read(folder) == skill_text()


@pytest.mark.parametrize("moved", [".claude/skills", ".claude"])
def test_a_folder_that_becomes_a_link_keeps_its_history(skills, moved):
    memories = [skills.parent / "CLAUDE.md", skills.parent / "agent-memory/a/b.md"]
    memories[1].parent.mkdir(parents=True)
    for text in ("Good.", "Bad."):
        for memory in memories:
            memory.write_text(text)
        save(skills / "demo", steps(_2=text))
    (Path.home() / moved).symlink_to((Path.home() / moved).rename(Path.home() / "dotfiles"))
    assert skillward_json("sync") == []
    assert len(skillward_json("undo", "--since", "1h")) == 3
    assert read(skills / "demo") == steps(_2="Good.")
    assert [memory.read_text() for memory in memories] == ["Good."] * 2


def test_a_fix_in_another_folder_is_what_a_bare_undo_takes_back(skills, tmp_path):
    save(skills / "mine", steps("mine"))
    save(skills / "mine", steps("mine", _1="Good."))
    other = write_skill(tmp_path, description="Deploy: the site")
    broken = read(other)
    skillward("verify", tmp_path, "--fix")
    assert read(other) != broken
    skillward_json("undo")
    assert (read(other), "Good." in read(skills / "mine")) == (broken, True)


def test_a_file_that_churns_pushes_out_only_itself(skills):
    home = Library.open().profile.home
    home.mkdir(parents=True)
    (home / "config.yaml").write_text("history_limit: 3")
    folder = write_skill(skills, files={"run.sh": "good", "last-run.txt": ""})
    skillward_json("sync")
    save(folder, steps())
    (folder / "run.sh").write_text("bad")
    script = skillward_json("sync")[0]["id"]
    for number in range(6):
        (folder / "last-run.txt").write_text(str(number))
        skillward_json("sync")
    assert len(skillward_json("history")) == 6
    skillward_json("undo", script)
    assert (folder / "run.sh").read_text() == "good"
    skillward_json("restore", "demo", "--at", 1)
    assert read(folder) == skill_text()
    (home / "config.yaml").write_text("history_limit: 0")
    for number in range(4):
        save(folder, steps(_1=str(number)))
    assert [change["action"] for change in skillward_json("history")][-1] == "baseline"


def test_forget_asks_which(skills):
    work, home = (write_skill(skills, f"{place}/deploy", place) for place in ("work", "home"))
    skillward_json("sync")
    shutil.rmtree(work)
    asked = skillward("forget", "deploy")
    assert (asked.exit_code, str(work) in asked.stderr, str(home) in asked.stderr) == (
        2,
        True,
        True,
    )
    skillward_json("forget", "home/deploy")
    skillward_json("restore", "work/deploy")
    assert "work" in read(work)


def test_forget_spares_the_memory_of_the_same_name(agent):
    write_skill(agent.skills, "memory")
    (agent.home / "memories").mkdir()
    (agent.home / "memories/MEMORY.md").write_text("A fact.")
    assert skillward("forget", "memory").exit_code == 2
    assert skillward_json("forget", "skills/memory")["erased"] == 1
    assert [change["kind"] for change in skillward_json("history", "MEMORY.md")] == ["memory"]


@pytest.mark.parametrize("looks_between", [True, False])
def test_forget_follows_a_rename(skills, looks_between):
    save(skills / "old", steps("old", _2=f"Use {TOKEN}."))
    (skills / "old").rename(skills / "new")
    if looks_between:
        skillward_json("sync")
    (skills / "new/SKILL.md").write_text(steps("new"))
    assert skillward_json("forget", "new")["remaining"] == []
    library = Library.open()
    assert library.store.value("SELECT count(*) FROM blobs") == 0
    assert skillward("restore", "old").exit_code == 2
    assert Forgotten(library.store).until("old")


def test_forget_names_a_removed_skill_that_had_the_same_secret(skills):
    save(skills / "one", skill_text("one", f"Use {TOKEN}."))
    save(skills / "other", steps("other", _1=f"Send {TOKEN}."))
    shutil.rmtree(skills / "one")
    save(skills / "other", steps("other"))
    assert skillward_json("forget", "other")["remaining"] == [f"The history of {skills / 'one'}"]


def test_forget_tells_a_renamed_skill_from_the_one_that_took_its_place(skills):
    save(skills / "old", steps("old"))
    save((skills / "old").rename(skills / "new"), steps("new"))
    save(skills / "old", skill_text("old", "Quite another."))
    assert skillward_json("forget", skills / "old")["erased"] == 1
    assert len(skillward_json("history", "new")) == 3


@pytest.mark.parametrize("name", ["old", "new"])
def test_forget_finds_a_secret_that_went_during_a_rename(skills, name):
    save(skills / "old", skill_text("old", f"Use {TOKEN}."))
    save((skills / "old").rename(skills / "new"), skill_text(name, "Use $TOKEN."))
    remaining = skillward_json("forget", "new")["remaining"]
    if name == "old":
        assert (remaining, Library.open().store.value("SELECT count(*) FROM blobs")) == ([], 0)
    else:  # nothing says that it is the same skill
        assert remaining == [f"The history of {skills / 'old'}"]


def test_forget_names_a_live_skill_that_once_had_the_same_secret(skills):
    for changed in ({"_1": f"Send {TOKEN}."}, {}):
        for name in ("one", "other"):
            save(skills / name, steps(name, **changed))
    assert skillward_json("forget", "other")["remaining"] == [f"The history of {skills / 'one'}"]


def test_a_folder_beside_claude_codes_memory_gets_a_baseline(skills):
    skillward_json("sync")
    other = write_skill(skills.parent / "drafts").parent
    assert [change["action"] for change in skillward_json("sync", "--skills", other)] == [
        "baseline"
    ]


def test_a_skill_of_another_profile_is_pointed_to(skills):
    hermes = Path.home() / ".hermes"
    removed(hermes / "skills")
    (hermes / "profiles/work").mkdir(parents=True)
    (hermes / "active_profile").write_text("work")
    assert "`hermes profile use default`" in skillward("restore", "demo").stderr


def test_forget_reaches_the_other_profiles(skills):
    removed(skills)
    first = Library.open().store
    (Path.home() / ".hermes/profiles/work").mkdir(parents=True)
    (Path.home() / ".hermes/active_profile").write_text("work")
    assert skillward_json("forget", "demo")["erased"] == 2
    assert first.value("SELECT count(*) FROM blobs") == 0
    assert skillward_json("history") == []


def test_claude_codes_memory_has_history(skills):
    files = [skills.parent / f"projects/{name}/memory/MEMORY.md" for name in "ab"]
    for file in files:
        file.parent.mkdir(parents=True)
        file.write_text(file.parts[-3])
    skillward_json("sync")
    files[0].unlink()
    skillward_json("restore", "MEMORY.md")
    assert (files[0].read_text(), os.listdir(files[0].parent)) == ("a", ["MEMORY.md"])


@pytest.mark.parametrize(
    ("archived", "back"),
    [("demo", "demo"), ("demo-20260101120000", "demo"), ("ops/demo", "ops/demo"), ("old", "old")],
)
def test_a_skill_that_hermes_archived_before_the_baseline_comes_back(agent, archived, back):
    write_skill(agent.skills / ".archive", archived, text=skill_text())
    write_skill(agent.skills / ".archive", "demo3")
    skillward_json("restore", "demo")
    assert read(agent.skills / back) == skill_text()
