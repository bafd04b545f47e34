"""A model, reading the skill blind, finds fault with a line.

`skillward study` and `verify --review` ask it. It sees SKILL.md, and nothing of the conversation
that wrote the skill. Each finding must quote a line that exists, and goes when that line changes.
One that the model is sure of is a warning, and any other is a note. Models are often wrong, so
weigh the finding, and waive it if you disagree.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from skillward.rules.finding import Finding
from skillward.skills.skill import Skill
from skillward.text.display import excerpt
from skillward.text.secrets import masked_excerpt


class ReviewRemark(NamedTuple):
    """What a model said of a line that exists."""

    line: int
    model: str
    problem: str
    fix: str
    is_sure: bool = True
    rule: str = "review"
    """`retracted`, if it read the line against its conversation. The words are then ours."""


def findings(skill: Skill, remarks: Iterable[ReviewRemark]) -> list[Finding]:
    return [_finding(skill, remark) for remark in sorted(remarks, key=lambda remark: remark.line)]


def _finding(skill: Skill, remark: ReviewRemark) -> Finding:
    model, problem, fix = (excerpt(t, 300) for t in (remark.model, remark.problem, remark.fix))
    if remark.rule == "review":
        problem, fix = f"“{problem}”", f"It suggests: “{fix}”" if fix else "Check the line."
    return Finding(
        rule=remark.rule,
        line=remark.line,
        message=f"{model or 'A model'} says: {problem}",
        fix=fix,
        subject=masked_excerpt(skill.text.split("\n")[remark.line - 1], 400),
        level="warning" if remark.is_sure else "note",
    )
