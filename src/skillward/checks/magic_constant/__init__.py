"""A value from one machine or one session is stated as a general rule.

Fails:

    Reports go to /home/alex/reports.

Passes:

    Reports go to ~/reports.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from skillward.checks.context import Context
from skillward.checks.finding import Finding
from skillward.skills.skill import Skill
from skillward.text import excerpt


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    lines: dict[str, int] = {}
    for block in skill.document.blocks_with(["/home/"]):
        for match in re.finditer(r"(?<![\w.])/home/(?!user\b)\w+", block.text):
            lines.setdefault(match[0], block.line_at(match.start()))
    for home, line in lines.items():
        message = f"`{excerpt(home)}` is one person's home folder."
        yield Finding(
            rule="magic-constant", line=line, message=message, fix="Write `~`.", subject=home
        )
