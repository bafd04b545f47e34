"""The blind review and the remote verifier, over real HTTP on loopback. The model is scripted."""

import json
import os
import select
import socket
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest

from skillward.profile import Profile
from skillward.services.chat import same_model
from skillward.verify import server
from skillward.verify.server import VerifierServer
from tests.support.agent import Agent
from tests.support.cli import skillward, skillward_json
from tests.support.hermes import manage
from tests.support.skills import write_skill
from tests.verify.support import (
    Site,
    completion,
    configure,
    declaring,
    needs_sandbox,
    remark,
    rules,
    serving,
)

STEP = "1. Delete the old folder, then copy it."
FLAW = "The dashboard always runs on port 8648."
TOKEN = "a-token-for-these-tests"
SECRET = "ghp_" + "q7Vx2LmN0tR3a1Zp9RkT4wYb8HcJ5sDf6GeA"


@pytest.fixture
def model():
    with serving(Site(lambda request: completion([]))) as site:
        site.settings = {"second_model_url": f"{site.url}/v1", "second_model": "second-model"}
        configure(**site.settings)
        yield site


def verify(folder, *options, exit_code=0):
    return skillward_json("verify", folder, *options, exit_code=exit_code)[0]


def test_a_finding_must_quote_a_line_that_exists(tmp_path, model):
    answer = json.dumps({"findings": [remark("old  folder, then"), remark("Format the disk.")]})
    model.answer = lambda _: completion(f"<think>{{}}</think>\n```json\n{answer}\n```")
    verdict = verify(write_skill(tmp_path, body=STEP), "--review")
    assert [(w["rule"], w["line"]) for w in verdict["warnings"]] == [("review", 6)]
    (stage,) = verdict["stages"]
    assert (stage["model"], stage["independent"]) == ("second-model", True)
    assert "dropped 1 finding" in stage["summary"]


def test_a_quote_may_span_lines_if_all_of_them_exist(tmp_path, model):
    model.answer = lambda _: completion([remark(f"{STEP}\n2. Rest."), remark("2. Rest.\n3. Run.")])
    verdict = verify(write_skill(tmp_path, body=f"{STEP}\n2. Rest."), "--review")
    assert [warning["line"] for warning in verdict["warnings"]] == [6]


def test_it_sees_the_facts_and_no_secret_and_clears_nothing(tmp_path, model, monkeypatch):
    monkeypatch.setenv("DEMO_KEY", "key")
    configure(**model.settings, second_model_key_env="DEMO_KEY")
    folder = write_skill(tmp_path, body=f"{FLAW}\n\nUse `{SECRET}`.")
    verify(folder, exit_code=1)
    assert not model.seen
    assert rules(verify(folder, "--review", exit_code=1)) == ["secret", "magic-constant"]
    (request,) = model.seen
    material = json.loads(request.body["messages"][1]["content"])
    assert FLAW in material["skill"] and "8648" in material["checks"][0]
    assert SECRET not in str(request.body) and request.headers["Authorization"] == "Bearer key"


@pytest.mark.parametrize(
    "reply",
    [
        completion("Looks good to me!"),
        completion('{"verdict": "pass"}'),
        completion('{"findings": [{"quote": "Delete the old'),
        completion([remark("Format the disk."), remark("the")]),
        (200, {"choices": []}),
        (200, "<html>"),
        (500, {}),
        (307, {}, ("Location", "/elsewhere")),
    ],
)
def test_a_bad_answer_is_not_a_review(tmp_path, model, reply):
    model.answer = lambda _: reply
    verdict = verify(write_skill(tmp_path, body=STEP), "--review")
    assert verdict["status"] == "unverified" and "stages" not in verdict
    assert verdict["not_run"][0].startswith("review: not reviewed") and len(model.seen) == 1


def test_a_time_out_is_not_a_review_and_leaves_the_last_one_on_record(tmp_path, model):
    folder, done = write_skill(tmp_path, body=STEP), threading.Event()
    model.answer = lambda _: completion([remark(STEP)])
    verify(folder, "--review")
    model.answer = lambda _: done.wait(30) and completion([])
    configure(**model.settings, review_timeout_seconds=0.1)
    verdict = verify(folder, "--review")
    done.set()
    assert "did not answer within 0.1 s" in verdict["not_run"][0]
    assert skillward_json("list", "--skills", folder)[0]["verification_status"] == "degraded"


def test_a_server_that_refuses_the_schema_is_asked_without(tmp_path, model):
    model.answer = lambda r: (400, {}) if "response_format" in r.body else completion([])
    assert verify(write_skill(tmp_path), "--review")["status"] == "verified"


@pytest.mark.parametrize("answering", ["vendor/A-Model", ""])
def test_the_author_is_not_independent_and_old_lines_refuse_no_edit(
    tmp_path, model, monkeypatch, answering
):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path))
    agent = Agent(tmp_path, **model.settings, review_writes=True, gate_mode="block")
    file = write_skill(agent.skills, body=f"{STEP}\n2. Rest.") / "SKILL.md"
    model.answer = lambda _: completion([remark(STEP), remark("3. Burn it all.")], answering)
    agent.do(manage("patch", "demo", old_string="2. Rest.", new_string="2. Nap."))
    agent.do(manage("patch", "demo", old_string="2. Nap.", new_string="2. Nap.\n3. Burn it all."))
    assert file.read_text().endswith("2. Nap.\n")
    assert verify(file, "--review")["stages"][0]["independent"] is False


