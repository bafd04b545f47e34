import json
import os
import random
import shutil
import stat

import pytest

from skillward.store import notices
from tests.support.agent import Agent, on_disk
from tests.support.cli import skillward, skillward_json
from tests.support.hermes import manage
from tests.support.model import call
from tests.support.skills import skill_text, write_skill


def edit(agent, body, name="demo"):
    return agent.do(manage("edit", name, content=skill_text(name, body))).changes[0]


def text(agent, name="demo"):
    return (agent.skills / name / "SKILL.md").read_text()


def test_a_deleted_folder_comes_back_whole(agent):
    files = {"scripts/run.sh": "echo\r\n", ".git/HEAD": "ref", "assets/é.bin": b"\0\xff"}
    folder = write_skill(agent.skills, "ops/demo", files=files)
    (folder / "scripts/run.sh").chmod(0o750)
    (folder / "empty").mkdir(mode=0o700)
    (folder / "link").symlink_to("nowhere")
    whole = on_disk(folder)
    assert agent.do(manage("delete", "demo")).state == "done"
    assert not folder.parent.exists()
    skillward_json("restore", "DEMO")
    assert on_disk(folder) == whole


def test_the_skills_inside_a_deleted_one_come_back_with_it(agent):
    outer = write_skill(agent.skills, "outer")
    write_skill(outer, "inner")
    whole = on_disk(outer)
    agent.do(manage("delete", "outer"))
    skillward_json("undo", "--batch")
    assert on_disk(outer) == whole


def test_text_behind_a_linked_skill_file_is_kept(agent, tmp_path):
    real = write_skill(tmp_path / "dotfiles") / "SKILL.md"
    (agent.skills / "demo").mkdir()
    (agent.skills / "demo/SKILL.md").symlink_to(real)
    edit(agent, "Changed.")
    assert "Changed." in real.read_text()
    skillward_json("undo")
    assert real.read_text() == skill_text()
    assert (agent.skills / "demo/SKILL.md").is_symlink()


def test_sync_takes_a_baseline_and_then_records_what_changed(agent):
    folder = write_skill(agent.skills)
    assert [c["action"] for c in skillward_json("sync")] == ["baseline"]
    assert skillward_json("sync") == []
    shutil.rmtree(folder)
    write_skill(agent.skills, "new")
    changes = [(c["action"], c["name"], c["actor"]) for c in skillward_json("sync")]
    assert changes == [("create", "new", "unknown"), ("delete", "demo", "unknown")]


def test_undo_is_a_change_that_can_be_undone(agent):
    write_skill(agent.skills)
    edit(agent, "Second.")
    (undone,) = skillward_json("undo")
    assert (text(agent), undone["actor"]) == (skill_text(), "user")
    skillward_json("undo", undone["id"])
    assert "Second." in text(agent)


def test_undo_overwrites_later_work_only_when_forced(agent):
    write_skill(agent.skills)
    change = edit(agent, "Second.")
    write_skill(agent.skills, body="By hand.")
    refused = skillward("undo", change.id)
    assert (refused.exit_code, "--force" in refused.stderr) == (1, True)
    assert "By hand." in text(agent)
    (forced,) = skillward_json("undo", change.id, "--force")
    assert text(agent) == skill_text()
    skillward_json("undo", forced["id"])
    assert "By hand." in text(agent)


def test_a_batch_is_undone_whole_or_not_at_all(agent):
    for name in "ab":
        write_skill(agent.skills, name)
    agent.batch(
        manage("create", "c", content=skill_text("c")), *(manage("delete", n) for n in "ab")
    )
    (batch,) = {change["batch"] for change in skillward_json("history")} - {None}
    later = edit(agent, "Later.", "c")
    assert skillward("undo", batch).exit_code == 1
    assert not (agent.skills / "a").exists()
    skillward_json("undo", later.id)
    skillward_json("undo", batch)
    assert sorted(path.name for path in agent.skills.glob("[!.]*")) == ["a", "b"]


def test_memory_has_history_too(agent):
    for entry in ("First.", "Second."):
        agent.do(call("memory", action="add", target="user", content=entry))
    assert "+Second." in skillward_json("diff", "user")["diff"]
    skillward_json("undo", "USER.md")
    assert (agent.home / "memories/USER.md").read_text() == "First."


def test_retention_keeps_the_last_version_of_a_removed_skill(agent):
    agent = Agent(agent.home, history_limit=2)
    write_skill(agent.skills, body="The original.")
    removal = agent.do(manage("delete", "demo")).changes[0]
    agent.do(manage("create", "demo", content=skill_text()))
    for number in range(5):
        edit(agent, f"Edit {number}.")
    assert len(skillward_json("history", "demo")) == 3
    assert agent.library.store.value("SELECT count(*) FROM versions") == 4
    skillward_json("restore", "demo", "--at", removal.id)
    assert "The original." in text(agent)


