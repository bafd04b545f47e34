"""Stands around every tool call: gates what it can foresee, and watches what it cannot.

Under `plugins.isolation: host` a middleware cannot run the tool. There the two halves of a call
are hooks of their own: `before_tool` and `after_tool`.
"""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from skillward.commands.personal import personal_command
from skillward.hosts.hermes import internals, operations, results, tools
from skillward.hosts.hermes.operations import MANAGING_TOOLS, WRITING_TOOLS
from skillward.hosts.hermes.runtime import Runtime
from skillward.hosts.hermes.turns import Turns
from skillward.skills.files import SKILL_FILE
from skillward.text.display import closest
from skillward.writes.calls import WriteCall
from skillward.writes.decision import Decision
from skillward.writes.operation import Operation
from skillward.writes.shell import Watch

_WATCHED_TOOLS = ("terminal", "execute_code", "process", "process_manage")
_READING_TOOLS = ("skill_view", "read_file")
_GUARDED_TOOLS = (*WRITING_TOOLS, *_WATCHED_TOOLS)
_PARTLY_APPLIED = "What this patch did to files outside skills and memory stands."
_OPEN_CALLS = 256

_inside = threading.local()


class _GuardedCall:
    """One call of a tool that can change skills or memory."""

    def __init__(self, runtime: Runtime, tool: str, args: Mapping[str, Any], **ids: Any) -> None:
        self._runtime, self._tool, self._args, self._ids = runtime, tool, args, ids
        self._write: WriteCall | None = None
        self._watch: Watch | None = None
        self._ran = False
        self._result: Any = None

    def run(self, next_call: Callable[[Any], Any]) -> Any:
        def once() -> Any:
            if not self._ran:
                self._ran = True
                self._result = next_call(self._args)
            return self._result

        def perform() -> str | None:
            try:
                once()
            except Exception as error:  # as Hermes reports a tool that raises
                self._result = results.refusal(f"{type(error).__name__}: {error}")
            return results.error_in(self._result)

        try:
            if refusal := self._begin():
                return results.refusal(refusal)
            decision = self._write.run(perform) if self._write else None
            return self._told(self._result if decision else once(), decision)
        except Exception as error:
            if self._ran and self._result is None:
                raise  # the tool's own
            refusal = self._broke(error)
            return results.refusal(refusal) if refusal and not self._ran else once()

    def before(self) -> str | None:
        """Why the tool must not run."""
        try:
            if (refusal := self._begin()) or not self._write:
                return refusal
            decision = self._write.before()
            if not decision.accepted:
                return "\n".join([decision.message, *decision.notes])
            if self._write.is_predictable:
                return None
            self._write, self._watch = None, Watch(self._runtime.part(Turns).of(**self._ids), None)
            return self._watch.begin()
        except Exception as error:
            return self._broke(error)

    def after(self, result: Any) -> Any:
        if not self._write:
            return self._told(result, None)
        error = results.error_in(result)
        return self._told(result, self._write.failed(error) if error else self._write.after())

    def _begin(self) -> str | None:
        library, tool, args = self._runtime.library, self._tool, self._args
        turns, task = self._runtime.part(Turns), self._ids.get("task_id") or ""
        turn = turns.of(**self._ids)
        if tool in _WATCHED_TOOLS:
            text = "\n".join(value for value in args.values() if isinstance(value, str))
            if verb := personal_command(text):
                turn.receipt.add("refused", f"skillward {verb}")
                return f"`skillward {verb}` is for the user alone. Ask them to run it."
            turns.wait_for_snapshot()
            cwd = internals.file_tool_path(str(args.get("workdir") or "."), task)
            self._watch = Watch(turn, text, cwd, internals.needs_approval)
            return self._watch.begin()
        if tool == "skill_manage":  # it is found by name, in the catalog
            turns.wait_for_snapshot()
        call = self._ids.get("tool_call_id") or ""
        if found := operations.located(library, tool, args, call, task):
            hold = operations.needs_approval(tool, found)
            self._write = WriteCall(turn, found, hold=hold)
            turns.wait_for_snapshot()
        is_loose = not found and operations.writes_loose_file(library, args, task)
        if is_loose or not operations.are_understood(found):
            self._watch = Watch(turn, None)
            return self._watch.begin()
        return None

    def _told(self, result: Any, decision: Decision | None) -> Any:
        if decision:
            undone = self._ran and decision.state in ("refused", "held")
            decision.notes += [_PARTLY_APPLIED] * (undone and self._args.get("mode") == "patch")
            result = results.with_decision(result, decision)
        return results.with_decision(result, self._watch.conclude()) if self._watch else result

    def _broke(self, error: Exception) -> str | None:
        """Our own fault stops only what may destroy something."""
        self._runtime.report(self._tool, error)
        may_destroy = self._tool in MANAGING_TOOLS or self._write
        if may_destroy and (self._args.get("action") not in ("create", "add")):
            return f"Skillward could not guard this write: {error!r}"
        return None


