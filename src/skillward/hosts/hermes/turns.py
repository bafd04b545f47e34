"""The register of Hermes's open turns, and the hooks that feed each turn's parts."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from skillward.conversations.loads import invoked_skills, requested_skills, viewed_skill
from skillward.conversations.messages import Conversation, ToolCall, read_messages, text_of
from skillward.conversations.results import Outcome, judge_result
from skillward.curation.briefing import briefing
from skillward.curation.evidence import LiveTurn
from skillward.errors import SkillwardError
from skillward.history.change import Author
from skillward.history.log import log
from skillward.history.target import Target
from skillward.hosts.hermes import internals, short_list
from skillward.hosts.hermes.background import Background
from skillward.hosts.hermes.routing import Routing
from skillward.hosts.hermes.runtime import Runtime
from skillward.hosts.hermes.study import BackgroundStudy
from skillward.routing.turn import Ids, RoutedTurn
from skillward.services.threads import within
from skillward.text.display import counted
from skillward.writes.turn import Turn

_LOAD = "skill_view"
_FINDING = (_LOAD, "skills_list", "find_skill", "verify_skill", "tool_search", "tool_describe")
_SUBJECTS = {"review": "Skillward, background review", "curator": "Skillward, curator"}
_KEPT = 256  # a turn that raises is never ended
_SNAPSHOT_SECONDS = 60
_LAST_CHANCE_SECONDS = 2


@dataclass
class OpenTurn:
    """One turn of the chat, the background review or the curator.

    The last two read skills to edit them, which is no use of a skill: they have only `writes`.
    """

    ids: Ids
    writes: Turn
    is_first: bool = False
    routed: RoutedTurn | None = None
    evidence: LiveTurn | None = None
    thread: int = field(default_factory=threading.get_ident)


class Turns:
    def __init__(self, runtime: Runtime) -> None:
        self.library, self.background = runtime.library, Background(runtime)
        self.open: dict[str, OpenTurn] = {}
        self.people: dict[str, str] = {}
        """Who speaks in each conversation, and where. The review is not told."""
        self._reads: list[tuple[Author, Target, str, bytes]] = []
        self._saving = threading.Lock()

    def begin(self, ids: Ids, author: Author) -> OpenTurn:
        turn = self.open[ids.turn_id] = OpenTurn(ids, self.library.turn(author))
        for register in (self.open, self.people):
            for oldest in list(register)[:-_KEPT]:
                register.pop(oldest, None)
        return turn

    def of(self, turn_id: str = "", task_id: str = "", session_id: str = "", **_: Any) -> Turn:
        """Tools that `execute_code` calls come with a task id alone."""
        same_task = [t for t in list(self.open.values()) if task_id and t.ids.task_id == task_id]
        own = self.open.get(turn_id) if turn_id or not same_task else None
        if own or same_task:
            return (own or same_task[-1]).writes
        author = Author(internals.actor(""), None, session_id)
        return self.begin(Ids(session_id, task_id, turn_id), author).writes

    def replying(self, turn_id: str, session_id: str) -> OpenTurn | None:
        """Older Hermes gives a reply no turn id, but calls all of a turn's hooks on one thread."""
        if turn_id:
            return self.open.get(turn_id)
        chats = [turn for turn in list(self.open.values()) if turn.writes.author.actor == "chat"]
        found = [turn for turn in chats if turn.ids.session_id == session_id]
        # Compression can change the session's id.
        found = found or [turn for turn in chats if turn.thread == threading.get_ident()]
        return found[-1] if found else None

    def wait_for_snapshot(self) -> None:
        """Nothing may be changed before history holds it. Under isolation, a hook is waiting."""
        seconds = internals.hook_seconds() if internals.is_isolated() else _SNAPSHOT_SECONDS
        self.background.snapshot.wait(seconds)
        self._save_reads()

    def note_read(self, reader: Author, target: Target, file: str, content: bytes) -> None:
        """A read never waits for a snapshot, which holds the store. The next write does."""
        self._reads.append((reader, target, file, content))
        if self.background.snapshot.wait(0):
            self._save_reads()

    def _save_reads(self) -> None:
        with self._saving, suppress(SkillwardError):
            while self._reads:
                self.library.note_read(*self._reads.pop(0))


