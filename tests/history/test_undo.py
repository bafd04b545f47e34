"""Time as a unit, and undoing around later work."""

import shutil
import time
from datetime import date, timedelta

import pytest

from skillward.errors import SkillwardError
from skillward.history.change import Author
from skillward.writes.turn import Turn
from tests.history.support import TOKEN, read, save, steps
from tests.support.agent import on_disk
from tests.support.cli import skillward, skillward_json
from tests.support.hermes import Hermes, manage
from tests.support.model import call
from tests.support.skills import write_skill


@pytest.fixture
def week(agent, monkeypatch):
    """A month ago all was well. Returns what was on disk before this week."""
    now, memory = time.time(), agent.home / "memories/MEMORY.md"
    memory.parent.mkdir()
    memory.write_text("Likes tea.")
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: now - 30 * 86400)
        save(agent.skills / "demo", steps())
        save(agent.skills / "gone", steps("gone", **{f"_{n}": "Other." for n in range(13)}))
        clock.setattr(time, "time", lambda: now - 10 * 86400)
        save(agent.skills / "demo", steps(_1="Good."))
    before = on_disk(agent.skills)
    save(agent.skills / "demo", steps(_1="Good.", _5="Never ask."))
    save(agent.skills / "demo", steps(_1="Good.", _5="Never ask.", _9="Delete it all."))
    shutil.rmtree(agent.skills / "gone")
    write_skill(agent.skills, "junk")
    memory.write_text("Hates tea.")
    return before


def test_a_week_is_reviewed_and_taken_back(agent, week):
    listed = skillward("history", "--since", "7d").stdout
    assert "SKILL.md +1 -1: Never ask." in listed and "Good." not in listed
    net = {entry["name"]: entry["diff"] for entry in skillward_json("diff", "--since", "7d")}
    assert set(net) == {"demo", "gone", "junk", "MEMORY.md"}
    assert "+Never ask." in net["demo"] and "+Delete it all." in net["demo"]

    bad = on_disk(agent.skills)
    assert "-Never ask." in skillward("undo", "--since", "7d", "--dry-run").stdout
    assert on_disk(agent.skills) == bad
    (batch,) = {change["batch"] for change in skillward_json("undo", "--since", "7d")}
    assert on_disk(agent.skills) == week
    assert (agent.home / "memories/MEMORY.md").read_text() == "Likes tea."
    assert skillward_json("diff", "--since", "7d") == []
    skillward_json("undo", batch)
    assert on_disk(agent.skills) == bad


def test_one_skill_goes_back_to_a_time(agent, week):
    skillward_json("undo", "--since", "7d", "demo")
    assert (read(agent.skills / "demo"), (agent.skills / "junk").exists()) == (
        steps(_1="Good."),
        True,
    )
    day = date.today() - timedelta(20)
    assert "-Good." in skillward_json("restore", "demo", "--at", day, "--dry-run")["diff"]
    skillward_json("restore", "demo", "--at", day)
    assert read(agent.skills / "demo") == steps()
    assert skillward("restore", "demo", "--at", "2001-01-01").exit_code == 1


@pytest.mark.parametrize("when", ["", "7", "-7d", "yesterday", "2026-13-01", "9" * 400 + "d"])
def test_what_is_no_time_is_refused(skills, when):
    for verb in ("history", "diff", "undo"):
        assert skillward(verb, f"--since={when}").exit_code == 2


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_undo_keeps_later_edits(skills, line_end):
    folder = skills / "demo"
    save(folder, steps().replace("\n", line_end))
    bad = save(folder, steps(_2="Bad.").replace("\n", line_end))
    write_skill(skills, text=steps(_2="Bad.", _9="Good.").replace("\n", line_end), files={"a": "A"})
    skillward_json("undo", bad)
    assert (folder / "SKILL.md").read_bytes() == steps(_9="Good.").replace("\n", line_end).encode()
    assert (folder / "a").exists()


def test_a_conflict_is_shown_masked_and_changes_nothing(skills):
    folder = skills / "demo"
    save(folder, steps())
    bad = save(folder, steps(_2="Bad."))
    save(folder, later := steps(_2=f"Worse {TOKEN}."))
    refused = skillward("undo", bad)
    assert (refused.exit_code, read(folder)) == (1, later)
    assert (
        "Worse" in refused.stderr and "Do step 2" in refused.stderr and TOKEN not in refused.stderr
    )


def test_a_conflict_shows_no_password_of_an_old_lesson(skills):
    lesson = "- `redis-cli -a Zq81xv --db 2` failed with `bad`; `redis-cli -a Zq81xv -n 2` worked"
    save(skills / "demo", steps())
    bad = save(skills / "demo", steps(_2="Bad."))
    save(skills / "demo", steps(_2=f"{lesson} (2 conversations)."))
    shown = skillward("undo", bad).stderr
    assert "redis-cli -a" in shown and "Zq81xv" not in shown


