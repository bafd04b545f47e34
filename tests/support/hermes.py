"""Drives the real `hermes` program, in a throw-away home, against a scripted model.

hermes = Hermes(tmp_path / "home", settings={"gate_mode": "block"})
listing = call("skills_list")
run = hermes.ask("List my skills", [[listing], "Done."])
run.result(listing).data

`CurrentHermes` is the same for Hermes 0.22, in tests/hosts/current, which scripts/test-hosts runs.
"""

import json
import os
import re
import select
import sqlite3
import subprocess
import sys
import tempfile
import termios
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.model import MODEL, ScriptedModel, call

BIN = Path(sys.executable).parent
PROJECT = Path(__file__).resolve().parents[2]
CURRENT = os.environ.get("SKILLWARD_TEST_HERMES")
needs_current_hermes = pytest.mark.skipif(not CURRENT, reason="scripts/test-hosts runs this")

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
    from hermes_constants import get_hermes_home
    from tools.skill_provenance import get_current_write_origin

    if get_current_write_origin() != "background_review":
        for thread in threading.enumerate():
            if thread.name == "bg-review":
                thread.join(120)
        (get_hermes_home() / "turn-ended").touch()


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
    bin = BIN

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
                [(BIN if program == "skillward" else self.bin) / program, *map(str, words)],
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
            "PATH": os.pathsep.join([str(self.bin), str(BIN), os.environ["PATH"]]),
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


class CurrentHermes(Hermes):
    """It loads this checkout from a plugin folder. Only `chat` is given `skill_manage`."""

    bin = Path(CURRENT or "", "bin")

    def __init__(self, home, *, plugin=True, settings=None, config=None):
        answered = {"shared_metrics": {"enabled": False, "send": False, "offer_version": 2}}
        config = _merged({"telemetry": answered}, config or {})
        super().__init__(home, plugin=plugin, settings=settings, config=config)
        if plugin:
            (folder := self.home / "plugins/skillward").mkdir()
            for name in ("__init__.py", "plugin.yaml", "pyproject.toml"):
                (folder / name).write_bytes((PROJECT / name).read_bytes())
            (folder / "src").symlink_to(PROJECT / "src")

    def chat(self, *prompts, script=(), review=False, words=()):
        """Type the prompts into one interactive chat. `stdout` is all that the screen showed.

        With `review`, the background review follows each prompt, and plays on from the script.
        """
        self.configure({"skills": {"creation_nudge_interval": int(review)}})
        ended = self.home / "turn-ended"
        with ScriptedModel(script) as model:
            command = [self.bin / "hermes", "chat", "--cli", "--yolo", *words]
            env = self.environment(model.origin) | {"TERM": "xterm"}
            with closing(Terminal(command, self.home / "workspace", env)) as terminal:
                terminal.until(lambda: "❯" in terminal.screen)
                for prompt in prompts:
                    ended.unlink(missing_ok=True)
                    terminal.enter(prompt)
                    terminal.until(ended.exists)
                terminal.enter("/exit")
                terminal.until(lambda: terminal.process.poll() is not None)
        seen = (model.requests, model.issued, self._latest_session())
        return Run(terminal.process.returncode, terminal.screen, "", *seen)


class Terminal:
    def __init__(self, command, cwd, env):
        self._end, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (50, 200))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = subprocess.Popen(
            command, cwd=cwd, env=env, start_new_session=True, **streams
        )
        os.close(theirs)
        self._shown = b""

    @property
    def screen(self):
        return re.sub(r"\x1b\[[0-9;?]*[ -/]*[@-~]", "", self._shown.decode(errors="replace"))

    def until(self, holds):
        deadline = time.monotonic() + 400
        while not holds():
            assert self.process.poll() is None or holds(), self.screen[-3000:]
            assert time.monotonic() < deadline, self.screen[-3000:]
            if select.select([self._end], [], [], 0.2)[0]:
                with suppress(OSError):  # it has exited
                    self._shown += (chunk := os.read(self._end, 65536))
                    if b"\x1b[6n" in chunk:  # it asks where the cursor is
                        os.write(self._end, b"\x1b[40;1R")

    def enter(self, text):
        """It takes a return that follows the text at once for part of a paste."""
        self._pause(2)
        earlier = len(self.screen)
        os.write(self._end, text.encode())
        self.until(lambda: text.split()[-1] in self.screen[earlier:])
        self._pause(1)
        os.write(self._end, b"\r")

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._end)

    def _pause(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)


def _merged(base, extra):
    merged = dict(base)
    for key, value in extra.items():
        nested = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merged(merged[key], value) if nested else value
    return merged
