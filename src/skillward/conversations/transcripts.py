"""Reads a transcript: Claude Code's, Codex's, OpenClaw's, or messages in OpenAI's format.

The hosts' formats are not documented, so a line of theirs that is not understood is skipped.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillward.conversations.messages import (
    SHAPE,
    Conversation,
    parse_messages,
    read_messages,
    text_of,
)
from skillward.errors import UsageError
from skillward.text.display import excerpt

MAX_BYTES = 50 * 1024 * 1024
_RECENT_BYTES = 16 * 1024 * 1024
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, RecursionError)

_Entry = dict[str, Any]
"""A message in OpenAI's format."""


def read_transcript(path: Path) -> Conversation:
    """A file in any format, as JSON or JSON Lines. Raises `UsageError`, which names the fault."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise UsageError(f"it is over the limit of {MAX_BYTES >> 20} MB.")
        return _parse(data.decode(json.detect_encoding(data)))
    except OSError as error:
        fault = f"{error.strerror}."
    except json.JSONDecodeError as error:
        fault = f"it is not JSON ({error.msg}, line {error.lineno}). It must be {SHAPE}."
    except UnicodeDecodeError:
        fault = "it is not UTF-8 text."
    except (RecursionError, ValueError):
        fault = "it is nested too deeply, or holds a number that is too long."
    except UsageError as error:
        fault = str(error)
    raise UsageError(f"Cannot read the transcript {excerpt(str(path), 200)}: {fault}")


def recent_conversation(path: str | Path, size: int = _RECENT_BYTES) -> Conversation:
    """The last `size` bytes of a host's session file. Empty if there is no such file."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                head = file.readline(size)  # Codex names the session only here
                file.seek(max(os.path.getsize(path) - size, len(head)))
                return read_session([head, *file])
    return Conversation()


def read_session(lines: Iterable[str | bytes]) -> Conversation:
    """The lines of a session file of Claude Code or Codex."""
    entries: list[_Entry] = []
    about: dict[str, str] = {}
    for line in lines:
        with suppress(*_MALFORMED):
            record = json.loads(line)
            is_codex = "payload" in record
            for entry in _of_codex(record, about) if is_codex else _of_claude_code(record, about):
                # Both hosts give each call of a batch a line of its own.
                if "tool_calls" in entry and entries and entries[-1]["role"] == "assistant":
                    entries[-1].setdefault("tool_calls", []).extend(entry["tool_calls"])
                else:
                    entries.append({**entry, "timestamp": record.get("timestamp")})
    return Conversation(tuple(parse_messages(entries)), **about)


def read_openclaw(messages: Iterable[Any], session: str, cwd: str) -> Conversation:
    """The messages that OpenClaw hands to a plugin."""
    entries: list[_Entry] = []
    for message in messages:
        with suppress(*_MALFORMED):
            if entry := _of_openclaw(message):
                entries.append({**entry, "timestamp": message.get("timestamp", 0) / 1000})
    return Conversation(tuple(parse_messages(entries)), session, "openclaw", cwd=cwd)


def _parse(text: str) -> Conversation:
    if text.lstrip().startswith("{") and (session := read_session(text.split("\n"))).messages:
        return session
    values = list(_values(text))
    first = values[0]
    if len(values) > 1 or (isinstance(first, dict) and "role" in first):
        listed = (v.get("messages", [v]) if isinstance(v, dict) else v for v in values)
        first = [entry for each in listed for entry in (each if isinstance(each, list) else [each])]
    if not isinstance(first, dict):
        return Conversation(read_messages(first))
    at, entries = first.get("last_updated") or first.get("session_start"), first.get("messages")
    if isinstance(entries, list):  # Hermes's session files date the whole, and hold a header
        kept = (e for e in entries if not isinstance(e, dict) or e.get("role") != "session_meta")
        entries = [{"timestamp": at, **e} if isinstance(e, dict) else e for e in kept]
    return Conversation(read_messages(entries), str(first.get("session_id") or ""))


def _values(text: str) -> Iterator[Any]:
    """The JSON values that follow one another in `text`: at least one."""
    decoder, at, text = json.JSONDecoder(), 0, text.rstrip()
    while not at or at < len(text):
        while text[at : at + 1].isspace():
            at += 1
        value, at = decoder.raw_decode(text, at)
        yield value


def _of_claude_code(record: _Entry, about: dict[str, str]) -> Iterator[_Entry]:
    role = record.get("type")
    if role not in ("user", "assistant") or record.get("isMeta") or record.get("isCompactSummary"):
        return
    content, session = record["message"]["content"], str(record.get("sessionId") or "")
    about.update(host="claude-code", id=session, origin=about.get("origin") or session)
    about.setdefault("cwd", str(record.get("cwd") or ""))
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if block["type"] == "text":
            yield {"role": role, "content": text_of([block])}
        elif block["type"] == "tool_use":
            yield _call(block["id"], block["name"], block["input"])
        elif block["type"] == "tool_result":
            text = text_of(block.get("content"))
            if record.get("toolDenialKind"):
                text = json.dumps({"status": "blocked", "error": text})
            elif block.get("is_error") and not text.startswith("Exit code"):
                text = json.dumps({"error": text or "failed"})
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": text}


def _of_codex(record: _Entry, about: dict[str, str]) -> Iterator[_Entry]:
    item = record["payload"]
    kind = item.get("type") if record["type"] == "response_item" else None
    if record["type"] == "session_meta" and not about:
        origin = item.get("forked_from_id") or item.get("session_id") or ""
        about.update(host="codex", id=str(item["id"]), origin=str(origin))
        about["cwd"] = str(item.get("cwd") or "")
    elif kind == "message" and item["role"] in ("user", "assistant"):
        yield {"role": item["role"], "content": text_of(item["content"])}
    elif kind in ("function_call", "custom_tool_call"):
        arguments = item.get("arguments") or {"input": item.get("input")}
        yield _call(item["call_id"], item["name"], arguments)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        yield {"role": "tool", "tool_call_id": item["call_id"], "content": text_of(item["output"])}


def _of_openclaw(message: _Entry) -> _Entry | None:
    def lasting(call_id: str) -> str:
        """When it replays a conversation, it drops an id's punctuation and may cut its end."""
        return "".join(filter(str.isalnum, call_id))[:24]

    role, content = message["role"], message["content"]
    text = text_of(content)
    if role == "toolResult":
        if message.get("isError") and "(Command exited with code" not in text:
            text = json.dumps({"error": text or "failed"})
        return {"role": "tool", "tool_call_id": lasting(message["toolCallId"]), "content": text}
    blocks = [] if isinstance(content, str) else [b for b in content if b["type"] == "toolCall"]
    calls = [{**block, "id": lasting(block["id"])} for block in blocks]
    spoken = role in ("user", "assistant")
    return {"role": role, "content": text, "tool_calls": calls} if spoken else None


def _call(call_id: str, name: str, arguments: object) -> _Entry:
    call = {"id": call_id, "function": {"name": str(name), "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}
