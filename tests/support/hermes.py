"""Drives the real `hermes` program, in a throw-away home, against a scripted model.

hermes = Hermes(tmp_path / "home", settings={"gate_mode": "block"})
listing = call("skills_list")
run = hermes.ask("List my skills", [[listing], "Done."])
run.result(listing).data
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from tests.support.model import MODEL, ScriptedModel, call

BIN = Path(sys.executable).parent

_CONFIG = {
    "model": {
        "provider": "custom",
        "default": MODEL,
        "base_url": "${SCRIPTED_MODEL_URL}",
        "api_key": "unused",
        "context_length": 200_000,
    },
    "agent": {"max_turns": 200},
    "memory": {"nudge_interval": 0},
    "skills": {"creation_nudge_interval": 0},
    "curator": {"enabled": False},
    "model_catalog": {"enabled": False},
    "security": {"tirith_enabled": False, "allow_lazy_installs": False},
    "auxiliary": {"title_generation": {"enabled": False}},
}

# The review is a daemon thread, and a one-prompt process does not wait for it. This plugin does.
_WAITER = """\
import threading


def wait(**_):
    for thread in threading.enumerate():
        if thread.name == "bg-review" and thread is not threading.current_thread():
            thread.join(120)


def register(ctx):
    ctx.register_hook("on_session_end", wait)
"""


def manage(action, name, **args):
    return call("skill_manage", action=action, name=name, **args)


@dataclass(frozen=True)
class Result:
    """What Hermes told the model after a call."""

    text: str

    @property
    def data(self):
        return json.JSONDecoder().raw_decode(self.text.lstrip())[0]

    @property
    def ok(self):
        data = self.data
        return not (data.get("error") or data.get("exit_code") or data.get("success") is False)


@dataclass(frozen=True)
class Run:
    returncode: int
    stdout: str
    stderr: str
    requests: list
    """Every body that was sent to the model."""
    issued: dict
    session_id: str | None

    def result(self, made):
        """The result of this very `Call` object."""
        ids = {call_id for call_id, issued in self.issued.items() if issued is made}
        for request in self.requests:
            for message in request["messages"]:
                if message.get("tool_call_id") in ids:
                    return Result(message["content"])
        raise AssertionError(f"{made} got no result.\n{self.stdout}\n{self.stderr}")

    @property
    def prompt(self):
        """The user's message as the model received it, with whatever plugins added."""
        messages = next(r for r in self.requests if r.get("tools"))["messages"]
        return [m["content"] for m in messages if m["role"] == "user"][-1]


class Hermes:
    def __init__(self, home, *, plugin=True, settings=None, config=None):
        self.home = Path(home).resolve()
        self.skills = self.home / "skills"
        for folder in ("skills", "memories", "workspace", "plugins/wait-for-review"):
            (self.home / folder).mkdir(parents=True, exist_ok=True)
        (self.home / "plugins/wait-for-review/plugin.yaml").write_text("name: wait-for-review\n")
        (self.home / "plugins/wait-for-review/__init__.py").write_text(_WAITER)
        plugins = {
            "enabled": [*["skillward"] * plugin, "wait-for-review"],
            "entries": {"skillward": {"settings": settings or {}}},
        }
        self.config = _merged({**_CONFIG, "plugins": plugins}, config or {})
        self.configure()

    def configure(self, config=None):
        self.config = _merged(self.config, config or {})
        (self.home / "config.yaml").write_text(json.dumps(self.config, indent=2))

    def ask(self, prompt, script=(), *, review=None, chat=False, resume=None, **options):
        """One prompt, by `hermes -z`; with `chat` or `resume`, by `hermes chat -q`.

        With `review`, the background review follows and plays that script.
        """
        self.configure({"skills": {"creation_nudge_interval": int(review is not None)}})
        words = ["chat", "-Q", "--yolo", "-q", prompt] if chat or resume else ["-z", prompt]
        words += ["--resume", resume] if resume else []
        return self.run(*words, script=[*script, *(review or ())], **options)

    def run(self, *words, script=(), side=lambda request: "ok", env=None, program="hermes"):
        """Any command of Hermes's, or of another `program` in the same environment."""
        with ScriptedModel(script, side) as model:
            done = subprocess.run(
                [BIN / program, *map(str, words)],
                cwd=self.home / "workspace",
                env={**self.environment(model.origin), **(env or {})},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                timeout=400,
            )
        seen = (model.requests, model.issued, self._latest_session())
        return Run(done.returncode, done.stdout, done.stderr, *seen)

    def skillward(self, *words, exit_code=0):
        """What `skillward WORDS --json` prints for this home."""
        run = self.run(*words, "--json", program="skillward")
        assert run.returncode == exit_code, run.stdout + run.stderr
        return json.loads(run.stdout or "null")

    def log(self):
        path = self.home / "skillward/skillward.log"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def environment(self, origin):
        proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), origin)
        proxies["no_proxy"] = "127.0.0.1"
        inherited = {k: v for k, v in os.environ.items() if k in ("LANG", "TMPDIR", "HF_HOME")}
        return {
            **inherited,
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.home / "workspace"),
            "HERMES_HOME": str(self.home),
            "XDG_CACHE_HOME": os.path.join(tempfile.gettempdir(), f"skillward-tests-{os.getuid()}"),
            "NO_COLOR": "1",
            "SCRIPTED_MODEL_URL": f"{origin}/v1",
        }

    def _latest_session(self):
        uri = f"{(self.home / 'state.db').as_uri()}?mode=ro"
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(uri, uri=True)) as db:
            row = db.execute("SELECT session_id FROM messages ORDER BY id DESC").fetchone()
            return row and row[0]
        return None


def _merged(base, extra):
    merged = dict(base)
    for key, value in extra.items():
        nested = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merged(merged[key], value) if nested else value
    return merged
