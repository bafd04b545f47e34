import re
import textwrap
import threading

import pytest

from benchmarks.routing.regression import write_history
from skillward.routing.ranker import Ranker
from skillward.routing.regression import RouteCheck
from skillward.rules import steals_routes
from skillward.skills.skill import Skill
from tests.curation.library import BACKUP, stock
from tests.support.agent import Agent
from tests.support.hermes import manage
from tests.support.skills import skill_text, write_skill

THIEF = "Extract tables from web pages. Also use to extract the tables from this PDF."
RECIPE = """
## Sourdough
Feed the starter with rye flour and warm water. Knead the dough, fold it gently, proof it overnight
in a basket, score the loaf and bake it in a cast iron pot until the crust is brown and crisp.
"""
PITFALLS = """
## Pitfalls
A dump of a large Postgres database can fill the disk, so check the free space first. Exclude audit
tables, compress the file, keep seven generations, and verify the backup by listing its contents.
"""


@pytest.fixture(autouse=True)
def library(agent):
    stock(agent.skills)


def messages(outcome):
    return [finding.message for finding in outcome.findings if finding.rule == "steals-routes"]


def create(agent, name, **fields):
    return agent.do(manage("create", name, content=skill_text(name, **fields)))


def edit(agent, body=BACKUP["body"], description=BACKUP["description"]):
    content = skill_text("pg-backup", body, description)
    return agent.do(manage("edit", "pg-backup", content=content))


def test_the_documented_examples_are_true(agent):
    examples = re.findall(r"^(Fails|Passes).*:\n\n((?:    .*\n)+)", steals_routes.__doc__, re.M)
    assert len(examples) == 2
    for verdict, text in examples:
        skill = Skill.of(agent.skills / "new", textwrap.dedent(text))
        assert bool(RouteCheck(agent.library).check(None, skill).shifts) == (verdict == "Fails")


def test_a_theft_is_saved_with_a_warning_that_gives_an_example(agent):
    outcome = create(agent, "extract-tables", description=THIEF)
    assert outcome.state == "done"
    (message,) = messages(outcome)
    assert "`pdf-tables`" in message
    assert "extract the tables from this PDF" in message


def test_the_prompts_of_a_skill_that_is_hidden_or_going_are_free(agent):
    thief = Skill.of(agent.skills / "extract-tables", skill_text("extract-tables", "Go.", THIEF))
    assert not RouteCheck(agent.library).check(None, thief, leaving=["pdf-tables"]).shifts
    (agent.home / "config.yaml").write_text("skills:\n  disabled: [pdf-tables]\n")
    assert not RouteCheck(Agent(agent.home).library).check(None, thief).shifts


def test_a_skill_that_would_lose_its_prompts_is_told(agent):
    assert "of its own" in messages(edit(agent, "Do it.", "Helps with many tasks."))[0]


def test_an_addition_off_the_topic_is_found_and_one_on_it_is_not(agent):
    assert not messages(edit(agent, BACKUP["body"] + PITFALLS))
    outcome = edit(agent, BACKUP["body"] + PITFALLS + RECIPE)
    (finding,) = (finding for finding in outcome.findings if finding.rule == "steals-routes")
    lines = (agent.skills / "db/pg-backup/SKILL.md").read_text().split("\n")
    assert lines[finding.line - 1] == "## Sourdough"


@pytest.mark.parametrize("mode", ["warn", "approval", "block"])
def test_a_past_prompt_is_shown_and_never_stored(agent, mode):
    prompt = "snapshot the zanzibar Postgres database to a dump"
    write_history(agent.home, [{"id": "s", "prompt": prompt, "skills": ["pg-backup"]}])
    agent = Agent(agent.home, gate_mode=mode)
    outcome = create(agent, "snapshots", description="Snapshot a Postgres database to a dump.")
    agent.turn.end()
    agent.library.store.close()
    assert messages(outcome)
    assert prompt in " ".join(outcome.notes)
    kept = (path for path in agent.home.rglob("*") if path.is_file() and path.name != "state.db")
    assert [path for path in kept if b"zanzibar" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("sessions", "is_quoted"),
    [
        ([("telegram", "ann", "dm"), ("telegram", "ann", "dm")], True),
        ([("telegram", "ann", "dm"), ("telegram", "bo", "dm")], False),
        ([("telegram", "ann", "dm"), ("cli", None, None)], False),
        ([("telegram", "ann", "group")], False),
        ([("api_server", None, None)], False),
    ],
)
def test_a_prompt_that_may_be_another_persons_is_only_counted(agent, sessions, is_quoted):
    asked = {"prompt": "snapshot the zanzibar Postgres database to a dump", "skills": ["pg-backup"]}
    keys = ("via", "user", "chat")
    write_history(
        agent.home,
        [asked | dict(zip(keys, s, strict=True), id=str(n)) for n, s in enumerate(sessions)],
    )
    outcome = create(agent, "snapshots", description="Snapshot a Postgres database to a dump.")
    assert messages(outcome)
    assert ("zanzibar" in repr(outcome)) == is_quoted


def test_copied_cases_are_a_theft_even_where_their_skill_still_ranks_first(agent):
    description = f"Tell the time in any city. {BACKUP['description']}"
    assert "`pg-backup`" in messages(create(agent, "clock", description=description))[0]


def test_a_short_skill_may_gain_pitfalls_in_words_that_it_did_not_have(agent):
    pitfalls = (
        "\n## Pitfalls\nThe replica cancels long queries, so connect to the primary. Roles and "
        "tablespaces are left out; export them apart. Client and server versions must match, "
        "or it aborts with a mismatch error."
    )
    assert not messages(edit(agent, BACKUP["body"] + pitfalls))


def test_a_damaged_history_leaves_the_examples(agent):
    (agent.home / "state.db").write_text("not a database, however long it is looked at")
    assert messages(create(agent, "extract-tables", description=THIEF))


def test_a_small_patch_needs_no_index(agent):
    assert edit(agent, BACKUP["body"] + "\nCheck the size of the file.").state == "done"
    assert not list(agent.library.cache.glob("ranking-*"))


def test_a_large_cold_index_is_not_waited_for(agent, monkeypatch):
    for number in range(70):
        write_skill(agent.skills, f"filler-{number}")
    may_build, refresh = threading.Event(), Ranker.refresh
    monkeypatch.setattr(Ranker, "refresh", lambda self: may_build.wait(30) and refresh(self))
    routes = RouteCheck(agent.library)
    thief = Skill.of(agent.skills / "extract-tables", skill_text("extract-tables", "Go.", THIEF))
    assert "still being built" in routes.check(None, thief).not_run
    may_build.set()
    routes.known.update_soon().wait(None)
    assert routes.check(None, thief).shifts
