"""Hands each turn's tool calls to the curator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from skillward.conversations.messages import ToolCall
from skillward.curation.evidence.live import LiveTurn
from skillward.errors import SkillwardError
from skillward.hosts.hermes import internals
from skillward.hosts.hermes.runtime import Runtime

_OPEN_TURNS = 64  # a turn that raises is never ended


def _open(_: Runtime) -> dict[str, LiveTurn]:
    return {}


def begin(
    runtime: Runtime,
    *,
    session_id: str = "",
    turn_id: str = "",
    platform: str = "",
    conversation_history: Sequence[Mapping[str, Any]] = (),
    **_: Any,
) -> None:
    """The review and the curator read skills to edit them, which says nothing of their use."""
    if runtime.library.settings.evidence_enabled and internals.actor(platform) == "chat":
        turns = runtime.part(_open)
        turns[turn_id] = LiveTurn(session_id, list(conversation_history))
        for abandoned in list(turns)[:-_OPEN_TURNS]:
            turns.pop(abandoned, None)


def after_tool(
    runtime: Runtime,
    *,
    tool_name: str,
    args: Any = None,
    result: Any = None,
    turn_id: str = "",
    tool_call_id: str = "",
    **_: Any,
) -> None:
    if (turn := runtime.part(_open).get(turn_id)) and tool_call_id and isinstance(result, str):
        turn.saw(
            ToolCall(tool_call_id, tool_name, dict(args) if isinstance(args, dict) else {}), result
        )


def end(runtime: Runtime, *, turn_id: str = "", **_: Any) -> None:
    if turn := runtime.part(_open).pop(turn_id, None):
        try:
            turn.keep(runtime.library)
        except SkillwardError as error:
            runtime.library.report(f"Evidence is not being kept: {error}")
