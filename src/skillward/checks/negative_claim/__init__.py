"""A lasting verdict that a tool does not work.

Fails:

    The browser tool does not work.

Passes:

    If the browser fails, retry.
"""

from __future__ import annotations

from collections.abc import Iterator

from skillward.checks.context import Context
from skillward.checks.finding import Finding
from skillward.skills.skill import Skill
from skillward.text import excerpt


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for block in skill.document.blocks_with(["tool does not work"]):
        said = excerpt(block.text)
        fix = "Say when it fails, and how to check again."
        yield Finding(rule="negative-claim", line=block.line, message=said, fix=fix, subject=said)
