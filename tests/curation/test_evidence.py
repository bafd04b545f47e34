"""Backfill, from a database that Hermes's own code wrote and from session files."""

import json
import time

import pytest

from skillward.library import Library
from skillward.store import evidence
from tests.curation.world import ERROR, FIX, NEW, OLD, TOKEN, messages
from tests.support.cli import skillward, skillward_json


@pytest.fixture
def state(world):
    from hermes_state import SessionDB

    database = SessionDB(world.home / "state.db")
    world.skill()

    def save(session, said, **about):
        database.create_session(session, "cli", **about)
        for message in said:
            database.append_message(session, **message)

    database.save = save
    yield database
    database.close()


def test_the_database_is_only_read_and_reading_it_again_adds_nothing(world, state):
    state.save("a", messages("deploy", *FIX))
    state.save("b", messages("deploy", *FIX))
    files = sorted(world.home.glob("state.db*"))
    before = [file.read_bytes() for file in files if file.suffix != ".db-shm"]
    assert skillward_json("backfill", "--limit", 1)["new_events"] == 3
    assert skillward_json("backfill")["new_events"] == 3
    assert skillward_json("backfill")["new_events"] == 0
    assert [file.read_bytes() for file in files if file.suffix != ".db-shm"] == before
    assert world.lessons() == [(OLD, NEW, 2)]


def test_copies_of_a_conversation_are_not_new_witnesses(world, state):
    said = messages("deploy", *FIX)
    state.save("a", said)
    state.archive_and_compact("a", said)
    state.save("branch", said, parent_session_id="a")
    state.save("subagent", messages("deploy", *FIX), parent_session_id="branch")
    assert skillward_json("backfill")["new_events"] == 6
    assert world.lessons() == []


def test_a_long_session_loses_no_call(world, state):
    state.save("a", messages("deploy", *(f"step {n}" for n in range(150))))
    assert skillward_json("backfill")["new_events"] == 151


def test_no_prompt_reply_output_or_secret_is_kept(world):
    world.skill()
    world.talk((f"{OLD} --token {TOKEN}", f"Dear diary\n{ERROR} {TOKEN}"), NEW)
    world.talk("cat unrelated-file", skill=None)
    kept = b"".join(file.read_bytes() for file in (world.home / "skillward").glob("skillward.db*"))
    assert NEW.encode() in kept
    for private in (TOKEN, "private", "diary", "unrelated-file"):
        assert private.encode() not in kept


def test_the_word_error_is_not_an_error(world):
    said = messages("deploy", "make")
    said[-2]["content"] = "no error here"
    world.happened(said)
    assert skillward_json("lessons")["summary"]["error_events"] == 0


def test_evidence_is_bounded_by_age_and_by_number(world, monkeypatch):
    monkeypatch.setattr(evidence, "MAX_EVENTS", 4)
    world.talk(*FIX, days_ago=3)
    world.talk(*FIX)
    store = Library.open().store
    assert store.value("SELECT count(*) FROM evidence") == 4
    (world.home / "skillward/config.yaml").write_text("evidence_days: 2\n")
    skillward_json("backfill")
    assert store.value("SELECT min(at) FROM evidence") > time.time() - 60


def test_a_bad_file_is_named_and_the_others_are_read(world):
    good = json.dumps({"messages": messages("deploy", *FIX)})
    (world.home / "sessions/session_good.json").write_text(good, "utf-8-sig")
    for name, text in (
        ("cut", "{"),
        ("list", "[]"),
        ("odd", good.replace('"name": "t', '"n": "t')),
    ):
        (world.home / f"sessions/session_{name}.json").write_text(text)
    done = skillward_json("backfill")
    assert (done["new_events"], len(done["problems"])) == (3, 3)


def test_bad_input_gets_a_message(world):
    assert skillward("backfill", "--days", "0").exit_code == 2
    assert skillward("backfill", "--sessions-dir", "nowhere").exit_code == 2
    assert skillward("lessons", "nonesuch").exit_code == 2
    (world.home / "state.db").write_text("not a database, whatever its name")
    assert "state.db cannot be read" in skillward("backfill").stderr


def test_forget_erases_the_evidence_about_a_skill_for_good(world):
    world.skill()
    world.talk(*FIX, times=2)
    world.write()
    assert skillward("forget", "deploy").exit_code == 0
    assert skillward_json("backfill")["new_events"] == 0
    assert skillward_json("lessons")["summary"]["tool_events"] == 0
    assert skillward_json("inspect", "deploy")["execution_count"] == 0
    world.talk(*FIX)
    assert skillward_json("lessons")["summary"]["tool_events"] == 3
