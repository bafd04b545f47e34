"""Asks whether a URL still answers, with a HEAD request that carries nothing."""

from __future__ import annotations

import socket
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from ipaddress import ip_address

import httpx

from skillward.services.posting import client_for
from skillward.services.threads import within

SECONDS = 5.0


@dataclass(frozen=True)
class Response:
    status: int = 0
    dead: str = ""
    """Why there is certainly no server."""
    unsure: str = ""
    """Why nothing was learnt."""


def is_listed(host: str, hosts: Collection[str]) -> bool:
    return any(fnmatchcase(host, pattern.lower()) for pattern in hosts)


def probe_url(url: str, hosts: Collection[str]) -> Response:
    """A skill is untrusted, so a glob in `hosts` admits public addresses only."""
    try:
        return within(SECONDS, lambda: _head(httpx.URL(url), hosts))
    except (TimeoutError, httpx.TimeoutException):
        return Response(unsure=f"did not answer within {SECONDS:g} s")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, OSError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, ConnectionRefusedError):
            return Response(dead="refuses the connection")
        if isinstance(cause, socket.gaierror) and cause.errno == socket.EAI_NONAME:
            return Response(dead="has a host name that does not exist")
        return Response(unsure=f"could not be asked ({type(error).__name__})")


def _head(url: httpx.URL, hosts: Collection[str]) -> Response:
    if url.host not in map(str.lower, hosts):
        found = socket.getaddrinfo(url.host, None, type=socket.SOCK_STREAM)
        if not all(ip_address(address[0]).is_global for *_, address in found):
            return Response(unsure="is a private address, which `endpoint_hosts` must name in full")
    with client_for(str(url), SECONDS) as client:
        return Response(client.head(url).status_code)
