"""Content that was never written.

Fails:

    TODO: add the command

Passes:

    Read the TODO list.
"""

from __future__ import annotations

from collections.abc import Iterator

from skillward.checks.context import Context
from skillward.checks.finding import Finding
from skillward.skills.skill import Skill
from skillward.text import excerpt


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for block in skill.document.blocks_with(["todo:"]):
        if block.text.startswith("TODO:"):
            said, fix = excerpt(block.text), "Write the content."
            yield Finding(rule="placeholder", line=block.line, message=said, fix=fix, subject=said)
