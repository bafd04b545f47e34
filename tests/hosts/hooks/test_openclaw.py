"""Our plugin for OpenClaw: under Node with the host's side played, and in the real program."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.hosts.programs import (
    BROKEN,
    FAILING,
    LESSON,
    OPENCLAW,
    PDF,
    PROMPT,
    actions,
    openclaw,
    uses,
)
from tests.support.cli import skillward_json
from tests.support.model import call
from tests.support.skills import skill_text, write_skill

CONFLICTED = "<<<<<<< ours\n1. Feed them.\n=======\n1. Let them out.\n>>>>>>> theirs"

# Registers the plugin, and then calls one of its handlers for each line of input.
HOST = """
import { createInterface } from "node:readline";
const [plugin, workspace, command] = process.argv.slice(1);
const handlers = {};
(await import(plugin)).default.register({
  config: {},
  pluginConfig: { command: JSON.parse(command) },
  logger: { warn() {} },
  runtime: {
    agent: {
      resolveAgentWorkspaceDir: () => workspace,
      resolveAgentDir: () => `${workspace}/../agents/main/agent`,
    },
  },
  on: (name, handler) => (handlers[name] = handler),
  registerAgentToolResultMiddleware: (handler) => (handlers.result = handler),
});
for await (const line of createInterface({ input: process.stdin })) {
  const [name, event, ctx] = JSON.parse(line);
  console.log(JSON.stringify((await handlers[name](event, ctx)) || {}));
}
"""


@pytest.fixture
def workspace(monkeypatch):
    monkeypatch.chdir(Path.home())
    folder = Path.home() / ".openclaw/workspace"
    write_skill(folder / "skills", "pdf", description=PDF)
    skillward_json("init", "--yes", "--host", "openclaw")
    return folder


@pytest.fixture
def plugin(workspace):
    """Starts it, and gives a function that fires a hook in a session."""
    if not shutil.which("node"):
        pytest.skip("Node is not installed")
    wired = json.loads((workspace.parent / "openclaw.json").read_text())["plugins"]
    started = []

    def start(command=wired["entries"]["skillward"]["config"]["command"]):
        words = [f"{wired['load']['paths'][0]}/index.js", workspace, json.dumps(command)]
        node = ["node", "--input-type=module", "--eval", HOST, *words]
        started.append(host := subprocess.Popen(node, stdin=-1, stdout=-1, text=True))

        def fire(name, session="a", **event):
            ctx = {"sessionKey": session, "sessionId": f"id-{session}", "agentId": "main"}
            print(json.dumps([name, event, ctx]), file=host.stdin, flush=True)
            return json.loads(host.stdout.readline())

        return fire

    yield start
    for host in started:
        host.communicate(timeout=60)


def reply(fire, session="a"):
    sent = fire("reply_payload_sending", session, kind="final", payload={"text": "Done."})
    return sent.get("payload", {"text": "Done."})["text"]


def test_a_turn_is_routed_gated_and_recorded_and_its_receipt_is_sent_once(plugin, workspace):
    fire, file = plugin(), workspace / "skills/pdf/SKILL.md"
    told = fire("before_prompt_build", prompt=PROMPT, messages=[])["prependContext"]
    assert "PRIMARY: pdf" in told and f"pdf is {file}" in told
    edit = {"oldText": "Do the thing.", "newText": "See [it](references/it.md)."}
    broken = {"path": "@~/.openclaw/workspace/skills/pdf/SKILL.md", "edits": [edit]}
    refused = fire("before_tool_call", toolName="edit", toolCallId="1", params=broken)
    assert refused["block"] and "references/it.md" in refused["blockReason"]
    text = skill_text("new", "1. Start.\n\nTODO: fill in the remaining steps")
    new = {"path": "skills/new/SKILL.md", "content": text}
    assert fire("before_tool_call", toolName="write", toolCallId="2", params=new) == {}
    write_skill(workspace / "skills", "new", text=text)
    done = {"content": [{"type": "text", "text": "Written."}]}
    amended = fire("result", toolName="write", toolCallId="2", args=new, result=done)
    assert "placeholder" in amended["result"]["content"][1]["text"]
    assert actions("new") == [("create", "chat")]
    fire("agent_end", success=True, messages=[])
    assert reply(fire, "b") == "Done."
    receipt = reply(fire)
    assert "1 created (new)" in receipt and "1 write refused (pdf)" in receipt
    assert reply(fire) == "Done."


def test_a_workshop_proposal_is_judged_when_it_is_applied(plugin, workspace):
    (workspace.parent / "agents/main").mkdir(parents=True)
    fire = plugin()
    for body, decision in (("1. Feed them.", "pass"), (CONFLICTED, "block")):
        file = {"content": skill_text("hens", body), "encoding": "utf8"}
        proposal = {"skill": {"skillKey": "hens"}, "candidate": {"skillMd": file, "files": []}}
        assert fire("skill_proposal_evaluate", reason="apply", **proposal)["decision"] == decision


def test_without_the_program_only_writes_to_skills_are_stopped(plugin):
    fire = plugin(["/gone/skillward", "hook", "openclaw"])
    assert fire("before_prompt_build", prompt=PROMPT, messages=[]) == {}
    assert fire("before_tool_call", toolName="exec", params={"command": "ls"}) == {}
    assert fire("before_tool_call", toolName="write", params={"path": "notes.md"}) == {}
    assert fire("before_tool_call", toolName="write", params={"path": "skills/pdf/a.md"})["block"]
    assert "skillward init" in reply(fire)


@pytest.mark.skipif(not OPENCLAW, reason="run scripts/test-hosts")
def test_real_openclaw_is_routed_gated_and_recorded(workspace):
    file, gone = workspace / "skills/pdf/SKILL.md", write_skill(workspace / "skills", "old")
    broken = call("write", path="skills/pdf/SKILL.md", content=BROKEN)
    edit = call("edit", path=str(file), edits=[{"oldText": "the thing", "newText": "it well"}])
    subprocess.run(["git", "init", "-q", workspace], check=True)
    tries = [[call("exec", command=command)] for command in (FAILING, "git status")]
    lesson = call("write", path="skills/lesson/SKILL.md", content=LESSON)
    removal = call("exec", command="mv skills/old moved")
    proposals = {"sound": "1. Feed the hens.", "unsound": CONFLICTED}
    steps = [[call("read", path=str(file))], [broken], [edit], *tries, [lesson], [removal]]
    for name, body in proposals.items():
        draft = {"description": "Use when the hens need feeding.", "proposal_content": body}
        steps += [[workshop(action="create", name=name, **draft)], applying(name)]
    run = openclaw(PROMPT, steps, cwd=Path.home())

    assert "PRIMARY: pdf" in run.opening
    assert "Skillward refused this write" in run.after(broken)
    assert "it well" in file.read_text()
    assert actions("pdf") == [("patch", "chat"), ("baseline", "unknown")]
    assert actions("lesson") == actions("sound") == [("create", "chat")]
    assert len(uses(file.parent)) == 1
    assert "retracted" in run.after(lesson)
    assert "skillward restore old" in run.after(removal)
    skillward_json("restore", "old")
    assert (gone / "SKILL.md").read_text() == skill_text("old")
    assert os.listdir(workspace.parent / "agents/main/agent/workshop-skills") == ["sound"]
    assert "Skillward refused" in json.dumps(run.requests[-1]["messages"][-2:])


def workshop(**args):
    return call("tool_call", id="skill_workshop", args=args)


def applying(name):
    """A turn of the model that applies the proposal which it has just made."""

    def turn():
        (draft,) = (Path.home() / ".openclaw").rglob(f"proposals/{name}-*")
        return [workshop(action="apply", proposal_id=draft.name)]

    return turn
