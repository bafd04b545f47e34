"""`candidates-mine` and `candidates-list`: records sorted for a person. Nothing acts on them."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from skillward.commands import curator
from skillward.commands.interface import Call, Reply, option
from skillward.conversations.results import Outcome, judge_result
from skillward.curation.block import SOFT_CAP
from skillward.errors import UsageError
from skillward.predecessors.curator_evolver.verbs import output_format
from skillward.profile import strings
from skillward.store.review_queue import enqueue, listed
from skillward.text.display import counted, excerpt
from skillward.text.secrets import masked_excerpt

Kind = Literal["memory", "skill_update", "skill_new", "replay_benchmark", "ignore"]

_PREFERENCE = re.compile(
    r"\b(?:prefers?|always|never|must not|(?:should|may) only|do not|don't)\b|偏好|只存|不要",
    re.IGNORECASE,
)
_STEP = re.compile(
    r"(?<!\S)\d[.)] |`[^`]{2,}`|\b(?:first|then|finally)\b|先|再|然后|最[后後]", re.IGNORECASE
)
_FILE_DUMP = re.compile(r"(?<!\S)\d+\|")
_queue = option("--queue-db", type=curator.path, required=True, metavar="FILE")


@option("--input-jsonl", type=curator.path, required=True, metavar="FILE")
@_queue
@output_format
def candidates_mine(call: Call) -> Reply:
    found = _mine(call.args.input_jsonl)
    inserted = enqueue(call.args.queue_db, found)
    data = {"count": len(found), "inserted": inserted, "candidates": found}
    return Reply(data, lambda: [f"{counted(len(found), 'candidate')}, of which {inserted:,} new."])


@_queue
@option("--status", choices=("pending", "accepted", "rejected"))
@option("--candidate-type", choices=get_args(Kind))
@output_format
def candidates_list(call: Call) -> Reply:
    rows = listed(call.args.queue_db, call.args.status, call.args.candidate_type)
    lines = [
        f"- {r['candidate_type']}, {r['status']}: {r['title']}. {r['rationale']}" for r in rows
    ]
    return Reply({"count": len(rows), "candidates": rows}, lambda: lines or ["There are none."])


def _mine(path: Path) -> list[dict[str, Any]]:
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


def _candidate(record: Mapping[str, Any]) -> dict[str, Any]:
    skill = excerpt(str(record.get("target_skill") or ""), 64) or None
    kind, title, confidence, text = _sorted(record, skill)
    given = strings(record.get("evidence_refs") or record.get("evidence_ref"))
    references = [masked_excerpt(reference, 200) for reference in given]
    # Without a reference, only the text tells one record from another.
    seed = f"{kind}|{title}|{','.join(sorted(references)) or ascii(text)}"
    key = hashlib.sha256(seed.encode()).hexdigest()[:32]
    return {
        "id": key,
        "candidate_type": kind,
        "title": title,
        "rationale": masked_excerpt(text, 140),
        "confidence": confidence,
        "evidence_refs": references,
        "target_skill": skill,
        "auto_apply_allowed": False,
        "requires_human_review": True,
    }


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