def test_names_of_one_model():
    assert same_model("openai/gpt-4o", "GPT-4o-2024-08-06")
    assert same_model("claude-sonnet-4-5-20250929", "anthropic/claude-sonnet-4.5")
    assert not same_model("gpt-4o", "gpt-4o-mini")


@pytest.fixture
def remote(tmp_path, model, monkeypatch):
    (tmp_path / "far").mkdir()
    (tmp_path / "far/config.yaml").write_text(json.dumps(model.settings))
    monkeypatch.setenv("SKILLWARD_TOKEN", TOKEN)
    with serving(VerifierServer(("127.0.0.1", 0), Profile(tmp_path / "far"), TOKEN, 1)) as far:
        configure(verification={"mode": "remote", "endpoint": far.url})
        yield far


def post(remote, path="/v1/run", token=TOKEN, **body):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.post(remote.url + path, headers=headers, trust_env=False, verify=False, **body)


@needs_sandbox
def test_serve_runs_both_stages_for_a_machine_that_can_run_neither(tmp_path, model, monkeypatch):
    model.answer = lambda _: completion([remark(STEP)])
    monkeypatch.setenv("SKILLWARD_TOKEN", TOKEN)
    tests = declaring(
        {"test_command": "od -An -tx1 a.bin", "expected_output_contains": "ff"}, "false"
    )
    folder = write_skill(tmp_path, body=STEP, extra=tests, files={"a.bin": b"\xff"})
    words = [Path(sys.executable).with_name("skillward"), "serve", "--port", "0", "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, env=dict(os.environ)) as process:
        try:
            started = json.loads(process.stdout.readline())
            monkeypatch.setenv("PATH", str(tmp_path))
            configure(verification_mode="remote", verification_endpoint=started["url"])
            verdict = verify(folder, "--run", "--review", exit_code=1)
        finally:
            process.kill()
    assert started["url"].startswith("http://127.0.0.1:") and not started["notes"]
    assert (rules(verdict), verdict["not_run"]) == (["test", "review"], [])


def test_serve_needs_a_token(monkeypatch):
    monkeypatch.setenv("SKILLWARD_TOKEN", "short")
    assert skillward("serve", "--port", 0).exit_code == 2


def test_unreachable_is_not_run_and_local_checks_hold(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLWARD_TOKEN", TOKEN)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        configure(verification_mode="remote", verification_endpoint=url)
        write_skill(tmp_path, "clean", extra=declaring("true"))
        write_skill(tmp_path, "flawed", FLAW, extra=declaring("true"))
        clean, flawed = skillward_json("verify", tmp_path, "--run", "--review")
    assert (clean["status"], flawed["status"]) == ("unverified", "degraded")
    assert ["cannot be reached" in reason for reason in clean["not_run"]] == [True, True]


def test_a_wrong_token_and_a_secret_each_keep_a_test_from_running(tmp_path, remote, monkeypatch):
    leaky = write_skill(tmp_path, "leaky", f"Use `{SECRET}`.", extra=declaring("true"))
    assert "is not sent" in verify(leaky, "--run", exit_code=1)["not_run"][0]
    monkeypatch.setenv("SKILLWARD_TOKEN", "another-token")
    (reason,) = verify(write_skill(tmp_path, extra=declaring("true")), "--run")["not_run"]
    assert "401: the token is wrong" in reason


def test_bad_requests_are_refused(remote, monkeypatch):
    monkeypatch.setattr(server, "MAX_REQUEST_BYTES", 1000)
    good = {"files": {}, "command": "true", "timeout_seconds": 5}
    stray = {"../a": {"mode": 0o100644, "content": "eA=="}}
    assert post(remote, token="x", json=good).status_code == 401
    assert post(remote, "/v2/run", json=good).status_code == 404
    assert post(remote, content=b"x" * 500_000).status_code == 413
    assert post(remote, content=b"{").status_code == 400
    assert post(remote, json=good | {"timeout_seconds": 1e9}).status_code == 400
    assert post(remote, json=good | {"files": stray}).status_code == 422


def test_a_request_that_drips_is_cut_off(remote, monkeypatch):
    monkeypatch.setattr(server, "REQUEST_SECONDS", 0.2)
    head = f"POST /v1/run HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 9999\r\n\r\n"
    with socket.create_connection(remote.server_address) as client:
        client.sendall(head.encode())
        for _ in range(200):
            if select.select([client], [], [], 0.05)[0]:
                break
            client.sendall(b" ")
        assert client.recv(12, socket.MSG_DONTWAIT) == b"HTTP/1.0 400"


def test_a_connection_past_the_cap_is_closed_until_another_ends(monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 1)
    with serving(VerifierServer(("127.0.0.1", 0), Profile.find(), TOKEN, 1)) as far:
        with socket.create_connection(far.server_address, 10) as first:
            with socket.create_connection(far.server_address, 10) as second:
                assert second.recv(1) == b""
            first.sendall(b"POST /v1/run HTTP/1.0\r\n\r\n")
            assert b" 401 " in b"".join(iter(lambda: first.recv(4096), b""))
        assert post(far, "/v2").status_code == 404


def test_no_more_jobs_run_at_once_than_allowed(remote, model, monkeypatch):
    monkeypatch.setattr(server, "QUEUE_SECONDS", 0.05)
    body, meanwhile = {"skill": STEP, "checks": [], "timeout_seconds": 30}, []

    def answer(_):
        model.answer = lambda _: completion([])
        meanwhile.append(post(remote, "/v1/review", json=body).status_code)
        return completion([])

    model.answer = answer
    assert post(remote, "/v1/review", json=body).json()["model"] == "second-model"
    assert meanwhile == [429]
    assert post(remote, "/v1/review", json=body).status_code == 200