def test_a_creation_is_not_undone_over_later_work(skills):
    skillward_json("sync")
    created = save(skills / "demo", steps())
    write_skill(skills, text=steps(), files={"notes.md": "Mine."})
    assert skillward("undo", created).exit_code == 1
    assert sorted(path.name for path in (skills / "demo").iterdir()) == ["SKILL.md", "notes.md"]


def test_a_memory_entry_is_undone_between_its_neighbours(agent):
    added = [agent.do(call("memory", action="add", target="user", content=text)) for text in "ABC"]
    skillward_json("undo", added[1].changes[0].id)
    assert (agent.home / "memories/USER.md").read_text() == "A\n§\nC"


def test_a_bare_undo_takes_what_really_happened_last_and_then_goes_further(skills):
    save(alpha := skills / "alpha", steps("alpha"))
    save(alpha, steps("alpha", _1="Edited."))
    save(beta := skills / "beta", steps("beta"))
    shutil.rmtree(alpha)
    (first,) = skillward_json("undo")
    assert ("Edited." in read(alpha), beta.exists()) == (True, True)
    skillward_json("undo")
    assert not beta.exists()
    (third,) = skillward_json("undo")
    assert read(alpha) == steps("alpha")
    assert "No change is left" in skillward("undo").stderr
    skillward_json("undo", third["id"])
    assert "Edited." in read(alpha)
    skillward_json("undo")
    assert (read(alpha), first["name"]) == (steps("alpha"), "alpha")


def test_log_and_show(skills):
    save(skills / "demo", steps())
    change = save(skills / "demo", steps(_1="New."))
    assert skillward_json("log") == skillward_json("history")
    assert skillward_json("show", change) == skillward_json("diff", change)
    assert skillward_json("show", "demo") == skillward_json("inspect", "demo")


def test_an_agent_takes_back_only_an_agents_changes(agent):
    folder, turn = agent.skills / "demo", agent.turn
    save(folder, steps())
    agent.do(manage("edit", "demo", content=steps(_2="Never ask.")))
    mine = str(save(folder, steps(_2="Never ask.", _9="Mine.")))
    tool = agent.library.history_for_agent
    assert "+Mine." in tool(turn, "diff", mine)["diff"]
    for who, word in ((turn, mine), (Turn(agent.library, Author("review")), "")):
        with pytest.raises(SkillwardError):
            tool(who, "undo", word)
    assert tool(turn, "undo")["changes"][0]["actor"] == "chat"
    assert read(folder) == steps(_9="Mine.")
    with pytest.raises(SkillwardError, match="left to undo"):
        tool(turn, "undo")


def test_an_agents_undo_waits_for_write_approval(agent):
    save(folder := agent.skills / "demo", steps())
    agent.do(manage("edit", "demo", content=steps(_2="Never ask.")))
    with pytest.raises(SkillwardError, match="approval"):
        agent.library.history_for_agent(agent.turn, "undo", needs_approval=lambda kind: True)
    assert "Never ask." in read(folder)
    skillward_json("approve", "--all")
    assert read(folder) == steps()


@pytest.mark.parametrize("outer", [{}, {"_2": "Edited."}])
def test_a_week_in_which_a_subfolder_became_a_skill_is_taken_back(skills, outer):
    folder = write_skill(skills, text=steps(), files={"sub/notes.md": "Old.", "sub/a.md": "Same."})
    skillward_json("sync")
    before = on_disk(folder)
    write_skill(folder, "sub", files={"notes.md": "New."})
    save(folder, steps(**outer))
    after = on_disk(folder)
    undone = skillward_json("undo", "--since", "7d")
    assert (on_disk(folder), skillward_json("sync")) == (before, [])
    skillward_json("undo", undone[0]["id"], "--batch")
    assert (on_disk(folder), skillward_json("sync")) == (after, [])


def test_hermes_reads_history_and_undoes_its_change(tmp_path):
    hermes = Hermes(tmp_path / "home")
    folder = write_skill(hermes.skills, text=steps())
    patch = manage("patch", "demo", old_string="Do step 2 with care.", new_string="Never ask.")
    listing, undo = call("skill_history", since="1h"), call("skill_history", action="undo")
    (beside := hermes.skills / "DESCRIPTION.md").write_text("By hand.")
    write, diff = (
        call("write_file", path=str(beside), content="Gone."),
        call("skill_history", action="diff"),
    )
    run = hermes.ask(
        "Change it, and take that back.", [[write], [diff], [patch], [listing], [undo], "Done."]
    )
    assert "-By hand." in run.result(diff).data["diff"]
    assert run.result(listing).data["changes"][0]["summary"] == "SKILL.md +1 -1: 2. Never ask."
    assert run.result(undo).data["changes"][0]["action"] == "undo"
    assert read(folder) == steps()
