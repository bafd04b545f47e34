"""Installers and git."""

import json
import os
import shutil
import time

import pytest

from skillward.library import Library
from tests.history.support import git, read, save, steps
from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill


@pytest.mark.parametrize("has_lock", [True, False])
@pytest.mark.parametrize("looks_between", [True, False])
def test_local_edits_are_reapplied_after_each_update(skills, has_lock, looks_between):
    folder = skills / "demo"

    def install(text):
        shutil.rmtree(folder, ignore_errors=True)
        if looks_between:
            skillward_json("sync")
        write_skill(skills, text=text)
        if has_lock:
            entry = {"source": "o/r", "computedHash": str(hash(text))}
            lock = {"version": 1, "skills": {"demo": entry}}
            (skills.parent.parent / "skills-lock.json").write_text(json.dumps(lock))
        return skillward("sync").stderr

    assert install(steps()) == ""
    save(folder, steps(_2="Mine."))
    for upstream in ({"_9": "Two."}, {"_9": "Three.", "_12": "More."}):
        assert "skillward reapply demo" in install(steps(**upstream))
        skillward_json("reapply", "demo")
        assert read(folder) == steps(_2="Mine.", **upstream)
    assert skillward_json("reapply", "demo") == []

    install(clash := steps(_2="Theirs."))
    refused = skillward("reapply", "demo")
    assert (refused.exit_code, "Mine." in refused.stderr, read(folder)) == (1, True, clash)


def test_ones_own_edits_are_no_update(skills):
    save(skills / "demo", steps())
    assert skillward("reapply", "demo").exit_code == 1
    for text in (steps(_2="One."), steps(_2="Two."), steps(_2="Two.", _9="Three."), steps()):
        (skills / "demo/SKILL.md").write_text(text)
        assert skillward("sync").stderr == ""


def test_rewording_ones_own_line_and_another_is_no_update(skills):
    for changed in ({}, {"_2": "Ask the owner."}, {"_2": "Ask the owner first.", "_9": "More."}):
        write_skill(skills, text=steps(**changed))
        assert skillward("sync").stderr == ""


def test_a_pull_names_its_commit_and_reading_leaves_the_tree_clean(agent, tmp_path):
    origin, folder = tmp_path / "origin", agent.skills / "demo"
    write_skill(origin / "skills", text=steps())
    (origin / "skills/.usage.json").write_text('{"demo": {"use_count": 3}}')
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(origin, *words)
    git(tmp_path, "clone", origin, agent.home.with_name("clone"))
    shutil.copytree(agent.home.with_name("clone"), agent.home, dirs_exist_ok=True)
    for verb in ("verify", "sync", "summary", "list", "history", "doctor", "status", "drift"):
        skillward(verb)
    assert git(agent.home, "status", "--porcelain") == ""

    save(folder, steps(_2="Mine."))
    write_skill(origin / "skills", text=steps(_9="Theirs."))
    git(origin, "commit", "-am", "Reword step 9")
    git(agent.home, "checkout", ".")
    git(agent.home, "pull")
    told = skillward("history")
    assert f"{git(origin, 'rev-parse', '--short', 'HEAD').strip()} by Ada: Reword" in told.stdout
    assert "skillward reapply demo" in told.stderr
    skillward_json("reapply", "demo")
    assert read(folder) == steps(_2="Mine.", _9="Theirs.")
    git(agent.home, "rm", "-rf", folder)
    git(agent.home, "commit", "-m", "Drop it")
    assert skillward_json("sync")[0]["note"].endswith("Drop it")


def test_edits_are_reapplied_after_a_reset_and_a_pull(skills, tmp_path):
    upstream = write_skill(tmp_path / "upstream", text=steps()).parent
    for words in (["init"], ["add", "."], ["commit", "-m", "One"], ["clone", ".", skills]):
        git(upstream, *words)
    skillward_json("sync")
    save(skills / "demo", steps(_2="Mine."))
    write_skill(upstream, text=steps(_9="Theirs."))
    git(upstream, "commit", "-am", "Two")
    for words in (["checkout", "."], ["pull"]):
        git(skills, *words)
        skillward_json("sync")
    skillward_json("reapply", "demo")
    assert read(skills / "demo") == steps(_2="Mine.", _9="Theirs.")


def test_a_later_edit_does_not_hide_an_update_that_conflicts(skills):
    for changed in ({}, {"_2": "Mine."}, {"_2": "Theirs."}, {"_2": "Theirs.", "_9": "Later."}):
        save(skills / "demo", steps(**changed))
    refused = skillward("reapply", "demo")
    assert (refused.exit_code, "Mine." in refused.stderr) == (1, True)


def test_a_dry_run_of_reapply_leaves_the_record_as_it_is(skills):
    for changed in ({}, {"_2": "Mine.", "_5": "Too."}, {"_5": "Too.", "_9": "Theirs."}):
        save(skills / "demo", steps(**changed))
    before = Library.open().history()
    assert "+Mine." in skillward_json("reapply", "demo", "--dry-run")[0]["diff"]
    assert Library.open().history() == before
    skillward_json("reapply", "demo")
    assert Library.open().change(before[0].id).source == "an update"


def test_an_update_that_leaves_added_files_is_noticed(skills):
    save(skills / "demo", steps())
    for files in ({"a.md": "Mine."}, {"b.md": "Mine too."}):
        write_skill(skills, text=steps(_2="Mine."), files=files)
        skillward_json("sync")
    (skills / "demo/b.md").unlink()
    assert skillward("sync").stderr == ""
    write_skill(skills, text=steps(_9="Theirs."))
    assert "skillward reapply demo" in skillward("sync").stderr


@pytest.mark.parametrize("sign", ["other lines", "other files", "an old time"])
def test_an_update_that_conflicts_or_brings_nothing_is_noticed(skills, sign):
    files = {"a.md": "Theirs."} if sign == "other files" else {}
    folder = write_skill(skills, text=steps(), files=files)
    skillward_json("sync")
    save(folder, steps(_2="Mine."))
    time.sleep(0.05)
    new = {"_2": "Theirs.", "_9": "More."} if sign == "other lines" else {}
    write_skill(skills, text=steps(**new), files=files)
    if sign == "an old time":
        os.utime(folder / "SKILL.md", (0, 0))
    assert "skillward reapply demo" in skillward("sync").stderr
