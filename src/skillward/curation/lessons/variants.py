"""The ways in which the same lessons can be laid out, and the score that picks one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from skillward.curation.lessons.block import LessonBlock, Phrasing
from skillward.curation.lessons.lesson import Lesson
from skillward.skills.files import SKILL_FILE
from skillward.skills.skill import Skill

SOFT_CAP = 90_000
HARD_CAP = 100_000
"""Characters of SKILL.md. Hermes cannot edit a longer one."""


@dataclass(frozen=True)
class Variant:
    name: str
    inline: int
    """How many lessons stay in SKILL.md. The rest are spilled."""
    phrasing: Phrasing
    order: Literal["most-seen", "newest"]


# The names are curator-evolver's.
VARIANTS = (
    Variant("default-verify-first", 5, "failure-first", "most-seen"),
    Variant("compact-evidence-first", 3, "fix-first", "most-seen"),
    Variant("wide-errors-first", 8, "failure-first", "newest"),
    Variant("spillover-minimal-inline", 0, "fix-first", "newest"),
)


@dataclass(frozen=True)
class Summary:
    name: str
    score: float
    inline: int
    spilled: int
    characters: int


def best_layout(
    block: LessonBlock, lessons: Sequence[Lesson], count: int
) -> tuple[Skill, list[Summary]]:
    """The best of the first `count` variants, and a summary of each, the winner's first."""
    built = [_build(block, lessons, variant) for variant in VARIANTS[:count]]
    built.sort(key=lambda pair: (pair[1].characters > HARD_CAP, -pair[1].score))
    return built[0][0], [summary for _, summary in built]


def score(inline: Sequence[Lesson], spilled: Sequence[Lesson], before: int, after: int) -> float:
    """The share of past failures that an agent is warned of at once, less what reading it costs.

    A spilled lesson helps only after the failure, so it counts for a quarter.
    """
    near, far = (sum(lesson.conversations for lesson in part) for part in (inline, spilled))
    reach = 100 * (near + far / 4) / (near + far) if near + far else 0
    return round(reach - (after - before) / 50 - max(0, after - SOFT_CAP) / 100, 2)


def characters(skill: Skill) -> int:
    return len((skill.content(SKILL_FILE) or b"").decode("utf-8", "replace"))


def _build(
    block: LessonBlock, lessons: Sequence[Lesson], variant: Variant
) -> tuple[Skill, Summary]:
    def rank(lesson: Lesson) -> tuple[object, ...]:
        seen = (-lesson.conversations, -lesson.last_seen)
        return *(seen if variant.order == "most-seen" else seen[::-1]), lesson.key

    ordered = sorted(lessons, key=rank)
    for cut in range(min(variant.inline, len(ordered)), -1, -1):
        inline, spilled = ordered[:cut], ordered[cut:]
        skill = block.holding(inline, spilled, variant.phrasing)
        if (size := characters(skill)) <= SOFT_CAP:
            break
    points = score(inline, spilled, len(block.head + block.tail), size)
    return skill, Summary(variant.name, points, len(inline), len(spilled), size)
