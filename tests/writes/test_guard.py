import time
from itertools import repeat

import pytest

from tests.support.agent import Agent
from tests.support.hermes import manage
from tests.support.model import call
from tests.support.skills import skill_text, write_skill

GUIDE = "Follow [the guide](references/guide.md)."


def fail(name="demo"):
    return manage("edit", name, content="broken")


def states(outcomes):
    return [outcome.state for outcome in outcomes]


def memory(action, **args):
    return call("memory", action=action, target="memory", **args)


@pytest.mark.parametrize(
    "spelling", ["my-demo", "MY-DEMO", " my demo ", "ｍｙ-ｄｅｍｏ", "ops/my-demo", "Its Title"]
)
def test_every_spelling_guards_the_same_skill(agent, spelling):
    write_skill(agent.skills, "ops/my-demo", text=skill_text("Its Title"))
    agent.do(fail(spelling))
    assert agent.do(manage("delete", "my-demo")).state == "refused"


def test_the_guard_holds_across_processes_but_not_profiles_or_time(agent, tmp_path, monkeypatch):
    write_skill(agent.skills)
    agent.do(fail())
    other = Agent(tmp_path / "other")
    write_skill(other.skills)
    assert other.do(manage("delete", "demo")).state == "done"
    assert Agent(agent.home).do(manage("delete", "demo")).state == "refused"
    later = time.time() + 31
    monkeypatch.setattr(time, "time", lambda: later)
    assert agent.do(manage("delete", "demo")).state == "done"


def test_failures_that_no_delete_follows_stay_bounded(agent, monkeypatch):
    monkeypatch.setattr("skillward.store.guard._FAILURES_KEPT", 5)
    for number in range(60):
        agent.do(fail(f"skill-{number}"))
    assert agent.library.store.value("SELECT count(*) FROM failures") == 5


def test_a_create_that_is_retried_in_the_batch_needs_no_rollback(agent):
    write_skill(agent.skills)
    broken, good = (manage("create", "demo", content=c) for c in ("x", skill_text(body="Anew.")))
    assert states(agent.batch(manage("delete", "demo"), broken, good)) == [
        "done",
        "refused",
        "done",
    ]
    agent.turn.end()
    assert "Anew." in (agent.skills / "demo/SKILL.md").read_text()


def test_a_delete_is_rolled_back_when_its_re_create_never_comes(agent):
    write_skill(agent.skills)
    agent.batch(manage("delete", "demo"), manage("create", "demo", content=skill_text()), run=1)
    assert not (agent.skills / "demo").exists()
    agent.turn.end()
    assert (agent.skills / "demo/SKILL.md").exists()


def test_a_new_skill_that_cannot_be_hidden_until_its_files_come_is_not_made(agent):
    agent.library.store.run(
        "CREATE TRIGGER full BEFORE INSERT ON unfinished BEGIN SELECT RAISE(ABORT, 'full'); END"
    )
    assert agent.do(manage("create", "half", content=skill_text("half", GUIDE))).state == "refused"
    assert not (agent.skills / "half/SKILL.md").exists()


def test_sources_come_back_when_their_umbrella_is_never_finished(agent):
    write_skill(agent.skills, "source")
    agent.do(manage("create", "umbrella", content=skill_text("umbrella", GUIDE)))
    assert agent.do(manage("delete", "source", absorbed_into="umbrella")).state == "done"
    agent.turn.end()
    assert [path.name for path in agent.skills.glob("[!.]*")] == ["source"]


def test_a_failed_edit_that_carries_another_skill_guards_that_one(agent):
    write_skill(agent.skills)
    write_skill(agent.skills, "source", "Rotate the keys every quarter.")
    agent.do(manage("edit", "demo", content="broken\nRotate the keys every quarter."))
    assert agent.do(manage("delete", "source")).state == "refused"


def patch(name, old, new):
    return manage("patch", name, old_string=old, new_string=new)


@pytest.mark.parametrize("deleted_first", [False, True])
@pytest.mark.parametrize(
    ("follows", "kept"),
    [
        (patch("demo", "Do the", "Renew the certificates, and do the"), True),
        (manage("write_file", "demo", file_path="references/a.md", file_content="A."), True),
        (patch("demo", "Do the", "Rotate the keys. Do the"), False),
    ],
    ids=["another patch", "another file", "the same again"],
)
def test_only_a_write_that_repeats_a_failed_one_completes_its_merge(
    agent, follows, kept, deleted_first
):
    write_skill(agent.skills)
    source = write_skill(agent.skills, "source", "Rotate the keys.")
    calls = [patch("demo", "no such words at all", "Rotate the keys."), follows]
    calls.insert(0 if deleted_first else 2, manage("delete", "source", absorbed_into="demo"))
    agent.batch(*calls)
    agent.turn.end()
    assert source.exists() == kept


def test_any_successful_write_lifts_the_guard_on_its_own_skill(agent):
    write_skill(agent.skills)
    outcomes = agent.batch(fail(), patch("demo", "Do the", "Try the"), manage("delete", "demo"))
    assert states(outcomes) == ["refused", "done", "done"]


def test_calls_that_share_one_id_are_still_a_transaction(agent, monkeypatch):
    folder = write_skill(agent.skills)
    monkeypatch.setattr("tests.support.agent._ids", repeat(0))
    agent.batch(manage("delete", "demo"), manage("create", "demo", content="broken"))
    assert folder.exists()


def test_other_operations_in_its_call_do_not_unguard_a_delete(agent):
    for name in ("demo", "other"):
        write_skill(agent.skills, name)
    agent.do(fail())
    operations = [patch("other", "Do the", "Try the").args, manage("delete", "demo").args]
    assert agent.do(call("skill_manage", operations=operations)).state == "refused"


