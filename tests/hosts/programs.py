"""Drives the real `claude`, `codex` and `openclaw` programs against a scripted model on loopback.

The model's server is also their proxy, and forwards nothing.
"""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from skillward.library import Library
from skillward.store.uses import uses_of
from tests.support.cli import skillward_json
from tests.support.model import MODEL, ScriptedModel
from tests.support.skills import skill_text

PROGRAMS = os.environ.get("SKILLWARD_TEST_PROGRAMS")
"""A folder with `claude` and `codex` in it, such as `node_modules/.bin`."""
OPENCLAW = os.environ.get("SKILLWARD_TEST_OPENCLAW")

_QUIET = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}

# The same prompt, broken write and create are played in every host.
PDF = "Extract text and tables from PDF files. Use when asked to read or merge a PDF."
PROMPT = "extract the tables from this PDF"
BROKEN = skill_text("pdf", "1. See [it](references/it.md).", description=PDF)
FAILING = "git status --no-such-flag"
LESSON = skill_text("lesson", f"1. Look at the tree:\n\n```sh\n{FAILING}\n```")


def actions(name):
    return [(change["action"], change["actor"]) for change in skillward_json("history", name)]


def uses(folder):
    library = Library.open()
    return uses_of(library.store, library.profile.key(folder))


def needs(program):
    found = PROGRAMS and shutil.which(program, path=PROGRAMS)
    reason = f"set SKILLWARD_TEST_PROGRAMS to a folder that holds `{program}`"
    return pytest.mark.skipif(not found, reason=reason)


@dataclass(frozen=True)
class Run:
    stdout: str
    requests: list
    issued: dict

    @property
    def opening(self):
        """All that the model was sent with the prompt."""
        return json.dumps(next(request for request in self.requests if request.get("tools")))

    def after(self, made):
        """The result of this very `Call`, and all else that came with it."""
        (call_id,) = (call_id for call_id, issued in self.issued.items() if issued is made)
        for request in self.requests:
            items = [json.dumps(item) for item in request.get("messages") or request["input"]]
            mark = call_id.removeprefix("call_")  # OpenClaw drops the underscore
            if places := [place for place, item in enumerate(items) if mark in item]:
                return "\n".join(items[places[0] + 1 :])
        raise AssertionError(f"{made} got no result.\n{self.stdout}")


def claude(prompt, script, *flags, cwd):
    def command(origin):
        return ["claude", "-p", prompt, *flags], {
            "ANTHROPIC_BASE_URL": origin,
            "ANTHROPIC_API_KEY": "unused",
            **_QUIET,
        }

    return _run(command, script, cwd)


def codex(prompt, script, *flags, cwd):
    def command(origin):
        provider = f'model_providers.scripted={{name="scripted",base_url="{origin}/v1"}}'
        settings = [
            "-c",
            provider,
            "-c",
            "model_provider=scripted",
            "-c",
            "analytics.enabled=false",
        ]
        return ["codex", "exec", "--skip-git-repo-check", *settings, *flags, prompt], {}

    return _run(command, script, cwd)


def openclaw(prompt, script, *, cwd):
    def command(origin):
        provider = {"baseUrl": f"{origin}/v1", "apiKey": "unused", "api": "openai-completions"}
        models = [{"id": MODEL, "name": MODEL, "contextWindow": 200_000}]
        file = Path.home() / ".openclaw/openclaw.json"
        settings = json.loads(file.read_text()) | {
            "models": {
                "providers": {"scripted": provider | {"models": models}},
                "catalogRefresh": {"enabled": False},
            },
            "agents": {"defaults": {"model": {"primary": f"scripted/{MODEL}"}}},
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
        }
        file.write_text(json.dumps(settings))
        return [OPENCLAW, "agent", "--local", "--agent", "main", "--message", prompt], {}

    return _run(command, script, cwd, seconds=900)


def claude_plugin(*words):
    """`claude plugin WORDS`, which asks no model."""
    return _run(lambda _: (["claude", "plugin", *words], _QUIET), (), Path.home()).stdout


def _run(command, script, cwd, seconds=200):
    with ScriptedModel(script) as model:
        (program, *words), env = command(model.origin)
        if program != OPENCLAW:
            model.RequestHandlerClass, program = _Handler, Path(PROGRAMS, program)
        proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), model.origin)
        proxies["no_proxy"] = "127.0.0.1"
        env |= proxies | {name.upper(): value for name, value in proxies.items()}
        env |= {name: os.environ[name] for name in ("HOME", "PATH")}
        done = subprocess.run(
            [program, *words],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=seconds,
        )
    assert done.returncode == 0, done.stdout + done.stderr
    return Run(done.stdout + done.stderr, model.requests, model.issued)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(404, "")

    do_CONNECT = do_HEAD = do_GET  # noqa: N815

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        dialect = _DIALECTS.get(self.path.partition("?")[0])
        if not dialect:
            return self.do_GET()
        self.server.requests.append(request := json.loads(body))
        message = self.server.answer(request)
        calls = {
            call["id"]: self.server.issued[call["id"]] for call in message.get("tool_calls", ())
        }
        events = dialect(message["content"], calls)
        return self._send(
            200, "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        )

    def _send(self, status, text):
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _messages(text, calls):
    """Anthropic's Messages API."""
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": f"msg_{os.urandom(6).hex()}", "type": "message", "role": "assistant"}
    yield {
        "type": "message_start",
        "message": {**head, "model": MODEL, "content": [], "usage": usage},
    }
    blocks = [
        (
            {"type": "tool_use", "id": call_id, "name": call.tool, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.args)},
        )
        for call_id, call in calls.items()
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": text})]
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if calls else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _responses(text, calls):
    """OpenAI's Responses API. A call whose one argument is `input` is of a free-form tool."""
    items = [
        {"type": "custom_tool_call", "call_id": call_id, "name": call.tool, **call.args}
        if call.args.keys() == {"input"}
        else {
            "type": "function_call",
            "call_id": call_id,
            "name": call.tool,
            "arguments": json.dumps(call.args),
        }
        for call_id, call in calls.items()
    ] or [
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    ]
    yield {"type": "response.created", "response": {"id": "scripted"}}
    yield from ({"type": "response.output_item.done", "item": item} for item in items)
    yield {"type": "response.completed", "response": {"id": "scripted"}}


_DIALECTS = {"/v1/messages": _messages, "/v1/responses": _responses}
