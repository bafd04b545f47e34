"""The evidence of some days, summed up. The fields are those of curator-evolver's report."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

from skillward.curation.evidence.events import days_ago, of_skill
from skillward.curation.lessons.lesson import MIN_CONVERSATIONS, Experience, Lesson
from skillward.text.display import timestamp
from skillward.workspace import Workspace

_ROWS = 20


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
    since = days_ago(days)

    def rows(columns: str, rest: str = "") -> list[dict[str, Any]]:
        sql = f"SELECT {columns} FROM evidence WHERE at >= ? AND (? IS NULL OR skill = ?) {rest}"
        return [dict(row) for row in workspace.store.rows(sql, since, skill, skill)]

    def busiest(column: str) -> list[dict[str, Any]]:
        return rows(
            f"{column} AS {column}_name, count(*) AS event_count, sum({_FAILED}) AS errors",
            f"AND {column} IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_ROWS}",
        )

    lessons = {}
    for row in rows("DISTINCT skill", f"AND {_FAILED} AND command != '' ORDER BY 1"):
        held = Experience(of_skill(workspace, row["skill"])).lessons(MIN_CONVERSATIONS, {})
        if recent := [lesson for lesson in held if lesson.last_seen >= since]:
            lessons[row["skill"]] = recent
    failures = rows(_FAILURE, f"AND {_FAILED} AND skill IS NOT NULL ORDER BY at DESC LIMIT {_ROWS}")
    return Report(
        timestamp(time.time()),
        days,
        {"skill": skill},
        Totals(**rows(_TOTALS)[0], skills=busiest("skill"), tools=busiest("tool")),
        lessons,
        [{**row, "created_at": timestamp(row["created_at"])} for row in failures],
    )


_FAILED = "outcome = 'failed'"
_TOTALS = f"""
count(*) AS tool_events, count(*) FILTER (WHERE {_FAILED}) AS error_events,
count(*) FILTER (WHERE outcome = 'transient') AS transient_events, count(skill) AS skill_events,
count(DISTINCT turn || ' ' || conversation) AS turn_events,
count(DISTINCT conversation) AS session_events
"""
_FAILURE = """
at AS created_at, conversation AS session_id, skill AS skill_name, tool AS tool_name,
1 AS is_error, command, error AS result_preview
"""