def start_session(runtime: Runtime, **_: Any) -> None:
    if runtime.library.settings.deep_refresh_on_start:
        runtime.part(Routing).indexing.start()
    runtime.part(Turns).background.mirror()
    if short_list.is_short(runtime):
        runtime.library.short_list(renew=True)


def begin(
    runtime: Runtime,
    *,
    user_message: object = "",
    conversation_history: Sequence[Mapping[str, Any]] = (),
    is_first_turn: bool = False,
    session_id: str = "",
    task_id: str = "",
    turn_id: str = "",
    model: str = "",
    platform: str = "",
    sender_id: str = "",
    **_: Any,
) -> dict[str, str] | None:
    runtime.reload()
    turns, library, actor = runtime.part(Turns), runtime.library, internals.actor(platform)
    turn = turns.begin(Ids(session_id, task_id, turn_id), Author(actor, model or None, session_id))
    turns.background.snapshot.start()
    if actor == "curator":
        return _context([briefing(library, model or None)])
    if actor != "chat":
        return None
    turn.is_first, turns.people[session_id] = is_first_turn, f"{platform} {sender_id}"
    if platform != "subagent":
        turns.background.look_for_drift(model or None, quietly=internals.is_unattended(platform))
    turn.evidence = LiveTurn(session_id, list(conversation_history))
    with runtime.carrying_on("routing"):
        for earlier in list(turns.open.values()):
            if earlier.ids.session_id == session_id:
                _finish_route(earlier, finalized=False)
        message = text_of(user_message)
        turn.routed = runtime.part(Routing).begin(turn.ids, platform, message, conversation_history)
    told = library.news_for_agent(session_id)
    with runtime.carrying_on("routing"):
        invoked = map(library.catalog.find, invoked_skills(text_of(user_message)))
        cautions = (library.caution(entry, f"chat {session_id}") for entry in invoked if entry)
        told += [f"[Skillward] {text}" for text in cautions if text]
    route = turn.routed and turn.routed.route
    return _context([*told, route.text(_LOAD) if route else None])


def follow(runtime: Runtime, *, conversation_history: Any = (), **ids: Any) -> None:
    """Before each request to the model: the only place where a review's messages can be seen."""
    turn = runtime.part(Turns).of(**ids)
    turn.conversation = lambda: Conversation(read_messages(conversation_history or ()))


def before_tool(
    runtime: Runtime, *, tool_name: str, turn_id: str = "", api_request_id: str = "", **_: Any
) -> dict[str, str] | None:
    turn = runtime.part(Turns).open.get(turn_id)
    if not (turn and turn.routed) or tool_name in _FINDING:
        return None
    try:
        refusal = turn.routed.admit(api_request_id)
    except Exception as error:  # newer Hermes blocks the tool if this hook raises
        turn.routed.guard.fail()
        runtime.report("enforcement", error)
        return None
    return {"action": "block", "message": refusal} if refusal else None


def after_tool(
    runtime: Runtime,
    *,
    tool_name: str,
    args: Any = None,
    result: object = "",
    status: str = "",
    turn_id: str = "",
    tool_call_id: str = "",
    api_request_id: str = "",
    **_: Any,
) -> None:
    if not (turn := runtime.part(Turns).open.get(turn_id)):
        return
    call = ToolCall(tool_call_id, tool_name, dict(args) if isinstance(args, dict) else {})
    text = text_of(result)
    # A call without an id was made by `execute_code`, whose own result follows.
    if turn.evidence and call.id:
        turn.evidence.saw(call, text)
    if not turn.routed or status == "blocked":
        return
    if asked := requested_skills(call):
        if entry := runtime.library.router.available().find(viewed_skill(text) or asked[0]):
            turn.routed.saw_load(entry, judge_result(text).worked, api_request_id)
    elif call.id and turn.routed.follows_skills and not call.is_bookkeeping:
        outcome = judge_result(text, call.command).outcome
        if outcome is not Outcome.TRANSIENT:
            turn.routed.saw_result(outcome is Outcome.WORKED)


