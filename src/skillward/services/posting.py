"""Sends JSON to a server that a setting names, within limits of time and size."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import TypeVar

import httpx
import msgspec

from skillward.errors import SkillwardError
from skillward.services.threads import within
from skillward.text.display import excerpt

T = TypeVar("T")

MAX_REPLY_BYTES = 8 * 1024 * 1024


class ServerError(SkillwardError):
    """No usable reply. The message goes on from the server's name: "… cannot be reached"."""

    def __init__(self, message: str, status: int = 0, reply: bytes = b"", wait: str = "") -> None:
        super().__init__(message)
        self.status, self.reply = status, reply
        self.retry_after = float(wait) if wait.isdecimal() else 0


def post(url: str, body: object, shape: type[T], *, token: str, seconds: float) -> T:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return send("POST", url, body, shape, headers=headers, seconds=seconds)


def send(
    method: str,
    url: str,
    body: object,
    shape: type[T],
    *,
    headers: Mapping[str, str],
    seconds: float,
) -> T:
    """No redirect is followed, so neither the headers nor the body go anywhere else."""
    try:
        response, reply = within(seconds, lambda: _exchange(method, url, body, headers, seconds))
    except (TimeoutError, httpx.TimeoutException):
        raise ServerError(f"did not answer within {seconds:g} s") from None
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, ValueError):
        # The error's own text is left out: it can quote the token.
        raise ServerError("has an address or a token that HTTP does not allow") from None
    except (httpx.HTTPError, OSError) as error:
        raise ServerError(f"cannot be reached ({excerpt(str(error))})") from None
    if (status := response.status_code) != 200:
        wait = response.headers.get("Retry-After", "")
        raise ServerError(f"answered with status {status}", status, reply, wait)
    try:
        return msgspec.json.decode(reply, type=shape)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise ServerError("sent a reply that does not follow the protocol") from None


def client_for(url: str, seconds: float) -> httpx.Client:
    """A proxy that the environment names is used for every host but this machine."""
    address = httpx.URL(url)
    local = is_loopback(address.host)
    # Loading the certificates takes longer than a whole exchange on loopback.
    needs_none = local and address.scheme == "http"
    return httpx.Client(timeout=seconds, trust_env=not local, verify=not needs_none)


def is_loopback(host: str) -> bool:
    """Whether this name or address is the machine's own. Nothing is looked up."""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _exchange(
    method: str, url: str, body: object, headers: Mapping[str, str], seconds: float
) -> tuple[httpx.Response, bytes]:
    deadline = time.monotonic() + seconds
    headers = {"Content-Type": "application/json", "Accept-Encoding": "identity", **headers}
    content = None if body is None else json.dumps(body)
    with (
        client_for(url, seconds) as client,
        client.stream(method, url, content=content, headers=headers) as response,
    ):
        reply = bytearray()
        for chunk in response.iter_bytes():
            reply += chunk
            if len(reply) > MAX_REPLY_BYTES:
                raise ServerError(f"sent more than {MAX_REPLY_BYTES:,} bytes")
            if time.monotonic() > deadline:
                raise TimeoutError
        return response, bytes(reply)
