"""Hermes's tool results: a JSON object, which may be followed by notes in plain text."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from skillward.conversations.messages import leading_object
from skillward.writes.decision import STAGED, Decision

_SHOWN = 20
_NEXT = "Once they are mended, call verify_skill (through tool_call, if it is not in your tools)."


def error_in(result: object) -> str | None:
    """Why a write did not take effect, or None if it did."""
    data, text = leading_object(result)
    if data is None:
        return text or "the tool gave no result"
    if data.get("staged"):
        return STAGED
    if data.get("error") or data.get("success") is False:
        return str(data.get("error") or "the tool reported a failure")
    return None


def refusal(message: str, **fields: object) -> str:
    return json.dumps({"success": False, "error": message, **fields}, ensure_ascii=False)


def extended(result: Any, fields: Mapping[str, object]) -> Any:
    if not fields or not isinstance(result, str):
        return result
    data, rest = leading_object(result)
    if data is None:
        return f"{result}\n{json.dumps(fields, ensure_ascii=False)}"
    return json.dumps({**data, **fields}, ensure_ascii=False) + rest


def with_decision(result: Any, decision: Decision) -> Any:
    """What the model is told: the tool's own result, where it ran and stands, with ours added."""
    fields: dict[str, object] = {"skillward": list(decision.notes)} if decision.notes else {}
    if decision.state == "held":
        fields["pending_approval"] = True
    if decision.state in ("refused", "held"):
        return refusal(decision.message, **fields)
    if decision.status:
        fields["verification_status"] = decision.status
    if decision.findings:
        fields["warnings"] = [finding.to_json() for finding in decision.findings[:_SHOWN]]
        fields["next"] = _NEXT
    return extended(result, fields)
