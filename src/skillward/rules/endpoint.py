"""A URL that the skill calls no longer answers.

Only hosts in `endpoint_hosts` are asked, by a HEAD request without the URL's query or password. A
URL is dead if its host does not exist, refuses the connection, or answers 410. A 404 counts only
where a command fetches that very URL, since the base of an API often answers so. A time-out or a
server's error proves nothing, and is listed as not run. Some systems report every host as unknown
while they are offline; the next check clears that.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from skillward.rules.finding import Finding
from skillward.rules.stage import StageResult
from skillward.services.endpoints import is_listed, probe_url
from skillward.services.threads import each_finished
from skillward.skills.commands import commands_of
from skillward.skills.skill import Skill
from skillward.text.display import counted
from skillward.text.secrets import find_secrets, masked_excerpt

MAX_URLS = 20

_URL = re.compile(r"https?://[^\s\"'`|;)\]\\，。）]{1,500}")
_TO_FILL_IN = re.compile(
    r"[$<>{}*]|\.\.\.|/:\w|(?<![\w%])[A-Z]+_[A-Z_]+|your[-_]|xxx|[/:][A-Z]{3,}(?:/|$)"
)
_SAMPLE_HOST = re.compile(r"(?:^|\.)(?:example(?:\.com|\.org|\.net)?|test|invalid)$")
_NOT_A_PLAIN_GET = re.compile(r"-[A-Za-z]*[XdFHuT]|--(?:request|data|json|form|header|user|post)")


class _Endpoint(NamedTuple):
    url: str
    host: str
    line: int
    fetched: bool
    """Whether a command asks for this very URL, with a plain GET."""


def run(skill: Skill, hosts: Collection[str]) -> StageResult:
    found = {endpoint.url: endpoint for endpoint in reversed(list(_endpoints(skill)))}
    every = sorted(found.values(), key=lambda endpoint: endpoint.line)
    listed = [endpoint for endpoint in every if is_listed(endpoint.host, hosts)][:MAX_URLS]
    responses = dict(each_finished("endpoints", lambda one: probe_url(one.url, hosts), listed, 4))
    findings, not_run = [], []
    for endpoint in listed:
        response = responses[endpoint]
        url, said = masked_excerpt(endpoint.url), f"answers with status {response.status}"
        if response.dead or response.status == 410 or (response.status == 404 and endpoint.fetched):
            message = f"`{url}` {response.dead or said}."
            fix = "Find out where it has moved to, and change the skill to match."
            findings.append(
                Finding(rule="endpoint", line=endpoint.line, message=message, fix=fix, subject=url)
            )
        elif response.unsure or (response.status >= 500 and response.status != 501):
            not_run.append(f"{url} {response.unsure or said}")
    asked = len(listed) - len(not_run)
    if left := len(every) - len(listed):
        not_run.append(f"{counted(left, 'URL')} outside `endpoint_hosts` or past {MAX_URLS}")
    summary = f"{counted(asked, 'URL')} asked" if asked else ""
    return StageResult("endpoints", summary, tuple(findings), tuple(not_run))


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
