"""curator-evolver's review queue, a database of its own that a person reads and marks."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from skillward.errors import SkillwardError
from skillward.store.foreign import ForeignDatabase
from skillward.text.display import timestamp


def enqueue(path: Path, candidates: Sequence[Mapping[str, Any]]) -> int:
    """How many were new. One that a person has decided on stays as it is."""
    path.parent.mkdir(parents=True, exist_ok=True)
    now = timestamp(time.time())
    rows = ({**c, "evidence_refs": json.dumps(c["evidence_refs"]), "now": now} for c in candidates)
    try:
        with closing(sqlite3.connect(path)) as queue, queue:
            queue.execute(_TABLE)
            return queue.executemany(_INSERT, rows).rowcount
    except sqlite3.Error as error:
        raise SkillwardError(f"{path} cannot be used as a queue: {error}.") from error


def listed(path: Path, status: str | None, kind: str | None) -> list[dict[str, Any]]:
    rows = [dict(row) for row in ForeignDatabase(path).rows(_LIST, status, kind)]
    for row in rows:
        for name in ("evidence_refs", "metadata"):
            row[name] = json.loads(row.pop(f"{name}_json"))
        row |= {name: bool(row[name]) for name in ("auto_apply_allowed", "requires_human_review")}
    return rows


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
WHERE status = coalesce(?, status) AND candidate_type = coalesce(?, candidate_type)
  AND json_valid(evidence_refs_json) AND json_valid(metadata_json)
ORDER BY created_at, id
"""
