"""The evidence of some days, summed up. The fields are those of curator-evolver's report."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

from skillward.curation.lessons.lesson import MIN_CONVERSATIONS, Experience, Lesson
from skillward.store.evidence import Evidence, days_ago
from skillward.text.display import timestamp
from skillward.workspace import Workspace


@dataclass(frozen=True)
class Totals:
    tool_events: int
    error_events: int
    transient_events: int
    skill_events: int
    turn_events: int
    session_events: int
    skills: list[dict[str, Any]]
    tools: list[dict[str, Any]]


@dataclass(frozen=True)
class Report:
    generated_at: str
    window_days: int
    filters: dict[str, str | None]
    summary: Totals
    lessons: dict[str, list[Lesson]]
    """Those that hold, whether or not they have been written."""
    skill_evidence: list[dict[str, Any]]
    """The latest failures, newest first."""


def report(workspace: Workspace, days: int, skill: str | None = None) -> Report:
    if skill and (entry := workspace.catalog.find(skill)):
        skill = entry.name
    evidence, since = Evidence(workspace.store), days_ago(days)
    troubled = {name for name, _, _ in evidence.failed_commands(since) if skill in (None, name)}
    lessons = {}
    for name in sorted(troubled):
        held = Experience(evidence.of_skill(name)).lessons(MIN_CONVERSATIONS, {})
        if recent := [lesson for lesson in held if lesson.last_seen >= since]:
            lessons[name] = recent
    skills, tools = (evidence.busiest(column, since, skill) for column in ("skill", "tool"))
    failures = evidence.latest_failures(since, skill)
    return Report(
        timestamp(time.time()),
        days,
        {"skill": skill},
        Totals(**evidence.totals(since, skill), skills=skills, tools=tools),
        lessons,
        [{**row, "created_at": timestamp(row["created_at"])} for row in failures],
    )
