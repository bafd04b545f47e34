"""What the tests of the later stages share."""

import json
import os
import shutil
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from skillward.profile import Profile
from skillward.services.sandbox import Limits, View
from skillward.services.sandbox.bubblewrap import Bubblewrap

needs_sandbox = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("bwrap"), reason="bubblewrap is not installed"
)


def declaring(*tests):
    """Frontmatter for these tests, each a command or a mapping."""
    listed = [{"test_command": test} if isinstance(test, str) else test for test in tests]
    return f"verification: {json.dumps(listed if len(listed) > 1 else listed[0])}\n"


def configure(**settings):
    home = Profile.find().home
    home.mkdir(parents=True, exist_ok=True)
    (home / "config.yaml").write_text(json.dumps(settings))


def rules(verdict):
    return [finding["rule"] for finding in (*verdict["issues"], *verdict["warnings"])]


def install(folder, name, script):
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, name).write_text(f"#!/bin/sh\n{script}\n")
    Path(folder, name).chmod(0o755)


def listing(*subcommands):
    """A script whose help lists these."""
    return "printf 'Commands:\\n" + "".join(f"  {name}   Do it\\n" for name in subcommands) + "'"


def become(user):
    if user != os.getuid():
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)


def sandboxed(command, files, seconds, paths, limits):
    """At the top level, so that a process of another user can be asked to call it."""
    sandbox = Bubblewrap(View.of(paths, []), Limits(**{"memory": 256 << 20, **limits}))
    return sandbox.run(files, command, seconds)


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()


class Site(ThreadingHTTPServer):
    """A loopback server. `answer(request)` gives the status and the body, and may add headers."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.seen = answer, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, *_):
        """A client that gives up is what some tests are about."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        self.server.seen.append(self)
        status, body, *headers = self.server.answer(self)
        payload = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (("Content-Length", len(payload)), *headers):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload * (self.command != "HEAD"))

    do_HEAD = do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


def completion(content, model="second-model"):
    text = content if isinstance(content, str) else json.dumps({"findings": content})
    return 200, {"model": model, "choices": [{"message": {"role": "assistant", "content": text}}]}


def remark(quote, problem="It deletes before it copies."):
    return {"quote": quote, "problem": problem, "fix": "Copy first."}
