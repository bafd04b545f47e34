"""A client of OpenViking's HTTP interface. OpenViking is AGPL, so none of it is imported."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

from msgspec import Struct

from skillward.errors import SkillwardError
from skillward.services.posting import ServerError, is_loopback, send
from skillward.settings import Settings

T = TypeVar("T")

_SKILLS = "/api/v1/skills"
_MOST_LISTED = 20_000
_CREDENTIALS = {
    "X-API-Key": "OPENVIKING_API_KEY",
    "X-OpenViking-Account": "OPENVIKING_ACCOUNT",
    "X-OpenViking-User": "OPENVIKING_USER",
}


class OpenVikingError(SkillwardError):
    """The message never holds a prompt, a credential or anything that the server said."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Hit(Struct):
    name: str
    score: float = 0.0


class _Listing(Struct):
    skills: list[Hit]


class _Envelope(Struct, Generic[T]):
    result: T


class OpenViking:
    """Every method raises `OpenVikingError`, as does making one with an unsafe address."""

    def __init__(self, settings: Settings) -> None:
        self._settings, env = settings, os.environ
        self._headers = {
            header: env[name] for header, name in _CREDENTIALS.items() if env.get(name)
        }
        url = settings.openviking_url or env.get("OPENVIKING_URL") or env.get("OPENVIKING_ENDPOINT")
        self.url = _checked(url or "http://127.0.0.1:1933", bool(self._headers))
        self.tenant = self.url, env.get("OPENVIKING_ACCOUNT", ""), env.get("OPENVIKING_USER", "")

    def names(self) -> set[str]:
        listing = self._call(
            "GET", f"{_SKILLS}?node_limit={_MOST_LISTED}", None, _Envelope[_Listing]
        )
        return {skill.name for skill in listing.result.skills}

    def find(self, query: str) -> list[Hit]:
        settings = self._settings
        body = {
            "query": query,
            "limit": settings.openviking_retrieval_limit,
            "score_threshold": settings.openviking_score_threshold,
        }
        seconds = settings.openviking_routing_timeout_seconds
        hits = self._call(
            "POST", f"{_SKILLS}/find", body, _Envelope[_Listing], seconds
        ).result.skills
        enough = [hit for hit in hits if hit.score >= settings.openviking_score_threshold]
        return enough[: settings.openviking_retrieval_limit]

    def add(self, text: str) -> None:
        self._call("POST", _SKILLS, {"data": text, "wait": False}, _Envelope[Any])

    def replace(self, name: str, text: str) -> None:
        self._call("PUT", f"{_SKILLS}/{name}", {"data": text, "wait": False}, _Envelope[Any])

    def delete(self, name: str) -> None:
        self._call("DELETE", f"{_SKILLS}/{name}", None, _Envelope[Any])

    def write(self, uri: str, text: str) -> None:
        body = {"uri": uri, "content": text, "mode": "replace", "wait": False}
        self._call("POST", "/api/v1/content/write", body, _Envelope[Any])

    def _call(self, method: str, path: str, body: object, shape: type[T], seconds: float = 0) -> T:
        seconds = seconds or self._settings.openviking_timeout_seconds
        try:
            return send(
                method, self.url + path, body, shape, headers=self._headers, seconds=seconds
            )
        except ServerError as error:
            hint = " Check OPENVIKING_API_KEY." if error.status in (401, 403) else ""
            raise OpenVikingError(
                f"OpenViking at {self.url} {error}.{hint}", error.status
            ) from None


def _checked(url: str, with_credentials: bool) -> str:
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        plain = not any(mark in url for mark in "@?#") and parts.port != 0
        if parts.scheme in ("http", "https") and parts.hostname and plain:
            if with_credentials and parts.scheme == "http" and not is_loopback(parts.hostname):
                raise OpenVikingError(
                    "Credentials go to OpenViking on another machine only by HTTPS."
                )
            return parts.geturl().rstrip("/")
    # The value is not repeated: it may hold a password.
    raise OpenVikingError("openviking_url must be an http(s) address without credentials or query.")
