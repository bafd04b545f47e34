"""The remote verifier's server. It keeps nothing, and judges nothing: the client does that."""

from __future__ import annotations

import hmac
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_address
from socketserver import ThreadingTCPServer
from typing import Any

import msgspec

from skillward.profile import Profile
from skillward.services.chat import Answer, ChatError, second_model
from skillward.services.remote import MAX_REQUEST_BYTES, Refusal, ReviewRequest, RunRequest
from skillward.services.sandbox import Execution, SandboxError, local_sandbox
from skillward.skills.files import File
from skillward.study.reading import ask
from skillward.text.display import excerpt

MAX_CONNECTIONS = 128
QUEUE_SECONDS = 5.0
REQUEST_SECONDS = 30.0
"""For the whole of a request to arrive, however it drips."""


class VerifierServer(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = MAX_CONNECTIONS

    def __init__(self, address: tuple[str, int], profile: Profile, token: str, jobs: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        self.profile, self.token = profile, token
        self.jobs = threading.BoundedSemaphore(jobs)
        self._connections = threading.BoundedSemaphore(MAX_CONNECTIONS)
        super().__init__(address, _Handler)

    @property
    def url(self) -> str:
        host, port = self.socket.getsockname()[:2]
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def shortcomings(self) -> Iterator[str]:
        """What whoever starts it should know."""
        try:
            local_sandbox(self.profile).run({}, "true", 10)
        except SandboxError as error:
            yield f"Tests cannot run: {error}."
        if not second_model(self.profile.settings):
            yield "Reviews cannot run: `second_model_url` is not set."
        if not ip_address(self.socket.getsockname()[0]).is_loopback:
            yield "This is plain HTTP, open to the network. Put TLS or a tunnel in front of it."

    def run(self, request: RunRequest) -> Execution:
        files = {path: File.of(file.content, file.mode) for path, file in request.files.items()}
        return local_sandbox(self.profile).run(files, request.command, request.timeout_seconds)

    def review(self, request: ReviewRequest) -> Answer:
        if not (chat := second_model(self.profile.settings)):
            raise ChatError("`second_model_url` is not set there")
        return ask(chat, [request.skill], request.timeout_seconds, checks=request.checks)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._connections.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(OSError):  # the client has gone
                super().finish_request(request, client_address)
        finally:
            self._connections.release()


class _Handler(BaseHTTPRequestHandler):
    server: VerifierServer
    server_version, sys_version = "skillward", ""
    timeout = REQUEST_SECONDS

    def handle(self) -> None:
        self._arrival = threading.Timer(REQUEST_SECONDS, self._stop_reading)
        self._arrival.daemon = True
        self._arrival.start()
        try:
            super().handle()
        finally:
            self._arrival.cancel()

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        self._unread = int(length) if length.isdecimal() and len(length) < 16 else -1
        status, reply = self._refusal() or self._queued()
        body = msgspec.json.encode(Refusal(reply) if isinstance(reply, str) else reply)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        # Closing on unread data would reset the connection, and the client would lose the reason.
        while self._unread > 0 and (chunk := self.rfile.read(min(self._unread, 65536))):
            self._unread -= len(chunk)

    def log_message(self, format: str, *args: Any) -> None:
        """A request line is untrusted, and may hold a token."""

    def _refusal(self) -> tuple[HTTPStatus, str] | None:
        given = self.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, f"Bearer {self.server.token}".encode()):
            return HTTPStatus.UNAUTHORIZED, "the token is wrong"
        if self.path not in ("/v1/run", "/v1/review"):
            return HTTPStatus.NOT_FOUND, "there are only /v1/run and /v1/review"
        if self._unread < 0:
            return HTTPStatus.LENGTH_REQUIRED, "Content-Length is needed"
        if self._unread > MAX_REQUEST_BYTES:
            return HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"over {MAX_REQUEST_BYTES:,} bytes"
        return None

    def _queued(self) -> tuple[HTTPStatus, Execution | Answer | str]:
        if not self.server.jobs.acquire(timeout=QUEUE_SECONDS):
            return HTTPStatus.TOO_MANY_REQUESTS, "it is busy"
        try:
            body, self._unread = self.rfile.read(self._unread), 0
            if self.path == "/v1/run":
                return HTTPStatus.OK, self.server.run(msgspec.json.decode(body, type=RunRequest))
            return HTTPStatus.OK, self.server.review(msgspec.json.decode(body, type=ReviewRequest))
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            return HTTPStatus.BAD_REQUEST, excerpt(str(error))
        except (SandboxError, ChatError) as error:
            return HTTPStatus.UNPROCESSABLE_ENTITY, str(error)
        finally:
            self.server.jobs.release()

    def _stop_reading(self) -> None:
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RD)
