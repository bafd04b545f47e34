"""Gives each prompt its plan, and tells the turn what the agent's tools do."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from skillward.conversations.loads import invoked_skills
from skillward.conversations.messages import command_in
from skillward.conversations.results import Outcome, judge_result
from skillward.hosts.hermes import internals
from skillward.hosts.hermes.routing import messages, program
from skillward.hosts.hermes.runtime import Runtime
from skillward.routing import followup
from skillward.routing.regression import RouteCheck
from skillward.routing.router import Session
from skillward.routing.turn import Ids, RoutedTurn

_LOAD = "skill_view"
_FINDING_SKILLS = (_LOAD, "skills_list", "find_skill", "verify_skill")
# How these end says nothing of the skill that the agent follows.
_BOOKKEEPING = (*_FINDING_SKILLS, "skill_manage", "memory", "todo", "clarify", "session_search")
_OPEN_TURNS = 256  # a turn that raises is never ended
_INDEX_SECONDS = 3
_UNATTENDED_INDEX_SECONDS = 60  # nobody is waiting, and there will be no second prompt


class Routing:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.router = runtime, runtime.library.router
        self.router.index_in_background = True
        self.turns: dict[str, RoutedTurn] = {}
        self._warming: threading.Thread | None = None
        self._indexed = threading.Event()
        self._waited = False

    def warm_up(self, *, embed: bool) -> None:
        if not (self._warming and self._warming.is_alive()):
            self._warming = threading.Thread(
                target=self._prepare, args=(embed,), name="skillward-index", daemon=True
            )
            self._warming.start()

    def is_ready(self, platform: str) -> bool:
        """Only a process's first prompt waits. Until there is an index, the others go unrouted."""
        if not self._waited:
            settings = self.runtime.library.settings
            if not self._warming:
                self.warm_up(embed=settings.deep_refresh_on_start)
            scripted = internals.is_unattended(platform) or (platform == "cli" and not os.isatty(0))
            patience = _UNATTENDED_INDEX_SECONDS if scripted else _INDEX_SECONDS
            if self._indexed.wait(patience) and self._warming:
                self._warming.join(settings.embedding_timeout_seconds)
            self._waited = True
        return self._indexed.is_set()

    def _prepare(self, embed: bool) -> None:
        try:
            self.router.refresh()
            self._indexed.set()
            if embed:
                self.router.prepare()
        except Exception as error:
            self.runtime.report("index", error)
        finally:
            self._indexed.set()


def warm_up(runtime: Runtime, **_: Any) -> None:
    if runtime.library.settings.deep_refresh_on_start:
        runtime.part(Routing).warm_up(embed=True)


def begin(
    runtime: Runtime,
    *,
    user_message: object = "",
    conversation_history: Sequence[Mapping[str, Any]] = (),
    session_id: str = "",
    task_id: str = "",
    turn_id: str = "",
    platform: str = "",
    **_: Any,
) -> dict[str, str] | None:
    routing, agent = runtime.part(Routing), program.calling_agent()
    if internals.actor(platform) != "chat" or not routing.is_ready(platform):
        return None
    for place, (key, turn) in enumerate(reversed(list(routing.turns.items()))):
        if place >= _OPEN_TURNS or turn.ids.session_id == session_id:
            end(runtime, turn_id=key, interrupted=True)
    audience, message = program.audience(agent, platform), messages.text_of(user_message)
    library, router = runtime.library, routing.router
    request, plan = messages.request_in(message), None
    if request and (audience.tools is None or _LOAD in audience.tools):
        preloaded = invoked_skills(getattr(agent, "ephemeral_system_prompt", None) or "")
        held = [*preloaded, *messages.held_skills(conversation_history)]
        if conversation_history[1:] and followup.is_followup(request):
            earlier = program.compressed_from(library.profile.hermes_home, session_id)
            followup.inherit(library, session_id, earlier)
        plan = library.route(request, Session(session_id, held, audience))
    if not router.ranker.behind:  # or it would index the library a second time
        library.part(RouteCheck).known.update_soon()
    turn = RoutedTurn(library, Ids(session_id, task_id, turn_id), request, plan)
    for entry in filter(None, map(router.available(audience).find, invoked_skills(message))):
        turn.saw_load(entry, worked=True)
    routing.turns[turn_id] = turn
    return {"context": text} if plan and (text := plan.text(_LOAD)) else None


def before_tool(
    runtime: Runtime, *, tool_name: str, turn_id: str = "", api_request_id: str = "", **_: Any
) -> dict[str, str] | None:
    turn = runtime.part(Routing).turns.get(turn_id)
    if not turn or tool_name in _FINDING_SKILLS:
        return None
    try:
        refusal = turn.admit(api_request_id)
    except Exception as error:  # newer versions of Hermes block the tool if this hook raises
        turn.guard.fail()
        runtime.report("enforcement", error)
        return None
    return {"action": "block", "message": refusal} if refusal else None


def after_tool(
    runtime: Runtime,
    *,
    tool_name: str,
    args: Mapping[str, Any],
    result: object = "",
    status: str = "",
    turn_id: str = "",
    tool_call_id: str = "",
    api_request_id: str = "",
    **_: Any,
) -> None:
    routing = runtime.part(Routing)
    if not (turn := routing.turns.get(turn_id)) or status == "blocked":
        return
    text = messages.text_of(result)
    if tool_name == _LOAD and args.get("file_path") in (None, "", "SKILL.md"):
        viewed, asked = messages.viewed_skill(text), str(args.get("name") or "")
        if entry := routing.router.available().find(viewed or asked):
            turn.saw_load(entry, judge_result(text).worked, api_request_id)
    # A call without an id was made by `execute_code`, whose own result follows.
    elif tool_name not in _BOOKKEEPING and tool_call_id and turn.follows_skills:
        outcome = judge_result(text, command_in(args)).outcome
        if outcome is not Outcome.TRANSIENT:
            turn.saw_result(outcome is Outcome.WORKED)


def end(runtime: Runtime, *, turn_id: str = "", interrupted: bool = False, **_: Any) -> None:
    if turn := runtime.part(Routing).turns.pop(turn_id, None):
        turn.finish(finalized=not interrupted)