def add_receipt(
    runtime: Runtime,
    *,
    response_text: str,
    turn_id: str = "",
    session_id: str = "",
    platform: str = "",
    **_: Any,
) -> str | None:
    turns = runtime.part(Turns)
    is_chat = internals.actor(platform) == "chat" and platform != "subagent"
    turn = turns.replying(turn_id, session_id) if is_chat else None
    if not turn or turn.writes.author.actor != "chat":
        return None
    with suppress(TimeoutError):
        within(internals.hook_seconds(), lambda: _settle(runtime, turn.writes))
    if internals.is_unattended(platform):
        return None
    if not (receipt := "\n".join(filter(None, _news(turns, turn)))):
        return None
    internals.print_after_stream(runtime.ctx, receipt)
    return f"{response_text}\n\n{receipt}"


def end(
    runtime: Runtime, *, turn_id: str = "", platform: str = "", interrupted: bool = False, **_: Any
) -> None:
    """What takes longer than a hook may goes on in the background."""
    turns = runtime.part(Turns)
    if turn := turns.open.pop(turn_id, None):
        with suppress(TimeoutError):
            within(internals.hook_seconds(), lambda: _close(runtime, turn, platform, interrupted))
    turns.background.mirror()
    if internals.is_unattended(platform):  # the process is about to exit
        turns.background.drift.wait(_LAST_CHANCE_SECONDS)


def _close(runtime: Runtime, turn: OpenTurn, platform: str, interrupted: bool) -> None:
    turns, library = runtime.part(Turns), runtime.library
    turns.wait_for_snapshot()
    with runtime.carrying_on("routing"):
        _finish_route(turn, finalized=not interrupted)
    with runtime.carrying_on("evidence", "Evidence is not being kept"):
        if turn.evidence:
            turn.evidence.keep(library, interrupted=interrupted)
    _settle(runtime, turn.writes)
    with runtime.carrying_on("receipt"):
        _keep_untold(turns, turn, platform)
    with runtime.carrying_on("study"):
        runtime.part(BackgroundStudy).follow(turn.writes, platform)
    with runtime.carrying_on("decline"):
        library.answer_declines()


def _news(turns: Turns, turn: OpenTurn) -> Iterator[str]:
    """For a reply. A person's new conversation also gets the reviews since their last one."""
    library, conversation = turns.library, turn.ids.session_id
    yield from library.news_for_user(
        conversation, turns.people.get(conversation) if turn.is_first else None
    )
    yield turn.writes.receipt.take()
    if count := library.newly_pending(conversation):
        writes = counted(count, "write")
        yield f"Skillward: {writes} awaiting your approval. See `/skillward pending`."


def _keep_untold(turns: Turns, turn: OpenTurn, platform: str) -> None:
    """What no reply has told goes to the log, and waits for the next reply if a person reads it."""
    library, actor, conversation = turns.library, turn.writes.author.actor, turn.ids.session_id
    if receipt := turn.writes.receipt.take(_SUBJECTS.get(actor, "Skillward")):
        log(library.profile, "receipt", actor=actor, text=receipt)
    if internals.is_unattended(platform):
        for problem in library.untold_problems():
            log(library.profile, "problem", text=problem)
    elif receipt and actor == "review":
        library.tell_user(receipt, conversation, turns.people.get(conversation))
    elif receipt:
        anyone = actor == "curator" or platform == "subagent"
        library.tell_user(receipt, None if anyone else conversation)


def _finish_route(turn: OpenTurn, *, finalized: bool) -> None:
    routed, turn.routed = turn.routed, None
    if routed:
        routed.finish(finalized=finalized)


def _settle(runtime: Runtime, turn: Turn) -> None:
    runtime.part(Turns).wait_for_snapshot()
    changed = bool(turn.touched)
    # The receipt is needed most when the disk fails.
    with runtime.carrying_on("writes", "This turn's writes are not all settled"):
        turn.end()
    if changed:
        internals.forget_skill_index()


def _context(parts: Sequence[str | None]) -> dict[str, str] | None:
    return {"context": text} if (text := "\n".join(filter(None, parts))) else None
