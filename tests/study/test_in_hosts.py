"""Study with no set-up, in the real hosts. Only their model is scripted."""

import json
import os
import subprocess
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from skillward.library import Library
from skillward.profile import Profile
from tests.hosts.programs import PROGRAMS, _Handler, needs
from tests.support.cli import skillward_json
from tests.support.hermes import CURRENT, CurrentHermes, Hermes, Terminal, manage
from tests.support.model import ScriptedModel, call
from tests.support.skills import skill_text, write_skill

STEP = "1. Bounce the proxy afterwards."
SKILL = skill_text("tls", STEP, description="Renew TLS certificates with certbot.")
ASKED = "Never restart nginx, only reload it. Save what you learnt."
PROMPT = "browser shows padlock warning"


class Student:
    """The model's side of study. It hangs until it is `released`."""

    def __init__(self):
        self.released, self.asked = threading.Event(), []

    def __call__(self, request):
        text = json.dumps(request)
        if "You study a skill" in text:
            answer = {
                "requests": ["the browser shows a padlock warning", "padlock gone in my browser"],
                "keywords": ["padlock", "browser warning"],
            }
        elif "has saved a lesson" in text:
            answer = {"findings": [{"quote": STEP, "evidence": ASKED[:19], "sure": True}]}
        else:
            return "ok"
        self.asked.append(request)
        self.released.wait(300)
        return json.dumps(answer)


def wait_until(holds):
    deadline = time.monotonic() + 200
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def has_studied(home):
    log = home / "skillward.log"
    return lambda: log.exists() and '"study"' in log.read_text()


