"""A URL that the skill calls no longer answers.

Only hosts in `endpoint_hosts` are asked, by a HEAD request without the URL's query or password. A
URL is dead if its host does not exist, refuses the connection, or answers 410. A 404 counts only
where a command fetches that very URL, since the base of an API often answers so. A time-out or a
server's error proves nothing, and is listed as not run. Some systems report every host as unknown
while they are offline; the next check clears that.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.skill import Skill


class DeadUrl(NamedTuple):
    line: int
    url: str
    fault: str


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for line, url, fault in context.occasion.dead_urls:
        yield Finding(
            rule="endpoint",
            line=line,
            message=f"`{url}` {fault}.",
            fix="Find out where it has moved to, and change the skill to match.",
            subject=url,
        )
