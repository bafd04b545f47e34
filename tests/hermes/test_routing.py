"""Routing in real Hermes: what the model receives, what it is held to, and what is recorded."""

import json
from types import SimpleNamespace

import pytest

from tests.ranking.ollama_server import ollama_server
from tests.routing.library import BODY, FILL_FORM, MIGRATE, PDF, SMALL_TALK, stock
from tests.support.cli import skillward_json
from tests.support.hermes import Hermes
from tests.support.model import call
from tests.support.skills import write_skill

PRIVATE = "zebrafish-quokka-7431"
# One process plays a whole conversation through Hermes's own agent, as the gateway does.
CONVERSATION = """
import json, os, sys
from hermes_cli.plugins import discover_plugins, get_plugin_command_handler
from agent.skill_commands import build_skill_invocation_message
from run_agent import AIAgent

discover_plugins()
agent = AIAgent(base_url=os.environ["SCRIPTED_MODEL_URL"], api_key="unused", provider="custom",
                model="scripted-model", quiet_mode=True, enabled_toolsets=["skills", "file"])
history = []
for prompt in sys.argv[1:]:
    command, _, rest = prompt.partition(" ")
    if handler := prompt.startswith("/") and get_plugin_command_handler(command[1:]):
        print(handler(rest))
        continue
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
    assert report(default.hermes, "inspect", "db-migrate")["execution_count"] == 0


def test_warn_records_and_blocks_nothing(default):
    assert default.run.result(default.early).ok
    assert (default.turn["enforcement_status"], default.turn["result"]) == ("warned", "complete")
    assert default.turn["primary_loaded_before_task_tools"] is False


def test_the_use_is_mirrored_beside_hermes_own_counts(default):
    record = json.loads((default.hermes.skills / ".usage.json").read_text())["pdf-forms"]
    assert (record["execution_count"], record["success_rate"], record["use_count"]) == (1, 1.0, 1)


def test_the_state_folder_holds_no_text_of_the_prompt(default):
    files = [path for path in (default.hermes.home / "skillward").rglob("*") if path.is_file()]
    state = b"".join(path.read_bytes() for path in files)
    assert default.turn["task_hash"].encode() in state
    assert not [text for text in ("quokka", FILL_FORM) if text.encode() in state]


def test_a_follow_up_in_a_new_process_keeps_the_skill(tmp_path):
    hermes = stocked(tmp_path, settings={"enforcement_mode": "off"})
    work = shell()
    first = hermes.ask(FILL_FORM, [[work], "Half done."], chat=True)
    assert first.result(work).ok
    assert last_turn(hermes)["enforcement_status"] == "disabled"
    second = hermes.ask("mach weiter", resume=first.session_id)
    assert "method=followup" in second.prompt
    assert "PRIMARY: pdf-forms" in second.prompt


def test_a_conversation_is_told_of_each_skill_once(tmp_path):
    hermes = stocked(tmp_path)
    needs = "metadata: {hermes: {requires_tools: [terminal]}}\n"
    write_skill(hermes.skills, "kube", description="Restart Kubernetes pods.", extra=needs)
    guide, missing = view("skillward:skillward"), call("read_file", path="no-such-file")
    prompts = [FILL_FORM, "fix it", SMALL_TALK, "continue", "/db-migrate go", MIGRATE]
    prompts += ["restart the Kubernetes pods", "/skill-router audit", "/skillward doctor"]
    script = [[view("pdf-forms")], "Done.", [missing], "Failed.", [guide]]
    run = hermes.run("-c", CONVERSATION, *prompts, script=script, program="python")
    sent = [m["content"] for m in run.requests[-1]["messages"] if m["role"] == "user"]
    assert ["[Skill Router" in prompt for prompt in sent] == [True] + [False] * 6
    assert run.result(guide).data["name"] == "skillward:skillward"
    assert "the work failed" in run.stdout
    assert "Overall: PASS" in run.stdout
    used = [report(hermes, "inspect", name) for name in ("pdf-forms", "db-migrate")]
    assert [(u["execution_count"], u["success_rate"]) for u in used] == [(1, 0.0), (1, None)]


def test_primary_blocks_until_the_skill_and_its_dependency_are_loaded(tmp_path):
    """In `model` mode, and set in the old plugin's settings."""
    old = {"enforcement_mode": "primary", "routing_mode": "model"}
    config = {
        "plugins": {"entries": {"skill-router": {"settings": old}}},
        "auxiliary": {"skill_router_planner": {"model": "planner"}},
    }
    hermes = stocked(tmp_path, config=config)
    write_skill(hermes.skills, "db-migrate", extra="requirements: {skills: [pdf-forms]}\n")
    write_skill(hermes.skills, "z/pdf-forms", description=PDF)  # makes the bare name ambiguous
    reads = [call("read_file", path=name) for name in "ab"]
    dependency, later = view("./pdf-forms"), shell()
    script = [reads, [dependency, view("db-migrate")], [later], "Done."]
    run = hermes.ask("Sort out the usual.", script, side=lambda _: '{"primary": "db-migrate"}')
    assert "method=model" in run.prompt
    assert "1. SUPPORTING: ./pdf-forms\n2. PRIMARY: db-migrate" in run.prompt
    assert [r["model"] for r in run.requests if not r.get("tools")] == ["planner"]
    assert all("db-migrate" in run.result(read).data["error"] for read in reads)
    assert run.result(dependency).ok and run.result(later).ok
    turn = last_turn(hermes)
    assert (turn["enforcement_status"], turn["block_count"]) == ("satisfied", 1)


def test_all_waits_for_the_whole_plan_and_then_gives_way(tmp_path):
    """In `hybrid` mode."""
    with ollama_server() as server:
        settings = {"enforcement_mode": "all", "routing_mode": "hybrid", **server.settings}
        hermes = stocked(tmp_path, settings=settings)
        tries = [shell(f"echo {number}") for number in range(3)]
        script = [[view("pdf-forms")], *([made] for made in tries), "Done."]
        run = hermes.ask(f"{FILL_FORM}, then {MIGRATE}", script)
    assert "method=hybrid" in run.prompt
    assert [run.result(made).ok for made in tries] == [False, False, True]
    assert last_turn(hermes)["enforcement_status"] == "exhausted"


def test_embeddings_find_a_skill_that_shares_no_word(tmp_path):
    with ollama_server() as server:
        server.same = {"shrink": "resize", "snapshots": "images", "trim": "crop"}
        hermes = stocked(tmp_path, settings={"routing_mode": "embedding", **server.settings})
        run = hermes.ask("shrink and trim snapshots")
    assert "method=embedding" in run.prompt
    assert "PRIMARY: resize-images" in run.prompt


def test_a_server_that_hangs_does_not_hold_the_turn(tmp_path):
    with ollama_server() as server:
        server.open.clear()
        settings = {"routing_mode": "hybrid", "embedding_timeout_seconds": 0.3, **server.settings}
        hermes = stocked(tmp_path, settings=settings)
        run = hermes.ask(FILL_FORM)
        assert server.requests
    assert "method=deterministic policy=valid catalog=4 fallback=embedding_" in run.prompt
    assert "PRIMARY: pdf-forms" in run.prompt
    assert last_turn(hermes)["mode_fallback"].startswith("embedding_")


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


def test_the_old_name_is_left_to_the_old_plugin_while_it_is_enabled(tmp_path):
    hermes = Hermes(tmp_path, config={"plugins": {"enabled": ["skillward", "skill-router"]}})
    assert "invalid choice: 'skill-router'" in hermes.run("skill-router", "status").stderr
