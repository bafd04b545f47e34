"""Finds the URLs that a skill calls, and asks those whose hosts are listed."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from skillward.rules.context import Occasion
from skillward.rules.endpoint import DeadUrl
from skillward.services.endpoints import is_listed, probe_url
from skillward.skills.commands import commands_of
from skillward.skills.skill import Skill
from skillward.text.display import counted, excerpt
from skillward.text.secrets import find_secrets
from skillward.verify.stages import StageResult

MAX_URLS = 20

_URL = re.compile(r"https?://[^\s\"'`|;)\]\\，。）]{1,500}")
_TO_FILL_IN = re.compile(
    r"[$<>{}*]|\.\.\.|/:\w|(?<![\w%])[A-Z]+_[A-Z_]+|your[-_]|xxx|[/:][A-Z]{3,}(?:/|$)"
)
_SAMPLE_HOST = re.compile(r"(?:^|\.)(?:example(?:\.com|\.org|\.net)?|test|invalid)$")
_NOT_A_PLAIN_GET = re.compile(r"-[A-Za-z]*[XdFHuT]|--(?:request|data|json|form|header|user|post)")


@dataclass(frozen=True)
class _Endpoint:
    url: str
    host: str
    line: int
    fetched: bool


def check_endpoints(skill: Skill, hosts: Collection[str]) -> tuple[StageResult, Occasion]:
    found = {endpoint.url: endpoint for endpoint in reversed(list(_endpoints(skill)))}
    every = sorted(found.values(), key=lambda endpoint: endpoint.line)
    listed = [endpoint for endpoint in every if is_listed(endpoint.host, hosts)][:MAX_URLS]
    dead, not_run = [], []
    with ThreadPoolExecutor(4) as pool:
        responses = pool.map(lambda endpoint: probe_url(endpoint.url, hosts), listed)
    for endpoint, response in zip(listed, responses, strict=True):
        url, said = excerpt(endpoint.url), f"answers with status {response.status}"
        if response.dead or response.status == 410 or (response.status == 404 and endpoint.fetched):
            dead.append(DeadUrl(endpoint.line, url, response.dead or said))
        elif response.unsure or (response.status >= 500 and response.status != 501):
            not_run.append(f"{url} {response.unsure or said}")
    asked = len(listed) - len(not_run)
    if left := len(every) - len(listed):
        not_run.append(f"{counted(left, 'URL')} outside `endpoint_hosts` or past {MAX_URLS}")
    summary = f"{counted(asked, 'URL')} asked" if asked else ""
    return StageResult("endpoints", summary, not_run=tuple(not_run)), Occasion(dead_urls=dead)


def _endpoints(skill: Skill) -> Iterator[_Endpoint]:
    fetched = {
        word
        for command in commands_of(skill)
        if command.program in ("curl", "wget")
        and not any(map(_NOT_A_PLAIN_GET.match, command.words))
        for word in command.words
    }
    for block in skill.document.blocks_with(["://"]):
        for match in _URL.finditer(block.text):
            text = match[0].rstrip(".,:!?")
            with suppress(ValueError):
                parts = urlsplit(text)
                host, server = parts.hostname or "", parts.netloc.rpartition("@")[2]
                if not host or _TO_FILL_IN.search(server) or _SAMPLE_HOST.search(host):
                    continue
                # Of a URL with a blank or a secret in its path, only the server is asked.
                whole = not _TO_FILL_IN.search(parts.path) and not find_secrets(text)
                url = f"{parts.scheme}://{server}{parts.path if whole else ''}"
                yield _Endpoint(url, host, block.line_at(match.start()), url == text in fetched)