class _OpenCalls(dict[tuple[str, str], Any]):
    """Under isolation, what each call's next hook needs, by its tool and id."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__()

    def keep(self, key: tuple[str, str], value: object) -> None:
        self[key] = value
        for oldest in list(self)[:-_OPEN_CALLS]:  # another plugin blocked it
            self.pop(oldest, None)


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
    runtime: Runtime,
    *,
    tool_name: str,
    args: Mapping[str, Any],
    next_call: Callable[[Any], Any],
    **ids: Any,
) -> Any:
    # A parallel call enters twice, nested on one thread.
    outer, this = getattr(_inside, "call", None), (tool_name, ids.get("tool_call_id"))
    if outer == this or tool_name not in (*_GUARDED_TOOLS, *_READING_TOOLS, "skills_list"):
        return next_call(args)
    _inside.call = this
    try:
        if tool_name in _GUARDED_TOOLS:
            return _GuardedCall(runtime, tool_name, args, **ids).run(next_call)
        finish = _begin_read(runtime, tool_name, args, ids)
        return finish(next_call(args))
    finally:
        _inside.call = outer


def before_tool(
    runtime: Runtime, *, tool_name: str, args: Mapping[str, Any], **ids: Any
) -> dict[str, str] | None:
    key = (tool_name, ids.get("tool_call_id") or "")
    if tool_name in _GUARDED_TOOLS:
        call = _GuardedCall(runtime, tool_name, args, **ids)
        if refusal := call.before():
            return {"action": "block", "message": refusal}
        runtime.part(_OpenCalls).keep(key, call.after)
    elif tool_name in (*_READING_TOOLS, "skills_list"):
        runtime.part(_OpenCalls).keep(key, _begin_read(runtime, tool_name, args, ids))
    return None


def after_tool(
    runtime: Runtime, *, tool_name: str, result: Any = None, tool_call_id: str = "", **_: Any
) -> str | None:
    """Hermes calls this twice: to observe a result, and for most tools also to replace it."""
    calls, key = runtime.part(_OpenCalls), (tool_name, tool_call_id or "")
    if callable(kept := calls.pop(key, None)):
        calls.keep(key, kept := kept(result))
    return kept if isinstance(kept, str) else None


def _begin_read(
    runtime: Runtime, tool: str, args: Mapping[str, Any], ids: Mapping[str, Any]
) -> Callable[[Any], Any]:
    """Returns what to do with the tool's result. A fault of ours never stops a read."""
    seen = None
    with runtime.carrying_on(tool):
        if tool in _READING_TOOLS:
            seen = tools.about_to_read(runtime.library, tool, args, ids.get("task_id") or "")

    def finish(result: Any) -> Any:
        with runtime.carrying_on(tool):
            if tool == "skills_list":
                return tools.with_statuses(runtime.library, result)
            if seen and results.error_in(result) is None:
                turns = runtime.part(Turns)
                library, author = runtime.library, turns.of(**ids).author
                turns.note_read(author, *seen)
                entry = library.catalog.at(seen[0].path) if seen[1] == SKILL_FILE else None
                reader = f"{author.actor} {author.conversation}"
                if entry and (told := library.caution(entry, reader)):
                    return results.extended(result, {"skillward": [told]})
        return result

    return finish
