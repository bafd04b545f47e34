"""An agent's only way out of the sandbox: a socket that leads to its model, and adds the key."""

from __future__ import annotations

import json
import re
import socketserver
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

import httpx

from skillward.conversations.messages import Message, read_messages
from skillward.conversations.transcripts import read_session
from skillward.errors import UsageError
from skillward.services.threads import start
from skillward.text.words import count_tokens

PORT = 18931
"""In the sandbox's own network."""
STAND_IN = "the-relay-adds-the-real-one"
"""What the agent has for a key."""

_MAX_REQUEST_BYTES = 32 * 1024 * 1024
_ASKING = re.compile(r"(?:/v1)?/(?:chat/completions|messages|responses)")
_LOOKING = re.compile(r"(?:/v1)?/(?:models|messages/count_tokens)")
_KEY_HEADERS = ("authorization", "x-api-key", "api-key")
_PASSED = re.compile(r"content-type|accept|user-agent|anthropic-.*|openai-beta|originator|x-app")
_USAGE = re.compile(rb'"((?:prompt|completion|output|(?:cache_[a-z]+_)?input)_tokens)": ?(\d{1,9})')


@dataclass(frozen=True)
class Upstream:
    """The model's real endpoint, and its key."""

    url: str
    model: str
    key: str = field(default="", repr=False)

    @property
    def path(self) -> str:
        return httpx.URL(self.url).path.rstrip("/")

    @property
    def inner_url(self) -> str:
        """What the agent is given in its place."""
        return f"http://127.0.0.1:{PORT}{self.path}"


class Relay(socketserver.UnixStreamServer):
    """Serves one run, and notes what passes. `spend` counts tokens, and says if any are left."""

    def __init__(
        self, path: Path, upstream: Upstream, client: httpx.Client, spend: Callable[[int], bool]
    ) -> None:
        super().__init__(str(path), _RelayHandler)
        path.chmod(0o666)  # for the sandbox's user. Its folder is private
        self.path, self._upstream, self._client, self._spend = path, upstream, client, spend
        self.tokens = 0
        self.trouble = "the agent never asked its model"
        """Why the last question to the model got no answer."""
        self._fullest = b"{}"

    def process_request(self, request: Any, client_address: Any) -> None:
        def serve() -> None:
            with request, suppress(OSError):
                self.finish_request(request, client_address)

        start("relay", serve)

    def exchange(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes
    ) -> tuple[int, str, bytes]:
        """The status, type and content of the reply."""
        upstream, (path, _, query) = self._upstream, target.partition("?")
        rest = path.removeprefix(upstream.path) if path.startswith(upstream.path) else ""
        asks = method == "POST" and bool(_ASKING.fullmatch(rest))
        if not (asks or _LOOKING.fullmatch(rest)):
            return _refusal(404, "only the model can be reached from here")
        if not self._spend(0):
            self.trouble = "the token budget is spent"
            return _refusal(400, self.trouble)
        sent = {name: value for name, value in headers.items() if _PASSED.fullmatch(name)}
        for name in headers.keys() & _KEY_HEADERS if upstream.key else ():
            sent[name] = headers[name].replace(STAND_IN, upstream.key)
        try:
            url = httpx.URL(upstream.url).copy_with(path=path, query=query.encode() or None)
            reply = self._client.request(method, url, headers=sent, content=body)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            self.trouble = f"the model's server cannot be reached ({type(error).__name__})"
            return _refusal(502, self.trouble)
        content = reply.content
        if asks:
            self._note(body, reply)
        if len(upstream.key) > 7:  # a server may quote it. A short one is a word, and no secret
            content = content.replace(upstream.key.encode(), STAND_IN.encode())
        return reply.status_code, reply.headers.get("content-type", "application/json"), content

    def messages(self) -> Sequence[Message]:
        """The conversation, as the model last saw it, in any of the three protocols."""
        with suppress(ValueError, TypeError, KeyError, RecursionError, UsageError):
            request = json.loads(self._fullest)
            if "input" in request:
                records = [{"type": "response_item", "payload": i} for i in request["input"]]
            elif "system" in request:
                records = [{"type": m["role"], "message": m} for m in request["messages"]]
            else:
                return read_messages(request)
            return read_session(map(json.dumps, records)).messages
        return ()

    def _note(self, body: bytes, reply: httpx.Response) -> None:
        status = reply.status_code
        if b'"tools"' in body:  # the others are asides, such as for a title
            self.trouble = "" if status == 200 else f"the model's server answered {status}"
            self._fullest = max(self._fullest, body, key=len)
        if status == 200:
            counts = {name: int(n) for name, n in _USAGE.findall(reply.content) if int(n)}
            tokens = sum(counts.values()) or count_tokens(body.decode(errors="replace"))
            self.tokens += tokens
            self._spend(tokens)


@contextmanager
def relayed(
    upstream: Upstream, client: httpx.Client, spend: Callable[[int], bool]
) -> Iterator[Relay]:
    with (
        tempfile.TemporaryDirectory(prefix="skillward-") as folder,
        Relay(Path(folder, "relay"), upstream, client, spend) as relay,
    ):
        start("relay", relay.serve_forever, 0.02)
        try:
            yield relay
        finally:
            relay.shutdown()


class _RelayHandler(BaseHTTPRequestHandler):
    server: Relay

    def do_POST(self) -> None:
        length = self.headers.get("content-length", "0")
        if length.isdecimal() and int(length) <= _MAX_REQUEST_BYTES:
            headers = {name.lower(): value for name, value in self.headers.items()}
            body = self.rfile.read(int(length))
            status, kind, content = self.server.exchange(self.command, self.path, headers, body)
        else:
            status, kind, content = _refusal(413, "the request is too large")
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST  # noqa: N815

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _refusal(status: int, why: str) -> tuple[int, str, bytes]:
    return status, "application/json", json.dumps({"error": {"message": why}}).encode()
