"""A skill from the background review does not say when not to use it.

Fails, from the background review:

    Always rebase.

Passes, from the background review:

    Always rebase. When not to use: shared branches.
"""

from __future__ import annotations

from collections.abc import Iterator

from skillward.checks.context import Context
from skillward.checks.finding import Finding
from skillward.skills.skill import Skill
from skillward.text import excerpt


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    if context.from_review() and "when not to use" not in skill.text.lower():
        message, fix = f"`{excerpt(skill.name)}` has no scope.", "Add `## When not to use`."
        yield Finding(rule="no-scope", line=1, message=message, fix=fix, subject="scope")
