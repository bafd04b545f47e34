"""curator-evolver's review queue: records sorted by what they might become, for a person to read.

Nothing in Skillward acts on it.
"""

from __future__ import annotations

import hashlib
import json
import re
import sqlite3
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from skillward.conversations.results import Outcome, judge_result
from skillward.curation.lessons.variants import SOFT_CAP
from skillward.errors import SkillwardError, UsageError
from skillward.profile import strings
from skillward.store import foreign
from skillward.text.display import excerpt, timestamp
from skillward.text.secrets import redact

Kind = Literal["memory", "skill_update", "skill_new", "replay_benchmark", "ignore"]
STATUSES = ("pending", "accepted", "rejected")

_PREFERENCE = re.compile(
    r"\b(?:prefers?|always|never|must not|(?:should|may) only|do not|don't)\b|偏好|只存|不要",
    re.IGNORECASE,
)
_STEP = re.compile(
    r"(?<!\S)\d[.)] |`[^`]{2,}`|\b(?:first|then|finally)\b|先|再|然后|最[后後]", re.IGNORECASE
)
_FILE_DUMP = re.compile(r"(?<!\S)\d+\|")


@dataclass(frozen=True)
class Candidate:
    id: str
    candidate_type: Kind
    title: str
    rationale: str
    confidence: float
    evidence_refs: list[str]
    target_skill: str | None
    auto_apply_allowed: bool = False
    requires_human_review: bool = True


def mine(path: Path) -> list[Candidate]:
    candidates = []
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                record = json.loads(line) if line.strip() else None
            except (ValueError, RecursionError):
                record = line
            if isinstance(record, dict):
                candidates.append(_candidate(record))
            elif record is not None:
                raise UsageError(f"{path}, line {number} is not a JSON object.")
    return candidates


def enqueue(path: Path, candidates: Sequence[Candidate]) -> int:
    """How many were new. One that a person has decided on stays as it is."""
    path.parent.mkdir(parents=True, exist_ok=True)
    now = timestamp(time.time())
    rows = (
        {**vars(c), "evidence_refs": json.dumps(c.evidence_refs), "now": now} for c in candidates
    )
    try:
        with closing(sqlite3.connect(path)) as queue, queue:
            queue.execute(_TABLE)
            return queue.executemany(_INSERT, rows).rowcount
    except sqlite3.Error as error:
        raise SkillwardError(f"{path} cannot be used as a queue: {error}.") from error


def listed(path: Path, status: str | None, kind: str | None) -> list[dict[str, Any]]:
    rows = [dict(row) for row in foreign.rows(path, _LIST, (status, kind))]
    for row in rows:
        for name in ("evidence_refs", "metadata"):
            row[name] = json.loads(row.pop(f"{name}_json"))
        row |= {name: bool(row[name]) for name in ("auto_apply_allowed", "requires_human_review")}
    return rows


def _candidate(record: Mapping[str, Any]) -> Candidate:
    skill = excerpt(str(record.get("target_skill") or ""), 64) or None
    kind, title, confidence, text = _sorted(record, skill)
    given = strings(record.get("evidence_refs") or record.get("evidence_ref"))
    references = [excerpt(redact(reference), 200) for reference in given]
    # Without a reference, only the text tells one record from another.
    seed = f"{kind}|{title}|{','.join(sorted(references)) or ascii(text)}"
    key = hashlib.sha256(seed.encode()).hexdigest()[:32]
    return Candidate(
        key, kind, title, excerpt(redact(text[:4000]), 140), confidence, references, skill
    )


def _sorted(record: Mapping[str, Any], skill: str | None) -> tuple[Kind, str, float, str]:
    raw, size = str(record.get("text") or ""), record.get("skill_md_size")
    result = judge_result(raw)
    text = result.error or result.output
    if isinstance(size, int) and size >= SOFT_CAP:
        return "skill_update", f"near-cap SKILL.md for {skill or 'unknown skill'}", 0.7, text
    if result.outcome is Outcome.TRANSIENT:
        return "ignore", "transient failure", 0.2, text
    if record.get("is_error") or not result.worked:
        tool = excerpt(str(record.get("tool_name") or "unknown").lower(), 64)
        return "replay_benchmark", f"replay benchmark for {tool} failure", 0.75, text
    if len(_FILE_DUMP.findall(text)) >= 2:
        return "ignore", "line-numbered source dump", 0.2, text
    if len(_STEP.findall(text)) >= 2:
        if skill:
            return "skill_update", f"workflow update for {skill}", 0.65, text
        return "skill_new", "new workflow skill candidate", 0.65, text
    if _PREFERENCE.search(text):
        return "memory", "standing preference", 0.6, text
    return "ignore", "unclassified evidence", 0.1, text


_TABLE = """
CREATE TABLE IF NOT EXISTS review_candidates (
    id TEXT PRIMARY KEY, candidate_type TEXT NOT NULL, title TEXT NOT NULL,
    rationale TEXT NOT NULL, confidence REAL NOT NULL, evidence_refs_json TEXT NOT NULL,
    target_skill TEXT, auto_apply_allowed INTEGER NOT NULL DEFAULT 0,
    requires_human_review INTEGER NOT NULL DEFAULT 1, metadata_json TEXT NOT NULL DEFAULT '{}',
    status TEXT NOT NULL DEFAULT 'pending', created_at TEXT NOT NULL, updated_at TEXT NOT NULL
)
"""
_INSERT = """
INSERT OR IGNORE INTO review_candidates (
    id, candidate_type, title, rationale, confidence, evidence_refs_json, target_skill,
    created_at, updated_at
) VALUES (
    :id, :candidate_type, :title, :rationale, :confidence, :evidence_refs, :target_skill, :now, :now
)
"""
_LIST = """
SELECT * FROM review_candidates
WHERE status = coalesce(:status, status) AND candidate_type = coalesce(:kind, candidate_type)
  AND json_valid(evidence_refs_json) AND json_valid(metadata_json)
ORDER BY created_at, id
"""
