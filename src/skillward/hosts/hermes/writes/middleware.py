"""Stands around every tool call: gates what it can foresee, and watches what it cannot."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from skillward.hosts.hermes.runtime import Runtime
from skillward.hosts.hermes.turns import Turns
from skillward.hosts.hermes.writes import reads, results
from skillward.hosts.hermes.writes.steps import WRITING_TOOLS, announced, located
from skillward.text.display import closest
from skillward.writes.shell import Watch, personal_command
from skillward.writes.step import Step
from skillward.writes.turn import Turn

_WATCHED_TOOLS = ("terminal", "execute_code", "process")
_READING_TOOLS = ("skill_view", "skills_list", "read_file")
_PARTLY_APPLIED = "What this patch did to files outside skills and memory stands."

_inside = threading.local()


class _Call:
    """One call of a tool, which runs at most once."""

    def __init__(self, tool: str, args: Mapping[str, Any], run: Callable[[Any], Any]) -> None:
        self.tool, self.args, self._run = tool, args, run
        self.ran = self.in_library = False
        self.result: Any = None

    def run(self) -> Any:
        if not self.ran:
            self.ran = True
            self.result = self._run(self.args)
        return self.result

    def write(self) -> str | None:
        try:
            self.run()
        except Exception as error:  # as Hermes reports a tool that raises
            self.result = results.refusal(f"{type(error).__name__}: {error}")
        return results.error_in(self.result)


def announce(
    runtime: Runtime, *, assistant_message: Any = None, api_request_id: str = "", **ids: Any
) -> None:
    """Hermes shows the whole batch before it runs the first call."""
    steps: list[Step] = []
    seen = set()
    for call in getattr(assistant_message, "tool_calls", None) or ():
        name, arguments = call.function.name, call.function.arguments
        # Afterwards Hermes repairs misspelt names, and drops a call that repeats another.
        tool = name if name in WRITING_TOOLS else closest(name, WRITING_TOOLS, cutoff=88)
        if tool and (tool, str(arguments)) not in seen:
            seen.add((tool, str(arguments)))
            with suppress(ValueError, TypeError, AttributeError):  # it will fail in Hermes too
                args, task_id = json.loads(arguments), ids.get("task_id", "")
                steps += announced(runtime.library, tool, args, call.id, task_id)
    runtime.part(Turns).of(**ids).announce(api_request_id, steps)


def around_tool(
    runtime: Runtime,
    *,
    tool_name: str,
    args: Mapping[str, Any],
    next_call: Callable[[Any], Any],
    tool_call_id: str = "",
    **ids: Any,
) -> Any:
    # A parallel call enters twice, nested on one thread.
    nested = getattr(_inside, "call", None) == (tool_name, tool_call_id)
    if nested or tool_name not in (*WRITING_TOOLS, *_WATCHED_TOOLS, *_READING_TOOLS):
        return next_call(args)
    call = _Call(tool_name, args, next_call)
    outer, _inside.call = getattr(_inside, "call", None), (tool_name, tool_call_id)
    try:
        return _handle(runtime, call, tool_call_id or "", ids)
    except Exception as error:
        if call.ran and call.result is None:
            raise  # the tool's own
        runtime.report(tool_name, error)
        may_destroy = tool_name in ("skill_manage", "memory") or call.in_library
        if not call.ran and may_destroy and args.get("action") not in ("create", "add"):
            return results.refusal(f"Skillward could not guard this write: {error!r}")
        return call.run()
    finally:
        _inside.call = outer


def _handle(runtime: Runtime, call: _Call, call_id: str, ids: Mapping[str, Any]) -> Any:
    turns, task_id = runtime.part(Turns), ids.get("task_id") or ""
    turn = turns.of(**ids)
    if call.tool == "skills_list":
        return reads.with_statuses(runtime.library, call.run())
    if call.tool in _READING_TOOLS:
        return reads.sighted(turn, call.tool, call.args, task_id, call.run)
    if call.tool in _WATCHED_TOOLS:
        turns.wait_for_look()
        return _watched(turn, call)
    if call.tool == "skill_manage":  # it is found by name, in the catalog
        turns.wait_for_look()
    steps = located(runtime.library, call.tool, call.args, call_id, task_id)
    if not steps:
        return call.run()
    call.in_library = True
    turns.wait_for_look()
    outcome = turn.write(steps, call.write)
    if call.ran and outcome.state in ("refused", "held") and call.args.get("mode") == "patch":
        outcome = replace(outcome, notes=[*outcome.notes, _PARTLY_APPLIED])
    return results.with_outcome(call.result, outcome)


def _watched(turn: Turn, call: _Call) -> Any:
    text = "\n".join(value for value in call.args.values() if isinstance(value, str))
    if verb := personal_command(text):
        turn.receipt.add("refused", f"skillward {verb}")
        return results.refusal(f"`skillward {verb}` is for the user alone. Ask them to run it.")
    watch = Watch(turn, text).begin()
    return results.with_outcome(call.run(), watch.conclude())
