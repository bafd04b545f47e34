"""Skillward never overwrites or removes a byte that no version holds."""

import os
import shutil
import tracemalloc

import pytest

from skillward.errors import RefusedError
from skillward.history.change import Author, Edit
from skillward.history.target import Target
from skillward.library import Library
from tests.history.support import MB, read, save, steps, unreadable_even_to_root
from tests.support.agent import on_disk
from tests.support.cli import skillward, skillward_json
from tests.support.hermes import manage
from tests.support.hooks import Host
from tests.support.skills import skill_text, write_skill


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr("skillward.history.trees.MAX_KEPT_BYTES", MB)


def test_a_large_file_is_streamed_and_comes_back(skills):
    data = write_skill(skills, files={"data.db": "few"}) / "data.db"
    skillward_json("sync")
    with data.open("wb") as stream:
        stream.writelines(b"%d" % number * MB for number in range(10, 40))
    tracemalloc.start()
    (undone,) = skillward_json("undo")
    assert data.read_text() == "few"
    skillward_json("undo", undone["id"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25 * MB
    assert data.read_bytes() == b"".join(b"%d" % number * MB for number in range(10, 40))


def test_a_file_past_the_limit_is_told_of_and_never_overwritten(skills, small_limit):
    folder = write_skill(skills, files={"data.db": "few"})
    skillward_json("sync")
    os.truncate(folder / "data.db", 2 * MB)
    grown = skillward("sync")
    assert (grown.exit_code, "data.db" in grown.stderr) == (1, True)
    for words in (["undo"], ["undo", "--force"], ["restore", "demo", "--at", 1]):
        refused = skillward(*words)
        assert (refused.exit_code, "data.db" in refused.stderr) == (1, True)
    assert (folder / "data.db").stat().st_size == 2 * MB


def test_a_merge_keeps_a_file_that_cannot_be_kept(agent, small_limit):
    alpha = write_skill(agent.skills, "alpha", files={"assets/data.db": bytes(2 * MB)})
    write_skill(agent.skills, "beta", files={"assets/data.db": "small"})
    for into in ("beta", "alpha"):
        skillward("merge", "alpha", "beta", "--into", into)
        assert (alpha / "assets/data.db").stat().st_size == 2 * MB


def test_what_cannot_be_kept_costs_that_file_alone(skills, small_limit):
    folder = write_skill(skills, files={"big": bytes(2 * MB), "shut": "x", ".git/HEAD": "ref"})
    (folder / "shut").chmod(0o200)
    with unreadable_even_to_root():
        assert "shut is kept: it cannot be read" in skillward("sync").stderr
        write_skill(skills, body="The edit.")
        assert skillward("sync").stderr == ""
    shutil.rmtree(folder)
    restored = skillward("restore", "demo")
    assert (restored.exit_code, "The edit." in read(folder)) == (1, True)
    assert all(
        f"{name} was not brought back" in restored.stderr for name in ("big", "shut", ".git")
    )


def test_caches_are_not_missed(skills):
    folder = write_skill(skills, files={"scripts/__pycache__/a.pyc": "x"})
    skillward_json("sync")
    shutil.rmtree(folder)
    assert skillward_json("restore", "demo")["missing"] == []


@pytest.mark.parametrize("words", [["restore", "demo"], ["undo"]])
def test_newer_work_behind_a_link_stays(skills, tmp_path, words):
    real = write_skill(tmp_path) / "SKILL.md"
    (skills / "demo").mkdir()
    (skills / "demo/SKILL.md").symlink_to(real)
    skillward_json("sync")
    shutil.rmtree(skills / "demo")
    real.write_text(skill_text(body="Newer."))
    assert "has changed since" in skillward(*words).stderr
    assert (skills / "demo/SKILL.md").is_symlink() and "Newer." in real.read_text()


def test_a_link_whose_target_is_gone_comes_back_as_its_text(skills, tmp_path):
    real = write_skill(tmp_path / "dotfiles") / "SKILL.md"
    (skills / "demo").mkdir()
    (skills / "demo/SKILL.md").symlink_to(real)
    skillward_json("sync")
    shutil.rmtree(skills / "demo")
    shutil.rmtree(tmp_path / "dotfiles")
    skillward_json("restore", "demo")
    assert (read(skills / "demo"), real.exists()) == (skill_text(), False)


@pytest.mark.parametrize(
    "file",
    [
        "templates/.github/workflows/ci.yml",
        "venv/notes.md",
        "node_modules/left-pad/patched.js",
        "style.md",
        "references/shared.md",
    ],
)
def test_an_agents_overwrite_can_be_undone_wherever_the_file_is(skills, tmp_path, file):
    folder, shared = write_skill(skills), tmp_path / "shared"
    shared.mkdir()
    (shared / "style.md").touch()
    (folder / "references").symlink_to(shared)
    (folder / "style.md").symlink_to(shared / "style.md")
    (path := folder / file).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("By hand.")
    host = Host(skills.parent.parent)
    host.bash(f"echo New. > {path}") if path.is_symlink() else host.write(path, "New.")
    assert path.read_text().strip() == "New."
    skillward_json("undo")
    assert path.read_text() == "By hand."
    assert (folder / "style.md").is_symlink() and (folder / "references").is_symlink()


def test_an_agents_rm_takes_nothing_for_good(skills):
    folder = write_skill(skills, files={".git/HEAD": "ref", "a/.github/ci.yml": "on: push"})
    whole = on_disk(folder)
    Host(skills.parent.parent).bash(f"rm -rf {folder}")
    assert not folder.exists()
    skillward_json("restore", "demo")
    assert on_disk(folder) == whole


def test_a_subfolder_that_became_a_skill_is_not_overwritten(skills):
    folder = write_skill(skills, files={"sub/notes.md": "Old."})
    skillward_json("sync")
    write_skill(folder, "sub", files={"notes.md": "Unseen."})
    assert skillward("restore", "demo", "--at", 1).exit_code == 1
    assert (folder / "sub/notes.md").read_text() == "Unseen."


def test_a_file_saved_in_the_midst_of_a_write_stays(skills):
    target = Target("skill", write_skill(skills))
    read_before = target.read()
    write_skill(skills, body="Just saved.")
    with pytest.raises(RefusedError):
        target.write(read_before, None)
    assert "Just saved." in read(target.path)


def test_an_edit_built_from_the_skills_own_files_leaves_the_rest(skills, tmp_path):
    folder = write_skill(skills, files={"node_modules/a.js": "x"})
    (tmp_path / "style.md").write_text("Shared.")
    (folder / "style.md").symlink_to(tmp_path / "style.md")
    library, before = Library.open(), on_disk(folder)
    skill = library.catalog.get("demo").load().with_files({"SKILL.md": steps().encode()})
    library.transaction.apply([Edit(Target("skill", folder), "edit", skill.files)], Author("user"))
    assert on_disk(folder) == before | {"SKILL.md": (before["SKILL.md"][0], steps().encode())}
    assert skillward_json("sync") == []


def test_links_stay_links(skills, tmp_path):
    real = write_skill(tmp_path)
    (skills / "demo").symlink_to(real)
    os.link(real / "SKILL.md", tmp_path / "twin.md")
    skillward_json("sync")
    save(real, steps())
    skillward_json("undo")
    assert (tmp_path / "twin.md").read_text() == skill_text()
    (skills / "demo").unlink()
    skillward_json("restore", "demo")
    assert (skills / "demo").readlink() == real


def test_a_folder_name_that_is_not_utf8_comes_back(skills):
    folder = write_skill(skills, os.fsdecode("备份".encode("gbk")), text=skill_text("backup"))
    skillward_json("sync")
    shutil.rmtree(folder)
    skillward_json("restore", "backup")
    assert list(skills.iterdir()) == [folder]


def test_files_that_were_moved_out_just_before_a_delete_come_back(agent):
    folder = write_skill(agent.skills, files={"references/extra.md": "More."})
    whole = on_disk(folder)
    agent.do(manage("remove_file", "demo", file_path="references/extra.md"))
    agent.do(manage("delete", "demo"))
    assert "extra.md came back too" in skillward("restore", "demo").stderr
    assert on_disk(folder) == whole
