"""Stands around every tool call: gates what it can foresee, and watches what it cannot.

Under `plugins.isolation: host` a middleware cannot run the tool. There the two halves of a call
are hooks of their own: `before_tool` and `after_tool`.
"""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from skillward.commands.personal import REFUSAL, personal_command
from skillward.errors import RefusedError
from skillward.hosts.hermes import internals, operations, results, tools
from skillward.hosts.hermes.operations import MANAGING_TOOLS, WRITING_TOOLS
from skillward.hosts.hermes.runtime import Runtime
from skillward.hosts.hermes.turns import Turns
from skillward.text.display import closest
from skillward.writes.calls import WriteCall
from skillward.writes.operation import Operation
from skillward.writes.shell import Watch

Args = Mapping[str, Any]

_WATCHED_TOOLS = ("terminal", "execute_code", "process", "process_manage")
_GUARDED_TOOLS = (*WRITING_TOOLS, *_WATCHED_TOOLS)
_PARTLY_APPLIED = "What this patch did to files outside skills and memory stands."
_OPEN_CALLS = 256

_inside = threading.local()


def announce(
    runtime: Runtime, *, assistant_message: Any = None, api_request_id: str = "", **ids: Any
) -> None:
    """Hermes shows the whole batch before it runs the first call."""
    found: list[Operation] = []
    seen = set()
    for call in getattr(assistant_message, "tool_calls", None) or ():
        with suppress(ValueError, TypeError, AttributeError):  # it will fail in Hermes too
            name, arguments = call.function.name, call.function.arguments
            # Afterwards Hermes repairs misspelt names, and drops a call that repeats another.
            tool = name if name in WRITING_TOOLS else closest(name, WRITING_TOOLS, cutoff=88)
            if tool and (tool, str(arguments)) not in seen:
                seen.add((tool, str(arguments)))
                args, task = json.loads(arguments), ids.get("task_id", "")
                found += operations.announced(runtime.library, tool, args, call.id, task)
    runtime.part(Turns).of(**ids).announce(api_request_id, found)


def around_tool(
    runtime: Runtime, *, tool_name: str, args: Args, next_call: Callable[[Any], Any], **ids: Any
) -> Any:
    # A parallel call enters twice, nested on one thread.
    outer, this = getattr(_inside, "call", None), (tool_name, ids.get("tool_call_id"))
    if outer == this or tool_name not in (*_GUARDED_TOOLS, *tools.READING_TOOLS):
        return next_call(args)
    _inside.call = this
    try:
        if tool_name in _GUARDED_TOOLS:
            return _run(runtime, tool_name, args, ids, next_call)
        finish = tools.begin_read(runtime, tool_name, args, ids)
        return finish(next_call(args))
    finally:
        _inside.call = outer


def before_tool(
    runtime: Runtime, *, tool_name: str, args: Args, **ids: Any
) -> dict[str, str] | None:
    key, call = (tool_name, ids.get("tool_call_id") or ""), None
    if tool_name in tools.READING_TOOLS:
        _keep_open(runtime, key, tools.begin_read(runtime, tool_name, args, ids))
    try:
        if tool_name not in _GUARDED_TOOLS or not (call := _guarded(runtime, tool_name, args, ids)):
            return None
        if (decision := call.before()).accepted:
            _keep_open(runtime, key, partial(_finish, call))
            return None
        refusal: str | None = "\n".join([decision.message, *decision.notes])
    except Exception as error:
        refusal = _refusal_for(runtime, error, tool_name, args, call)
    return {"action": "block", "message": refusal} if refusal else None


def after_tool(
    runtime: Runtime, *, tool_name: str, result: Any = None, tool_call_id: str = "", **_: Any
) -> str | None:
    """Hermes calls this twice: to observe a result, and for most tools also to replace it."""
    key = (tool_name, tool_call_id or "")
    if callable(kept := runtime.open_calls.pop(key, None)):
        _keep_open(runtime, key, kept := kept(result))
    return kept if isinstance(kept, str) else None


def _guarded(runtime: Runtime, tool: str, args: Args, ids: Args) -> WriteCall | Watch | None:
    """None for a call that cannot change a skill or memory."""
    library, turns, task = runtime.library, runtime.part(Turns), ids.get("task_id") or ""
    turn = turns.of(**ids)
    if tool in _WATCHED_TOOLS:
        text = "\n".join(value for value in args.values() if isinstance(value, str))
        if verb := personal_command(text):
            turn.receipt.add("refused", f"skillward {verb}")
            raise RefusedError(REFUSAL.format(verb))
        turns.wait_for_snapshot()
        cwd = internals.file_tool_path(str(args.get("workdir") or "."), task)
        return library.watch(turn, text, cwd, internals.needs_approval)
    if tool == "skill_manage":  # it is found by name, in the catalog
        turns.wait_for_snapshot()
    if not (found := operations.located(library, tool, args, ids.get("tool_call_id") or "", task)):
        return library.watch(turn) if operations.writes_loose_file(library, args, task) else None
    turns.wait_for_snapshot()
    hold, watch = operations.needs_approval(tool, found), not operations.are_understood(found)
    return library.write_call(turn, found, hold=hold, watch=watch)


def _run(
    runtime: Runtime, tool: str, args: Args, ids: Args, next_call: Callable[[Any], Any]
) -> Any:
    """The result for the model. The tool runs at most once, whatever fails."""
    made: list[Any] = []
    call = None

    def perform() -> str | None:
        try:
            made.append(next_call(args))
        except Exception as error:  # as Hermes reports a tool that raises
            made.append(results.refusal(f"{type(error).__name__}: {error}"))
        return results.error_in(made[0])

    try:
        if call := _guarded(runtime, tool, args, ids):
            decision = call.run(perform)
            if made and decision.state in ("refused", "held") and args.get("mode") == "patch":
                decision.notes.append(_PARTLY_APPLIED)
            return results.with_decision(made[0] if made else None, decision)
    except Exception as error:
        if (refusal := _refusal_for(runtime, error, tool, args, call)) and not made:
            return results.refusal(refusal)
    return made[0] if made else next_call(args)


def _finish(call: WriteCall | Watch, result: Any) -> Any:
    return results.with_decision(result, call.after(results.error_in(result)))


def _refusal_for(
    runtime: Runtime, error: Exception, tool: str, args: Args, call: WriteCall | Watch | None
) -> str | None:
    """A fault of our own stops only what may destroy something."""
    if isinstance(error, RefusedError):
        return str(error)
    runtime.report(tool, error)
    is_write = tool in MANAGING_TOOLS or isinstance(call, WriteCall)
    if is_write and args.get("action") not in ("create", "add"):
        return f"Skillward could not guard this write: {error!r}"
    return None


def _keep_open(runtime: Runtime, key: tuple[str, str], value: object) -> None:
    runtime.open_calls[key] = value
    for oldest in list(runtime.open_calls)[:-_OPEN_CALLS]:  # another plugin blocked it
        runtime.open_calls.pop(oldest, None)
