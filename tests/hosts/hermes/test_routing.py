"""Routing in real Hermes: what the model receives, what it is held to, and what is recorded."""

import json
from types import SimpleNamespace

import pytest

from tests.routing.library import BODY, FILL_FORM, MIGRATE, PDF, SMALL_TALK, stock
from tests.routing.ollama_server import ollama_server
from tests.support.cli import skillward_json
from tests.support.hermes import Hermes
from tests.support.model import call
from tests.support.skills import write_skill

PRIVATE = "zebrafish-quokka-7431"
# One process plays through Hermes's own agent, as the gateway does. `@HOME` starts a conversation.
CONVERSATIONS = """
import os, sys
from agent.skill_commands import build_skill_invocation_message
from hermes_cli.plugins import discover_plugins, get_plugin_command_handler
from hermes_state import SessionDB
from pathlib import Path
from run_agent import AIAgent

discover_plugins()
print("Answers to skill-router:", bool(get_plugin_command_handler("skill-router")))
for prompt in sys.argv[1:]:
    command, _, rest = prompt.partition(" ")
    if prompt.startswith("@"):
        os.environ["HERMES_HOME"], history = prompt[1:], []
        agent = AIAgent(base_url=os.environ["SCRIPTED_MODEL_URL"], api_key="unused",
                        provider="custom", model="scripted-model", quiet_mode=True,
                        enabled_toolsets=["skills", "file"],
                        session_db=SessionDB(Path(prompt[1:], "state.db")))
    elif prompt == "/compress":
        history, _ = agent._compress_context(history, None, force=True)
    elif handler := prompt.startswith("/") and get_plugin_command_handler(command[1:]):
        print(handler(rest))
    else:
        if prompt.startswith("/"):
            prompt = build_skill_invocation_message(command, rest)
        history = agent.run_conversation(prompt, conversation_history=history)["messages"]
"""


def stocked(home, **options):
    hermes = Hermes(home, **options)
    stock(hermes.skills)
    return hermes


