"""A second model, reading the skill blind, finds fault with a line.

It sees SKILL.md and what the checks found, and nothing of the conversation that wrote the skill.
Each of its findings must quote a line that exists. It can only add warnings. Models are often
wrong, so weigh the finding, and waive it if you disagree.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from skillward.rules.context import Context
from skillward.rules.finding import Finding
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.secrets import redact


class ReviewRemark(NamedTuple):
    """What a model said of a line that exists."""

    line: int
    model: str
    problem: str
    fix: str


def check(skill: Skill, context: Context) -> Iterator[Finding]:
    for line, model, problem, fix in context.occasion.remarks:
        yield Finding(
            rule="review",
            line=line,
            message=f"{model or 'A model'} says: “{excerpt(redact(problem[:4000]), 300)}”",
            fix=f"It suggests: “{excerpt(redact(fix[:4000]), 300)}”",
            subject=excerpt(redact(skill.text.split("\n")[line - 1][:4000]), 400),
        )
