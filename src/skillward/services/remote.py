"""The remote verifier's protocol, and its client. docs/machines.md describes it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar

import msgspec

from skillward.services.chat import Answer, ChatError
from skillward.services.posting import ServerError, post
from skillward.services.sandbox import MAX_SECONDS, Execution, SandboxError, plain_files
from skillward.skills.files import Tree
from skillward.text.display import excerpt

T = TypeVar("T")

TOKEN_VARIABLE = "SKILLWARD_TOKEN"
MAX_REQUEST_BYTES = 16 * 1024 * 1024
_MAX_SKILL_BYTES = 10 * 1024 * 1024
_GRACE_SECONDS = 20


class SentFile(msgspec.Struct):
    mode: Annotated[int, msgspec.Meta(ge=0, le=0o177777)]
    content: bytes


class RunRequest(msgspec.Struct):
    files: Annotated[dict[str, SentFile], msgspec.Meta(max_length=5000)]
    command: Annotated[str, msgspec.Meta(min_length=1, max_length=65536)]
    timeout_seconds: Annotated[float, msgspec.Meta(gt=0, le=MAX_SECONDS)]


class ReviewRequest(msgspec.Struct):
    skill: Annotated[str, msgspec.Meta(max_length=200_000)]
    checks: Annotated[list[str], msgspec.Meta(max_length=100)]
    timeout_seconds: Annotated[float, msgspec.Meta(gt=0, le=600)]


class Refusal(msgspec.Struct):
    error: str


@dataclass(frozen=True)
class RemoteVerifier:
    """A sandbox and a reviewer. It returns what happened, and the judging is done here."""

    endpoint: str

    def run(self, files: Tree, command: str, seconds: float) -> Execution:
        plain = plain_files(files, _MAX_SKILL_BYTES)
        try:
            sent = {path: SentFile(file.mode, file.read()) for path, file in plain.items()}
            return self._post("run", RunRequest(sent, command, seconds), Execution)
        except (ServerError, OSError) as error:
            raise SandboxError(str(error)) from None

    def review(self, skill: str, checks: Sequence[str], seconds: float) -> Answer:
        try:
            return self._post("review", ReviewRequest(skill, list(checks), seconds), Answer)
        except ServerError as error:
            raise ChatError(str(error)) from None

    def _post(self, stage: str, request: RunRequest | ReviewRequest, shape: type[T]) -> T:
        if not self.endpoint:
            raise ServerError("`verification_mode` is remote, and `verification_endpoint` is empty")
        if not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
            raise ServerError(f"the remote verifier needs its token in {TOKEN_VARIABLE}")
        url, seconds = f"{self.endpoint.rstrip('/')}/v1/{stage}", request.timeout_seconds
        body = msgspec.to_builtins(request)
        try:
            return post(url, body, shape, token=token, seconds=seconds + _GRACE_SECONDS)
        except ServerError as error:
            raise ServerError(f"the remote verifier {error}{_explained(error.reply)}") from None


def _explained(reply: bytes) -> str:
    try:
        return f": {excerpt(msgspec.json.decode(reply, type=Refusal).error, 200)}"
    except (msgspec.DecodeError, ValueError, RecursionError):
        return ""
