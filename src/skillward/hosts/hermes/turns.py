"""Follows Hermes's turns: in the chat, in the background review and in the curator."""

from __future__ import annotations

import json
import threading
from dataclasses import dataclass
from typing import Any

from skillward.errors import SkillwardError
from skillward.history.change import Author
from skillward.history.log import log
from skillward.hosts.hermes import internals
from skillward.hosts.hermes.runtime import Runtime
from skillward.store import notices
from skillward.text.display import counted
from skillward.verify.context import HOST_TOOLS
from skillward.writes.turn import Turn
from skillward.writes.writer import Writer

_OPEN_TURNS = 256  # a turn that raises is never ended
_BASELINE_SECONDS = 60


@dataclass(frozen=True)
class _Open:
    turn: Turn
    task_id: str
    thread: int


class Turns:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.writer = runtime, Writer(runtime.library)
        self._open: dict[str, _Open] = {}
        self._looking: threading.Thread | None = None

    def begin(self, turn_id: str, task_id: str, author: Author) -> Turn:
        turn = Turn(self.writer, author)
        self._open[turn_id] = _Open(turn, task_id, threading.get_ident())
        for abandoned in list(self._open)[:-_OPEN_TURNS]:
            self._open.pop(abandoned, None)
        return turn

    def of(self, turn_id: str = "", task_id: str = "", session_id: str = "", **_: Any) -> Turn:
        """Tools that `execute_code` calls come with a task id alone."""
        same_task = [o for o in list(self._open.values()) if task_id and o.task_id == task_id]
        own = self._open.get(turn_id) if turn_id or not same_task else None
        if own or same_task:
            return (own or same_task[-1]).turn
        return self.begin(turn_id, task_id, Author(internals.actor(""), None, session_id))

    def replying(self, session_id: str, platform: str) -> Turn | None:
        """The hook on the reply has no turn id, and compression can change the session's id."""
        actor = internals.actor(platform)
        mine = [o for o in list(self._open.values()) if o.turn.author.actor == actor]
        found = [o for o in mine if o.thread == threading.get_ident()]
        found = found or [o for o in mine if o.turn.author.conversation == session_id]
        return found[-1].turn if found else None

    def close(self, turn_id: str) -> Turn | None:
        closed = self._open.pop(turn_id, None)
        return closed.turn if closed else None

    def look_around(self) -> None:
        """Record what changed since the last look, off the turn's path."""
        if not (self._looking and self._looking.is_alive()):
            self._looking = threading.Thread(target=self._look, name="skillward-sync", daemon=True)
            self._looking.start()

    def wait_for_look(self) -> None:
        """Nothing may be changed before the baseline holds it."""
        if self._looking:
            self._looking.join(_BASELINE_SECONDS)

    def _look(self) -> None:
        library = self.runtime.library
        try:
            if (tools := json.dumps(internals.tool_names())) != library.store.get(HOST_TOOLS):
                library.store.put(HOST_TOOLS, tools)
            self.writer.transaction.settled_history()
            self.writer.sync.run()
        except (OSError, SkillwardError) as error:
            library.report(f"History is not being kept: {error}")
        except Exception as error:
            self.runtime.report("sync", error)


def begin(
    runtime: Runtime,
    *,
    session_id: str = "",
    turn_id: str = "",
    task_id: str = "",
    model: str = "",
    platform: str = "",
    **_: Any,
) -> dict[str, str] | None:
    runtime.reload()
    turns, actor = runtime.part(Turns), internals.actor(platform)
    turns.begin(turn_id, task_id, Author(actor, model or None, session_id))
    turns.look_around()
    told = notices.take(runtime.library.records, "agent", session_id) if actor == "chat" else []
    return {"context": "\n".join(f"[Skillward] {text}" for text in told)} if told else None


def follow(runtime: Runtime, *, conversation_history: Any = (), **ids: Any) -> None:
    """Before each request to the model: the only place where a review's messages can be seen."""
    runtime.part(Turns).of(**ids).transcript = conversation_history or ()


def add_receipt(
    runtime: Runtime, *, response_text: str, session_id: str = "", platform: str = "", **_: Any
) -> str | None:
    turns = runtime.part(Turns)
    turn = turns.replying(session_id, platform)
    if not turn or turn.author.actor != "chat" or platform == "subagent":
        return None
    _finish(turns, turn)
    if internals.is_unattended(platform):
        return None
    library = runtime.library
    lines = [
        *(f"Skillward: {text}" for text in notices.take(library.records, "owner")),
        *(f"Skillward: {text}" for text in library.untold_problems()),
        *notices.take(library.records, "user", turn.author.conversation),
        turn.receipt.take(),
        _queue_notice(turns, session_id),
    ]
    if not (receipt := "\n".join(filter(None, lines))):
        return None
    internals.print_after_stream(runtime.ctx, receipt)
    return f"{response_text}\n\n{receipt}"


def end(runtime: Runtime, *, turn_id: str = "", platform: str = "", **_: Any) -> None:
    """What no reply has told yet waits for the next one, or goes to the log."""
    turns, library = runtime.part(Turns), runtime.library
    if not (turn := turns.close(turn_id)):
        return
    _finish(turns, turn)
    actor = turn.author.actor
    subject = {"review": "Skillward, background review", "curator": "Skillward, curator"}
    if receipt := turn.receipt.take(subject.get(actor, "Skillward")):
        log(library.profile, "receipt", actor=actor, text=receipt)
        if not internals.is_unattended(platform):
            anyone = actor == "curator" or platform == "subagent"
            notices.post(
                library.records, "user", receipt, None if anyone else turn.author.conversation
            )
    if internals.is_unattended(platform):
        for problem in library.untold_problems():
            log(library.profile, "problem", text=problem)


def _finish(turns: Turns, turn: Turn) -> None:
    turns.wait_for_look()
    changed = bool(turn.touched)
    try:
        turn.end()
    except (OSError, SkillwardError) as error:  # the receipt is needed most when the disk fails
        turn.workspace.report(f"This turn's writes are not all settled: {error}")
    if changed:
        internals.forget_skill_index()


def _queue_notice(turns: Turns, conversation: str) -> str:
    """Once for each conversation, and again when the queue has grown."""
    store = turns.runtime.library.records
    ((count, newest),) = store.rows("SELECT count(*), max(id) FROM proposals WHERE NOT superseded")
    told = [entry for entry in json.loads(store.get("queue_told") or "[]") if entry[1] == newest]
    if not count or [conversation, newest] in told:
        return ""
    store.put("queue_told", json.dumps([*told[-50:], [conversation, newest]]))
    return f"Skillward: {counted(count, 'write')} awaiting your approval. See `/skillward pending`."
