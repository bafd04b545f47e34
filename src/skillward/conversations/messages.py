"""Reads messages in OpenAI's chat format into typed values that know their position."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from skillward.errors import UsageError
from skillward.text.display import excerpt, seconds
from skillward.text.patterns import regex

MAX_MESSAGES = 50_000

Role = Literal["system", "user", "assistant", "tool"]
_ROLES: Mapping[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_BOOKKEEPING = regex(
    r"(?i)skills?(?:_\w+)?|\w+_skill|memory|todo\w*|update_plan|clarify|askuserquestion"
    r"|session_search|tool_?(?:search|describe)|task(?:create|update|list|get)"
)
_LENIENT_JSON = json.JSONDecoder(strict=False)
"""Reads strings with raw line breaks too, as models and tools write them."""
SHAPE = 'a JSON array of messages, such as [{"role": "user", "content": "Hello"}]'


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: Mapping[str, object]
    """Empty when the model wrote something other than a JSON object, as models sometimes do."""

    @property
    def command(self) -> str:
        """The shell text of a call that runs some, whatever the host calls its tool."""
        command = self.arguments.get("command") or self.arguments.get("cmd")
        if isinstance(command, list) and all(isinstance(word, str) for word in command):
            import shlex

            is_script = len(command) == 3 and command[1] in ("-c", "-lc")
            return str(command[2]) if is_script else shlex.join(command)
        return command if isinstance(command, str) else ""

    @property
    def path(self) -> str:
        """The file that it reads or writes, if any."""
        return self.text("path") or self.text("file_path")

    @property
    def is_bookkeeping(self) -> bool:
        """Whether it is about skills, memory or the plan. How it ends says nothing of the work."""
        return bool(_BOOKKEEPING.fullmatch(self.name))

    def text(self, key: str) -> str:
        value = self.arguments.get(key)
        return value if isinstance(value, str) else ""


@dataclass(frozen=True, slots=True)
class Message:
    position: int
    """Its number in the conversation, from 1."""
    role: Role
    text: str
    """Images and other parts that are not text are left out."""
    calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None
    """For a tool's result, its call. None if that is not in the conversation."""
    at: float = 0
    """When it was sent, or 0 where that is not known."""


@dataclass(frozen=True, slots=True)
class Conversation:
    """What was said and done, in one form for every host. It is held in memory, never stored."""

    messages: Sequence[Message] = ()
    id: str = ""
    host: str = ""
    origin: str = ""
    """The id of the conversation that this one continues, branches from or is a subagent of."""
    cwd: str = ""


def read_messages(data: object) -> tuple[Message, ...]:
    """Read a list of messages, or a request that has one under `messages`.

    Raises `UsageError`, which names the first message that is malformed.
    """
    if isinstance(data, dict):
        data = data.get("messages")
    if not isinstance(data, list | tuple):
        raise UsageError(f"a conversation must be {SHAPE}.")
    if len(data) > MAX_MESSAGES:
        raise UsageError(f"{len(data):,} messages are over the limit of {MAX_MESSAGES:,}.")
    return tuple(parse_messages(data))


def text_of(content: object) -> str:
    """The text of a message's content, which is a list of parts if it has images."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def leading_object(result: object) -> tuple[dict[str, Any] | None, str]:
    """The JSON object that starts a tool's result, and the notes that Hermes may put after it."""
    text = result.lstrip() if isinstance(result, str) else ""
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            data, end = _LENIENT_JSON.raw_decode(text)
            return data, text[end:]
    return None, text


def parse_messages(entries: Iterable[object]) -> Iterator[Message]:
    """As `read_messages`, for any number of them."""
    waiting: list[ToolCall] = []
    for position, entry in enumerate(entries, 1):
        if not isinstance(entry, dict):
            raise UsageError(f'message {position} must be an object with a "role".')
        role = _ROLES.get(str(entry.get("role")))
        if role is None:
            raise UsageError(
                f"message {position} has the role {excerpt(repr(entry.get('role')), 40)}, "
                "which is none of system, user, assistant and tool."
            )
        text, at = _text(entry.get("content"), position), seconds(entry.get("timestamp"))
        if role == "tool":
            yield Message(position, role, text, (), _take(waiting, entry.get("tool_call_id")), at)
            continue
        calls = _calls(entry, position)
        if calls:  # some models use the same ids in every batch, so only the last one counts
            waiting = list(calls)
        yield Message(position, role, text, calls, at=at)


def _take(waiting: list[ToolCall], call_id: object) -> ToolCall | None:
    """Results that have no id come in the order of their calls."""
    for index, call in enumerate(waiting):
        if not call_id or not call.id or call.id == str(call_id):
            return waiting.pop(index)
    return None


def _text(content: object, position: int) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, dict):  # a tool's result that was saved without being encoded
        return json.dumps(content, ensure_ascii=False, default=str)
    if not isinstance(content, list):
        raise UsageError(f'the "content" of message {position} must be text, parts or null.')
    return text_of(content)


def _calls(entry: Mapping[str, object], position: int) -> tuple[ToolCall, ...]:
    listed = entry.get("tool_calls") or []
    if not listed and entry.get("function_call"):
        listed = [{"function": entry["function_call"]}]
    if not isinstance(listed, list):
        raise UsageError(f'the "tool_calls" of message {position} must be an array.')
    calls = []
    for call in listed:
        function = call.get("function", call) if isinstance(call, dict) else None
        if not isinstance(function, dict) or not isinstance(function.get("name"), str):
            raise UsageError(f'a tool call in message {position} has no "function" with a "name".')
        arguments = _arguments(function.get("arguments"))
        calls.append(ToolCall(str(call.get("id") or ""), function["name"], arguments))
    return tuple(calls)


def _arguments(given: object) -> Mapping[str, object]:
    if isinstance(given, str):
        try:
            given = _LENIENT_JSON.decode(given)
        except (ValueError, RecursionError):
            return {}
    return given if isinstance(given, dict) else {}
