"""Reads the session file of Claude Code or Codex as OpenAI-format messages.

Neither format is documented, so a line that is not understood is skipped.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from skillward.profile import section

Message = dict[str, Any]

_TAIL_BYTES = 16 * 1024 * 1024
# What Codex itself sends in the user's name.
_INJECTED = ("<environment_context>", "<user_instructions>", "<skill>", "# AGENTS.md instructions")


def read_transcript(path: str) -> list[Message]:
    """The latest 16 MB of it; nothing if there is no such file."""
    if not os.path.isfile(path):
        return []
    messages: list[Message] = []
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - _TAIL_BYTES, 0))
        for line in file:
            with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
                record = json.loads(line)
                for message in (*_of_claude_code(record), *_of_codex(record)):
                    _add(messages, message)
    return messages


def _add(messages: list[Message], message: Message) -> None:
    """Both hosts give each call of a batch a line of its own."""
    if "tool_calls" in message and messages and messages[-1]["role"] == "assistant":
        messages[-1].setdefault("tool_calls", []).extend(message["tool_calls"])
    else:
        messages.append(message)


def _of_claude_code(record: Mapping[str, Any]) -> Iterator[Message]:
    role = record.get("type")
    if role not in ("user", "assistant") or record.get("isMeta") or record.get("isCompactSummary"):
        return
    content = record["message"]["content"]
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if block["type"] == "text":
            yield {"role": role, "content": _text([block])}
        elif block["type"] == "tool_use":
            yield _call(block["id"], block["name"], block["input"])
        elif block["type"] == "tool_result":
            text = _text(block.get("content"))
            if block.get("is_error") and not text.startswith("Exit code"):
                text = json.dumps({"error": text or "failed"})
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": text}


def _of_codex(record: Mapping[str, Any]) -> Iterator[Message]:
    item = section(record, "payload") if record.get("type") == "response_item" else {}
    kind = item.get("type")
    if kind == "message" and item["role"] in ("user", "assistant"):
        if not (text := _text(item["content"])).startswith(_INJECTED):
            yield {"role": item["role"], "content": text}
    elif kind in ("function_call", "custom_tool_call"):
        arguments = item.get("arguments") or {"input": item.get("input")}
        yield _call(item["call_id"], item["name"], arguments)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        yield {"role": "tool", "tool_call_id": item["call_id"], "content": _text(item["output"])}


def _call(call_id: str, name: str, arguments: object) -> Message:
    call = {"id": call_id, "function": {"name": str(name), "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return content if isinstance(content, str) else ""
