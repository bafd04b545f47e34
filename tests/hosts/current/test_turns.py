"""Hermes 0.22 calls each hook on a new thread, and puts plugins' tools behind `tool_search`."""

import json
from types import SimpleNamespace

import pytest

from tests.routing.library import FILL_FORM, stock
from tests.support.hermes import CurrentHermes, needs_current_hermes
from tests.support.model import call
from tests.support.skills import skill_text, write_skill

pytestmark = needs_current_hermes

# Conversations of several people in one process, through Hermes's own dispatcher.
INTERLEAVED = """
import json, sys
from hermes_cli.middleware import run_tool_execution_middleware
from hermes_cli.plugins import discover_plugins, invoke_hook
from tools.skill_manager_tool import skill_manage
from tools.skill_provenance import reset_current_write_origin, set_current_write_origin

def ids(name):
    return dict(session_id=name.partition("/")[0], task_id=name, turn_id=name)

def begin(name, sender, first=True):
    invoke_hook("pre_llm_call", **ids(name), user_message="Hi", conversation_history=[],
                is_first_turn=first, model="m", platform="telegram", sender_id=sender)

def create(name, skill):
    args = dict(action="create", name=skill, content=sys.argv[1].replace("demo", skill))
    run_tool_execution_middleware("skill_manage", args, lambda given: skill_manage(**given),
                                  **ids(name), tool_call_id=skill)

def end(name, reply=True):
    known = dict(ids(name), platform="telegram")
    told = reply and invoke_hook("transform_llm_output", **known, response_text="")
    invoke_hook("on_session_end", **known)
    return "".join(told or ())

discover_plugins()
names, replies = ["ann", "bob", "cy", "dee"], {}
for name in names:
    begin(name, name)
for name in names:
    create(name, f"by-{name}")
for name in names:
    replies[name] = end(name)
token = set_current_write_origin("background_review")
begin("ann/review", "", first=False), create("ann/review", "reviewed"), end("ann/review", False)
reset_current_write_origin(token)
for name, sender in ("bob-new", "bob"), ("ann-new", "ann"), ("ann/again", "ann"):
    begin(name, sender, first="new" in name)
    replies[name] = end(name)
print(json.dumps(replies))
"""


def test_each_receipt_reaches_its_own_conversation_once(tmp_path):
    run = CurrentHermes(tmp_path).run("-c", INTERLEAVED, skill_text(), program="python")
    assert run.returncode == 0, run.stderr
    replies, people = json.loads(run.stdout), ("ann", "bob", "cy", "dee")
    assert [[name for name in people if f"by-{name}" in replies[p]] for p in people] == [
        [name] for name in people
    ]
    assert [name for name, reply in replies.items() if "reviewed" in reply] == ["ann-new"]


@pytest.fixture(scope="module")
def turn(tmp_path_factory):
    hermes = CurrentHermes(
        tmp_path_factory.mktemp("home"),
        settings={"enforcement_mode": "all"},
        config={"skills": {"auto_load": ["release-notes"]}},
    )
    stock(hermes.skills)
    needs = "metadata: {hermes: {requires_tools: [terminal]}}\n"
    write_skill(hermes.skills, "kube", description="Restart Kubernetes pods.", extra=needs)
    describe = call("tool_describe", names=["verify_skill"])
    verify = {"name": "verify_skill", "arguments": {"skill_name": "pdf-forms"}}
    bridged, early = call("tool_call", calls=[verify]), call("read_file", path="x")
    run = hermes.chat(
        FILL_FORM,
        "Use the kube skill to restart the Kubernetes pods",
        "write the release notes",
        "Use the db-migrate skill",
        script=[[describe], [bridged], [early], "Done."],
        words=["--toolsets", "skills,file", "--skills", "db-migrate"],
    )
    asked = [r["messages"] for r in run.requests if r.get("tools")][-1]
    prompts = [message["content"] for message in asked if message["role"] == "user"]
    return SimpleNamespace(**locals())


def test_looking_for_a_tool_is_not_work_that_enforcement_holds(turn):
    assert "PRIMARY: pdf-forms" in turn.prompts[0]
    assert "skill_name" in turn.run.result(turn.describe).text
    assert turn.run.result(turn.bridged).data["skill"] == "pdf-forms"
    assert "pdf-forms" in turn.run.result(turn.early).data["error"]


def test_a_skill_that_hermes_withholds_or_has_preloaded_is_not_named(turn):
    added = [prompt.partition("\n")[2] for prompt in turn.prompts[1:]]
    names = ("kube", "release-notes", "db-migrate")
    assert [f"PRIMARY: {name}" in text for name, text in zip(names, added, strict=True)] == [
        False
    ] * 3


def test_the_plugins_own_skills_are_listed_with_descriptions(turn):
    assert "- skillward:skillward: For a refused" in turn.asked[0]["content"]