def report(hermes, *words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HERMES_HOME", str(hermes.home))
        return skillward_json(*words)


def last_turn(hermes):
    return report(hermes, "audit", "last")["turns"][0]


def view(name):
    return call("skill_view", name=name)


def shell(command="echo done"):
    return call("terminal", command=command)


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    """The default settings. The agent starts work, then loads the skill; a review follows."""
    hermes = stocked(tmp_path_factory.mktemp("home"))
    early = shell()
    script = [[early], [view("pdf-forms")], [shell()], "Filled."]
    review = [[view("db-migrate")], "Nothing to save."]
    run = hermes.ask(f"{FILL_FORM} for {PRIVATE}", script, review=review)
    return SimpleNamespace(hermes=hermes, run=run, early=early, turn=last_turn(hermes))


def test_the_model_is_told_the_right_skill_and_none_of_its_text(default):
    assert "1. PRIMARY: pdf-forms\n[/Skill Router]" in default.run.prompt
    assert "method=deterministic" in default.run.prompt
    assert BODY not in json.dumps(default.run.requests[0])
    assert not [line for line in default.hermes.log() if line["event"] == "error"]


def test_the_review_is_neither_routed_nor_counted(default):
    prompts = [m["content"] for m in default.run.requests[-1]["messages"] if m["role"] == "user"]
    assert len(prompts) == 2
    assert "[Skill Router" not in prompts[-1]
    assert len(report(default.hermes, "audit")["turns"]) == 1
    usage = json.loads((default.hermes.skills / ".usage.json").read_text())
    assert usage["db-migrate"]["view_count"] == 1
    assert not usage["db-migrate"].get("execution_count")


def test_warn_records_and_blocks_nothing(default):
    assert default.run.result(default.early).ok
    assert (default.turn["enforcement_status"], default.turn["result"]) == ("warned", "complete")
    assert default.turn["primary_loaded_before_task_tools"] is False


def test_the_use_is_mirrored_beside_hermes_own_counts(default):
    record = json.loads((default.hermes.skills / ".usage.json").read_text())["pdf-forms"]
    # Nobody has said that the work was right, so there is no rate yet.
    assert (record["execution_count"], record["success_rate"], record["use_count"]) == (1, None, 1)


def test_the_state_folder_holds_no_text_of_the_prompt(default):
    files = [path for path in (default.hermes.home / "skillward").rglob("*") if path.is_file()]
    state = b"".join(path.read_bytes() for path in files)
    assert default.turn["task_hash"].encode() in state
    assert not [text for text in ("quokka", FILL_FORM) if text.encode() in state]


def converse(hermes, *prompts, **options):
    return hermes.run("-c", CONVERSATIONS, *prompts, program="python", **options)


def sent(run, prompt):
    """That prompt as the model first received it."""
    last = (request["messages"][-1] for request in run.requests if request.get("tools"))
    return next(m["content"] for m in last if m["role"] == "user" and prompt in m["content"])


def read(path):
    return call("read_file", path=str(path))


def test_a_conversation_is_told_of_each_skill_once_and_again_after_compression(tmp_path):
    rotating = {"in_place": False, "protect_first_n": 0, "protect_last_n": 1}
    hermes = stocked(tmp_path, config={"compression": rotating})
    needs = "metadata: {hermes: {requires_tools: [terminal]}}\n"
    write_skill(hermes.skills, "kube", description="Restart Kubernetes pods.", extra=needs)
    untold = ["fix it", SMALL_TALK, "continue", "/db-migrate go", MIGRATE, "restart the pods"]
    prompts = [FILL_FORM, *untold, "write the release notes", "/compress", "mach weiter"]
    guide = view("skillward:skillward")
    script = [[view("pdf-forms")], "Done.", [read("no-such-file")], "Failed.", [guide]]
    commands = ["/skill-router audit", "/skillward doctor"]
    run = converse(hermes, f"@{hermes.home}", *prompts, *commands, script=script)
    assert "PRIMARY: pdf-forms" in sent(run, FILL_FORM)
    assert not [p for p in untold if "[Skill Router" in sent(run, p.removeprefix("/db-migrate "))]
    assert "method=followup" in sent(run, "mach weiter")
    assert "PRIMARY: release-notes" in sent(run, "mach weiter")
    assert len({turn["session_id"] for turn in report(hermes, "audit")["turns"]}) == 2
    assert run.result(guide).data["name"] == "skillward:skillward"
    assert "the work failed" in run.stdout
    assert "Overall: PASS" in run.stdout
    used = [report(hermes, "inspect", name) for name in ("pdf-forms", "db-migrate")]
    # The failed read came in a later turn, and ran none of the skill's programs.
    assert [(u["execution_count"], u["success_rate"]) for u in used] == [(1, None), (1, None)]


@pytest.fixture(scope="module")
def modes(tmp_path_factory):
    """A profile for each other mode and level of enforcement, all served by one process."""

    def profile(**options):
        hermes = stocked(tmp_path_factory.mktemp("home"), **options)
        for name in "abc":
            (hermes.home / name).write_text(name)
        return hermes

    old = {"settings": {"enforcement_mode": "primary", "routing_mode": "model"}}
    plugins = {"enabled": ["skillward", "skill-router"], "entries": {"skill-router": old}}
    planner = {"skill_router_planner": {"model": "planner"}}
    model = profile(config={"plugins": plugins, "auxiliary": planner})
    write_skill(model.skills, "db-migrate", extra="requirements: {skills: [pdf-forms]}\n")
    write_skill(model.skills, "z/pdf-forms", description=PDF)  # makes the bare name ambiguous
    early, later = [read(model.home / name) for name in "ab"], read(model.home / "c")
    loads = [view("./pdf-forms"), view("db-migrate")]
    with ollama_server() as server, ollama_server() as hanging:
        server.same = {"shrink": "resize", "snapshots": "images", "trim": "crop"}
        hanging.open.clear()
        hybrid = profile(
            settings={"routing_mode": "hybrid", "enforcement_mode": "all", **server.settings}
        )
        embedding = profile(
            settings={"routing_mode": "embedding", "enforcement_mode": "off", **server.settings}
        )
        impatient = {"routing_mode": "hybrid", "embedding_timeout_seconds": 0.3}
        hung = profile(settings=impatient | hanging.settings)
        tries = [read(hybrid.home / name) for name in "abc"]
        unheld = read(embedding.home / "a")
        run = converse(
            model,
            *(f"@{model.home}", "Sort out the usual."),
            *(f"@{hybrid.home}", f"{FILL_FORM}, then {MIGRATE}"),
            *(f"@{embedding.home}", "shrink and trim snapshots"),
            *(f"@{hung.home}", f"{FILL_FORM} today"),
            script=[
                *(early, loads, [later], "Done."),
                *([view("pdf-forms")], *([made] for made in tries), "Done."),
                *([unheld], "Done."),
            ],
            side=lambda _: '{"primary": "db-migrate"}',
        )
        assert hanging.requests
    return SimpleNamespace(**locals())


def test_model_mode_is_set_and_served_as_in_the_old_plugin(modes):
    prompt = sent(modes.run, "the usual")
    assert "method=model" in prompt
    assert "1. SUPPORTING: ./pdf-forms\n2. PRIMARY: db-migrate" in prompt
    assert [r["model"] for r in modes.run.requests if not r.get("tools")] == ["planner"]


def test_primary_blocks_until_the_skill_and_its_dependency_are_loaded(modes):
    assert all("db-migrate" in modes.run.result(made).data["error"] for made in modes.early)
    assert all(modes.run.result(made).ok for made in (*modes.loads, modes.later))
    turn = last_turn(modes.model)
    assert (turn["enforcement_status"], turn["block_count"]) == ("satisfied", 1)


def test_all_waits_for_the_whole_plan_and_then_gives_way(modes):
    assert "method=hybrid" in sent(modes.run, MIGRATE)
    assert [modes.run.result(made).ok for made in modes.tries] == [False, False, True]
    assert last_turn(modes.hybrid)["enforcement_status"] == "exhausted"


def test_embeddings_find_a_skill_that_shares_no_word(modes):
    assert "method=embedding" in sent(modes.run, "snapshots")
    assert "PRIMARY: resize-images" in sent(modes.run, "snapshots")


def test_off_holds_nothing(modes):
    assert modes.run.result(modes.unheld).ok
    assert last_turn(modes.embedding)["enforcement_status"] == "disabled"


def test_a_server_that_hangs_does_not_hold_the_turn(modes):
    prompt = sent(modes.run, "today")
    assert "method=deterministic policy=valid catalog=4 fallback=embedding_" in prompt
    assert "PRIMARY: pdf-forms" in prompt
    assert last_turn(modes.hung)["mode_fallback"].startswith("embedding_")


def test_the_old_name_is_left_to_the_old_plugin_while_it_is_enabled(modes):
    assert "Answers to skill-router: False" in modes.run.stdout


def test_two_profiles_share_nothing(default):
    work = Hermes(default.hermes.home / "profiles/work", settings={"enforcement_mode": "all"})
    write_skill(work.skills, "paperwork", description=PDF)
    run = default.hermes.run("-p", "work", "-z", FILL_FORM)
    assert "PRIMARY: paperwork" in run.prompt
    assert "pdf-forms" not in json.dumps(run.requests)
    audit = default.hermes.run("-p", "work", "skill-router", "audit", "--json")
    (turn,) = json.loads(audit.stdout)["turns"]
    assert (turn["profile"], turn["enforcement_mode"]) == ("work", "all")
    assert report(default.hermes, "audit")["turns"] == [default.turn]