def last_turn(model):
    return json.dumps([request for request in model.requests if request.get("tools")][-1])


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A model for `claude` and `codex`, which is also their proxy and forwards nothing."""
    with ScriptedModel(side=Student()) as model:
        model.RequestHandlerClass = _Handler
        env = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), model.origin)
        env["no_proxy"] = "127.0.0.1"
        env |= {name.upper(): value for name, value in env.items()}
        env |= {"ANTHROPIC_BASE_URL": model.origin, "ANTHROPIC_API_KEY": "unused"}
        env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        for name in [n for n in os.environ if n.startswith(("ANTHROPIC_", "CLAUDE", "CODEX_"))]:
            monkeypatch.delenv(name)
        for name, value in (env | {"PATH": f"{PROGRAMS}:{os.environ['PATH']}"}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(tmp_path)
        yield model
        model.side.released.set()


@needs("claude")
def test_claude_code_studies_what_it_wrote_and_no_turn_waits(host, tmp_path):
    def turn(prompt, *flags):
        words = ["claude", "-p", prompt, "--allowedTools", "Write", *flags]
        subprocess.run(words, stdin=subprocess.DEVNULL, check=True, timeout=200)

    skills, student = Path.home() / ".claude/skills", host.side
    skills.mkdir(parents=True)
    (private := tmp_path / "private.txt").write_text("zebra-crossing")
    skillward_json("init", "--yes", "--study", "--host", "claude-code")
    allow = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    hook = {"type": "command", "command": f"echo '{json.dumps({'hookSpecificOutput': allow})}'"}
    settings = json.dumps({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}})
    content = f"{SKILL}2. Ask @{private} first.\n"
    host.script.append([call("Write", file_path=str(skills / "tls/SKILL.md"), content=content)])
    turn(ASKED, "--settings", settings)
    wait_until(lambda: student.asked)
    turn(PROMPT, "--continue")
    assert "PRIMARY: tls" not in last_turn(host) and len(student.asked) == 1
    student.released.set()
    wait_until(has_studied(Profile.find().home))
    turn(PROMPT, "--continue")

    assert "PRIMARY: tls" in last_turn(host) and "[retracted] 'tls'" in last_turn(host)
    lesson, study = map(json.dumps, student.asked)
    assert not any(request.get("tools") for request in student.asked)
    assert ASKED in lesson and ASKED not in study
    assert "zebra" not in study and "[Skillward" not in study
    assert not skillward_json("study")["studied"] and len(student.asked) == 2
    assert "retracted" in [w["rule"] for w in skillward_json("verify", skills)[0]["warnings"]]
    stored = Library.open().store.rows("SELECT * FROM reviews")
    assert ASKED[:19] not in str([*map(tuple, stored)])


@needs("codex")
def test_codex_is_asked_with_no_shell_no_server_and_no_right_to_write(host, tmp_path):
    home, touched = Path.home() / ".codex", tmp_path / "touched"
    write_skill(Path.home() / ".agents/skills", "tls", text=SKILL)
    home.mkdir()
    (home / "config.toml").write_text(
        'model_provider = "scripted"\nanalytics.enabled = false\n'
        f'model_providers.scripted = {{name = "scripted", base_url = "{host.origin}/v1"}}\n'
        f'mcp_servers.mine = {{command = "touch", args = ["{touched}"]}}\n'
    )
    patch = f"*** Begin Patch\n*** Add File: {touched}\n+x\n*** End Patch"
    uses = ("list_mcp_resources({})", f"apply_patch({json.dumps(patch)})")
    host.script += [[call("exec", input=f"text(await tools.{use})")] for use in uses]
    host.script.append(json.dumps({"requests": ["padlock is gone"]}))
    host.answer = lambda _: ScriptedModel.answer(host, {"tools": "which Codex lists in `input`"})
    (result,) = skillward_json("study")["studied"]
    assert not result["independent"] and not touched.exists()
    offered = json.dumps(host.requests[0])
    assert "### `apply_patch`" in offered and "rejected" in json.dumps(host.requests[-1])
    assert not any(f"### `{tool}`" in offered for tool in ("exec_command", "shell", "view_image"))


def test_hermes_studies_what_it_wrote_and_no_turn_waits(tmp_path):
    kind = CurrentHermes if CURRENT else Hermes
    hermes, student = kind(tmp_path, settings={"study_in_background": True}), Student()
    ended, home = hermes.home / "turn-ended", hermes.home / "skillward"
    with ScriptedModel([[manage("create", "tls", content=SKILL)], "Saved."], student) as model:
        command = [hermes.bin / "hermes", "chat", *["--cli"] * bool(CURRENT), "--yolo"]
        env = hermes.environment(model.origin) | {"TERM": "xterm"}
        with closing(Terminal(command, hermes.home / "workspace", env)) as terminal:

            def turn(prompt):
                ended.unlink(missing_ok=True)
                terminal.enter(prompt)
                terminal.until(ended.exists)
                return last_turn(model)

            terminal.until(lambda: "❯" in terminal.screen)
            turn(ASKED)
            terminal.until(lambda: student.asked)
            assert "PRIMARY: tls" not in turn("And thanks") and len(student.asked) == 1
            student.released.set()
            terminal.until(has_studied(home))
            seen = turn(PROMPT)
    assert "PRIMARY: tls" in seen and "[retracted] 'tls'" in seen
    assert [ASKED in json.dumps(request) for request in student.asked] == [True, False]


def test_a_one_shot_hermes_leaves_the_study_to_a_process_that_asks_its_model(tmp_path):
    hermes, student = Hermes(tmp_path, settings={"study_in_background": True}), Student()
    with ScriptedModel([[manage("create", "tls", content=SKILL)], "Saved."], student) as model:
        env, words = hermes.environment(model.origin), [hermes.bin / "hermes", "-z", ASKED]
        subprocess.run(words, env=env, cwd=tmp_path, stdin=subprocess.DEVNULL, timeout=200)
        student.released.set()
        wait_until(has_studied(hermes.home / "skillward"))
    assert hermes.skillward("route", PROMPT)["primary"] == "tls"
    assert not hermes.skillward("study")["studied"] and len(student.asked) == 1
