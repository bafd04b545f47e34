"""`export` and `import`."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from skillward.library import Library
from tests.history.support import MB, read, save, steps
from tests.support.agent import on_disk
from tests.support.cli import skillward, skillward_json
from tests.support.skills import write_skill


@pytest.fixture
def exported(skills, tmp_path, monkeypatch):
    """A file from one machine, with the states of its skills. Then we are on another."""
    folder = write_skill(skills, "ops/demo", files={"big": b"x" * (MB + 1), "run.sh": "echo"})
    (folder / "run.sh").chmod(0o755)
    gone = write_skill(skills, "gone")
    skillward_json("sync")
    skillward_json("sync", "--skills", skills.parent)
    save(folder, steps())
    states = {"demo": on_disk(folder), "gone": on_disk(gone)}
    shutil.rmtree(gone)
    assert skillward_json("export", tmp_path / "history.zip")["changes"] == 4
    assert skillward_json("import", tmp_path / "history.zip")["changes"] == 0
    (tmp_path / "other").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "other"))
    monkeypatch.chdir(tmp_path / "other")
    return tmp_path / "history.zip", states


@pytest.mark.parametrize("root", [".claude/skills", ".hermes/skills", "given", "no agent"])
def test_history_reaches_another_home(exported, root):
    file, states = exported
    (folder := Path.home() / root).mkdir(parents=True)
    given = ["--skills", folder] if root == "given" else []
    place_of = (Path.home() / ".claude/skills" if root == "no agent" else folder).joinpath
    assert file.stat().st_mode & 0o077 == 0
    assert [skillward_json("import", file, *given)["changes"] for _ in range(2)] == [4, 0]
    assert os.listdir(folder) == []
    assert skillward("undo", *given).exit_code == 1
    for name, place in (("demo", "ops/demo"), ("gone", "gone")):
        skillward_json("restore", name, *given)
        assert on_disk(place_of(place)) == states[name]


def test_every_kind_of_memory_reaches_another_home(skills, tmp_path, monkeypatch):
    usual = [".hermes/memories/USER.md", ".claude/CLAUDE.md", ".claude/agent-memory/a/b.md"]
    places = {place: place for place in (*usual, ".claude/projects/-p/memory/MEMORY.md")}
    places["notes/moved.md"] = ".claude/projects/imported/memory/moved.md"
    (skills.parent / "settings.json").write_text('{"autoMemoryDirectory": "~/notes"}')
    for place in places:
        (Path.home() / place).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / place).write_text(place)
    file = tmp_path / "history.zip"
    assert skillward_json("export", file)["changes"] == len(places)
    assert skillward_json("import", file)["changes"] == 0
    monkeypatch.setenv("HOME", str(tmp_path / "other"))
    monkeypatch.chdir(tmp_path.parent)
    skillward_json("import", file)
    for place, new in places.items():
        skillward_json("restore", Path(place).name)
        assert (Path.home() / new).read_text() == place


def test_an_import_leaves_the_skill_that_is_here(exported):
    folder = Path.home() / ".claude/skills/ops/demo"
    save(folder, steps(_1="Here."))
    save(folder, steps(_1="Here too."))
    skillward_json("import", exported[0])
    assert skillward_json("sync") == []
    changes = skillward_json("history", "demo")
    assert [change["action"] for change in changes] == ["edit", "baseline"] * 2
    skillward_json("restore", "demo", "--at", changes[2]["id"])
    assert read(folder) == steps()


def rewritten(file, change):
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(members.pop("history.json"))
    change(index, members)
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in (members | {"history.json": json.dumps(index)}).items():
            archive.writestr(name, content)


def with_link(index, **moved):
    """Each `run.sh` becomes a link, and the first change moves."""
    for file in (file for files in index["versions"].values() for file in files):
        file[1] = 0o120777 if file[0] == "run.sh" else file[1]
    first = next(change for change in index["changes"] if change["name"] == "demo")
    first.update(moved)


DAMAGE = {
    "behind a link": lambda index, _: with_link(index, target="ops/demo/run.sh/x"),
    "linked memory": lambda index, _: with_link(
        index, kind="memory", root="memories", target="USER.md"
    ),
    "target above": lambda index, _: index["changes"][-1].update(target="../../x"),
    "absolute target": lambda index, _: index["changes"][-1].update(target="/etc/x"),
    "root above": lambda index, _: index["changes"][-1].update(root="~/../x"),
    "memory elsewhere": lambda index, _: index["changes"][-1].update(kind="memory", target="~/.x"),
    "file above": lambda index, _: [*index["versions"].values()][-1][-1].__setitem__(0, "../x"),
    "lost version": lambda index, _: index["versions"].popitem(),
    "lost blob": lambda _, members: members.popitem(),
    "changed blob": lambda _, members: members.update({n: c.upper() for n, c in members.items()}),
    "newer format": lambda index, _: index.update(skillward_history=2),
    "cut short": None,
}


def test_a_bad_file_is_refused_whole(exported):
    file = exported[0]
    sound = file.read_bytes()
    for name, change in DAMAGE.items():
        file.write_bytes(sound)
        rewritten(file, change) if change else os.truncate(file, len(sound) // 2)
        refused = skillward("import", file)
        assert (refused.exit_code, "Nothing was imported" in refused.stderr) == (1, True), name
        assert skillward_json("history") == []


def test_a_flipped_bit_in_a_header_is_damage_too(exported):
    content = bytearray(exported[0].read_bytes())
    content[10] ^= 1
    exported[0].write_bytes(content)
    assert skillward("import", exported[0]).exit_code == 1


def test_an_export_never_replaces_history_that_is_nowhere_else(exported):
    file, _ = exported
    backup = file.read_bytes()
    write_skill(Path.home() / ".claude/skills", "ops/demo")
    assert (skillward("export", file).exit_code, file.read_bytes()) == (2, backup)
    skillward_json("import", file)
    skillward_json("forget", "gone")
    assert skillward_json("export", file)["changes"] == 3


def test_an_import_never_writes_through_a_link(skills, tmp_path, monkeypatch):
    real = write_skill(tmp_path) / "SKILL.md"
    (skills / "demo").mkdir()
    (skills / "demo/SKILL.md").symlink_to(real)
    skillward_json("export", tmp_path / "history.zip")
    was = real.read_text()
    real.write_text("Someone else's.")
    shutil.rmtree(skills / "demo")
    monkeypatch.setenv("SKILLWARD_HOME", str(tmp_path / "other"))
    skillward_json("import", tmp_path / "history.zip")
    for _ in range(2):
        skillward("restore", "demo", "--at", 1)
    assert (read(skills / "demo"), real.read_text()) == (was, "Someone else's.")


def test_an_export_overwrites_only_an_export(skills):
    file = write_skill(skills) / "SKILL.md"
    assert skillward("export", file).exit_code == 2
    assert [skillward("export", "backup").exit_code for _ in range(2)] == [0, 0]


def test_an_undo_from_elsewhere_names_the_change_that_it_has_here(skills, tmp_path, monkeypatch):
    folder = write_skill(skills, "demo")
    skillward_json("sync")
    save(folder, steps())
    skillward_json("undo")
    skillward_json("export", file := tmp_path / "history.zip")
    monkeypatch.setenv("HOME", str(tmp_path / "other"))
    for name in "abc":
        write_skill(Path.home() / ".claude/skills", name)
    skillward_json("sync")
    skillward_json("import", file)
    (undo,) = (one for one in skillward_json("history", "demo") if one["action"] == "undo")
    marks = Library.open().store.rows("SELECT undone_by FROM changes WHERE undone_by")
    assert [mark for (mark,) in marks] == [undo["id"]]
    (edit,) = (one for one in skillward_json("history", "demo") if one["action"] == "edit")
    assert undo["note"] == f"undoes change {edit['id']}"


def test_an_undo_in_another_profile_names_a_change_that_was_gathered_before(monkeypatch):
    def in_profile(name, *words):
        (home := Path.home() / ".hermes/profiles" / name).mkdir(parents=True, exist_ok=True)
        monkeypatch.setenv("HERMES_HOME", str(home))
        return skillward_json(*words)

    monkeypatch.delenv("SKILLWARD_HOME", raising=False)
    folder = write_skill(Path.home() / ".claude/skills", "demo")
    write_skill(Path.home() / ".hermes/profiles/b/skills", "own")
    in_profile("b", "sync")
    in_profile("a", "sync")
    save(folder, steps())
    in_profile("a", "sync")
    edit = in_profile("b", "history", "demo")[0]
    (undo,) = in_profile("a", "undo", "demo")
    assert undo["note"] != f"undoes change {edit['id']}"
    assert in_profile("b", "history", "demo")[0]["note"] == f"undoes change {edit['id']}"