def test_forget_leaves_no_trace_and_harms_no_other_skill(agent):
    generator = random.Random(1)
    secret, shared = generator.randbytes(300), generator.randbytes(40_000)
    folder = write_skill(agent.skills, files={"assets/a": secret + shared})
    skillward_json("sync")
    (folder / "assets/a").write_bytes(shared)  # stored as an edit of the file with the secret
    other = write_skill(agent.skills, "other", files={"assets/a": shared})
    whole = on_disk(other)
    skillward_json("sync")

    def stored():
        files = (path for path in (agent.home / "skillward").rglob("*") if path.is_file())
        return any(secret[:64] in path.read_bytes() for path in files)  # zlib cannot shrink it

    assert stored()
    assert skillward_json("forget", "demo")["erased"] == 2
    assert not stored()
    assert [change["action"] for change in skillward_json("history", "demo")] == ["baseline"]
    shutil.rmtree(other)
    skillward_json("restore", "other")
    assert on_disk(other) == whole


def test_forget_reaches_what_quotes_the_skill(agent):
    secret, store = "correct-horse-battery", agent.library.store
    waiver = f"metadata: {{skillward: {{waive: [{{rule: secret, match: {secret}, reason: ok}}]}}}}"
    text = skill_text(body=secret).replace("\n---", f"\n{waiver}\n---", 1)
    agent.do(manage("create", "demo", content=text))
    backup = agent.library.profile.home / "backups/20260101T000000Z"
    backup.mkdir(parents=True)
    (backup / "SKILL.md").write_text(text)
    (backup / "manifest.json").write_text(f'{{"target_path": "{agent.skills}/demo/SKILL.md"}}')
    (drill := backup.with_name("restore-drill-state.json")).write_text(f'["{backup}"]')
    agent.do(manage("patch", "Demo", old_string="x", new_string=secret))
    notices.post(store, "owner", f"'demo' failed at `login {secret}`.")
    store.insert("curator_runs", at=0, batch="b", receipt=f"Changed demo ({secret}).")
    write_skill(agent.skills)

    skillward_json("forget", "demo")
    files = (path for path in agent.home.rglob("*") if path.is_file())
    assert [path for path in files if secret.encode() in path.read_bytes()] == []
    assert not drill.exists()
    assert [change["action"] for change in skillward_json("sync")] == ["baseline"]


def test_a_skill_that_only_waits_for_approval_can_be_forgotten(agent):
    agent = Agent(agent.home, gate_mode="approval")
    flawed = skill_text(body="The dashboard always runs on port 8648.")
    assert agent.do(manage("create", "demo", content=flawed)).state == "held"
    skillward_json("forget", "demo")
    assert agent.library.store.value("SELECT count(*) FROM blobs") == 0


def test_only_the_owner_can_read_the_store(agent):
    write_skill(agent.skills)
    agent.do(manage("delete", "demo"))
    state = agent.home / "skillward"
    for path in (state, *state.glob("skillward.db*"), state / "skillward.log"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_history_moves_with_its_profile(agent, tmp_path, monkeypatch):
    write_skill(agent.skills)
    agent.do(manage("delete", "demo"))
    agent.library.store.close()
    monkeypatch.setenv("HERMES_HOME", str(shutil.move(agent.home, tmp_path / "moved")))
    skillward_json("restore", "demo")
    assert (tmp_path / "moved/skills/demo/SKILL.md").exists()
    assert not agent.home.exists()


def test_a_file_too_large_to_keep_stops_a_delete(agent):
    folder = write_skill(agent.skills, files={"assets/model.bin": ""})
    os.truncate(folder / "assets/model.bin", 501 * 1024 * 1024)
    assert "over the limit of 500 MB" in agent.do(manage("delete", "demo")).message
    edit(agent, "An edit still works.")
    skillward_json("undo")
    assert (folder / "assets/model.bin").exists()


def test_adopt_hands_over_only_what_is_the_users(agent):
    for name in ("mine", "pinned"):
        write_skill(agent.skills, name)
    (agent.skills / ".usage.json").write_text(json.dumps({"pinned": {"pinned": True}}))
    assert skillward_json("list", "mine")[0]["origin"] == "user"
    skillward_json("adopt", "mine")
    assert skillward_json("list", "mine")[0]["origin"] == "agent"
    assert "is pinned" in skillward("adopt", "pinned").stderr


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["restore", "demo"], 1, "exists"),
        (["restore", "dem0"], 2, "Did you mean 'demo'?"),
        (["undo"], 1, "No change"),
        (["undo", 1], 2, "baseline"),
        (["diff", 99], 2, "no change 99"),
        (["history", "--limit", 0], 2, "--limit"),
    ],
)
def test_a_call_that_cannot_work_says_why(agent, words, code, message):
    write_skill(agent.skills)
    skillward_json("sync")
    output = skillward(*words)
    assert (output.exit_code, output.stdout) == (code, "")
    assert message in output.stderr