def test_each_delete_of_one_call_comes_back_when_its_own_merge_fails(agent):
    for name in ("a", "b", "into-a", "into-b"):
        write_skill(agent.skills, name, f"Steps of {name}.")
    deletes = [manage("delete", name, absorbed_into=f"into-{name}").args for name in "ab"]
    outcomes = agent.batch(call("skill_manage", operations=deletes), fail("into-b"))
    assert states(outcomes) == ["done", "refused"]
    assert [(agent.skills / name).exists() for name in "ab"] == [False, True]


def test_a_merge_that_lists_its_survivor_among_the_sources(agent):
    for name in "ab":
        write_skill(agent.skills, name)
    merged = manage("edit", "a", content=skill_text("a", "Both."))
    outcomes = agent.batch(merged, manage("delete", "a"), manage("delete", "b"))
    assert states(outcomes) == ["done", "refused", "done"]


def test_a_chain_of_merges_is_deliberate(agent):
    for name in "abc":
        write_skill(agent.skills, name)
    chain = [manage("delete", "a", absorbed_into="b"), manage("delete", "b", absorbed_into="c")]
    assert states(agent.batch(*chain)) == ["done", "done"]


def test_an_edit_is_rolled_back_when_the_file_that_it_names_fails(agent):
    write_skill(agent.skills)
    edit = manage("edit", "demo", content=skill_text(body=GUIDE))
    too_long = manage(
        "write_file", "demo", file_path="references/guide.md", file_content="x" * 10**6
    )
    assert states(agent.batch(edit, too_long)) == ["done", "failed"]
    assert (agent.skills / "demo/SKILL.md").read_text() == skill_text()
    guide = manage("write_file", "demo", file_path="references/guide.md", file_content="Go.")
    assert states(agent.batch(edit, guide)) == ["done", "done"]  # the rollback is not stale to it


def test_a_file_that_the_text_needs_goes_only_with_its_mention(agent):
    write_skill(agent.skills, body=GUIDE, files={"references/guide.md": "Go."})
    remove = manage("remove_file", "demo", file_path="references/guide.md")
    assert agent.do(remove).state == "refused"
    assert states(agent.batch(remove, manage("edit", "demo", content=skill_text()))) == ["done"] * 2


def test_operations_are_judged_by_their_joint_result(agent):
    write_skill(agent.skills)
    edit = {"action": "edit", "name": "demo", "content": skill_text(body=GUIDE)}
    file = {"action": "write_file", "name": "demo", "file_path": "references/guide.md"}
    assert agent.do(call("skill_manage", operations=[edit])).state == "refused"
    outcome = agent.do(call("skill_manage", operations=[edit, {**file, "file_content": "Go."}]))
    assert (outcome.state, outcome.status, len(outcome.changes)) == ("done", "verified", 1)


@pytest.fixture
def memories(agent):
    for entry in ("The wiki is in German.", "Backups run at night.", "Deploys are on Tuesday."):
        agent.do(memory("add", content=entry))
    return agent.home / "memories/MEMORY.md"


def test_a_replace_that_missed_its_entry_guards_it(agent, memories):
    assert (
        agent.do(memory("replace", old_text="the WIKI is in german", content="x")).state == "failed"
    )
    assert agent.do(memory("remove", old_text="German")).state == "refused"
    assert agent.do(memory("remove", old_text="Backups")).state == "done"
    agent.do(memory("replace", old_text="German", content="The wiki is in French."))
    assert agent.do(memory("remove", old_text="French")).state == "done"


def test_a_selector_that_missed_is_neither_stored_nor_logged(agent, memories):
    for action in ("replace", "remove"):
        missed = memory(action, old_text="my divorce lawyer", content="x")
        assert agent.do(missed).state == "failed"
    kept = b"".join(path.read_bytes() for path in (agent.home / "skillward").glob("skillward.*"))
    assert b"failed-write" in kept
    assert b"divorce" not in kept


def test_making_room_after_a_full_memory_is_deliberate(agent, memories):
    assert agent.do(memory("add", content="x" * 2190)).state == "failed"
    assert agent.do(memory("remove", old_text="Backups")).state == "done"


def test_an_entry_may_make_room_for_its_longer_successor(agent, memories):
    agent.do(memory("add", content="x" * 2100))
    longer = memory("add", content="Backups run at night. They take two hours.")
    remove = memory("remove", old_text="Backups run")
    assert agent.do(longer).state == "failed"
    assert agent.do(remove).state == "refused"
    assert states(agent.batch(remove, longer)) == ["done", "done"]


def test_a_removed_entry_returns_to_its_place_among_later_work(agent, memories):
    agent.batch(
        memory("remove", old_text="Backups"),
        memory("replace", old_text="Tuesday", content="Deploys are on Friday."),
        memory("add", content="x" * 3000),
    )
    entries = ["The wiki is in German.", "Backups run at night.", "Deploys are on Friday."]
    assert memories.read_text() == "\n§\n".join(entries)


def test_a_write_that_hermes_only_stages_is_told_as_held(agent):
    write_skill(agent.skills)
    (agent.home / "config.yaml").write_text("skills: {write_approval: true}")
    agent.do(patch("demo", "Do the", "Try the"))
    assert agent.turn.receipt.take() == "Skillward: 1 write held (demo)."


def test_untrusted_text_cannot_forge_a_log_line(agent):
    agent.do(fail('x"\n{"event": "delete"}\x1b[2J'))
    (line,) = (agent.home / "skillward/skillward.log").read_text().splitlines()
    assert line.isprintable()
