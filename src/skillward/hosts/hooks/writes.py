"""Puts the agent's file tools through the gate, and watches its shell."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from skillward.errors import SkillwardError
from skillward.history.change import Author
from skillward.hosts.hooks.event import Answer, HookEvent, to_user
from skillward.hosts.hooks.file_tools import file_operations, located
from skillward.library import Library
from skillward.writes.calls import WriteCall
from skillward.writes.decision import listed
from skillward.writes.shell import Watch
from skillward.writes.turn import Turn


def before_write(event: HookEvent) -> Answer:
    turn, call = _write(event)
    if not call or (decision := call.before(host_asks=event.can_ask)).accepted:
        return {}
    _save_receipt(turn)
    return event.stop(decision.message, ask=decision.state == "held")


def after_write(event: HookEvent) -> Answer:
    turn, call = _write(event)
    if not call:
        return {}
    decision = call.after()
    _save_receipt(turn)
    return _told(event, [listed(decision.findings), *decision.notes])


def failed_write(event: HookEvent) -> Answer:
    turn, call = _write(event)
    if call:
        call.failed(event.text("error"))
        _save_receipt(turn)
    return {}


def before_command(event: HookEvent) -> Answer:
    command = str(event.input.get("command"))
    if "skillward" in command:
        from skillward.commands.personal import personal_command

        if verb := personal_command(command):
            return event.stop(f"`skillward {verb}` is for the user alone. Ask them to run it.")
    turn = _turn(event, library := event.guarded())
    if refusal := Watch(turn, command).objection(Path(event.cwd).absolute()):
        _save_receipt(turn)
        return event.stop(refusal)
    library.sync()
    event.stamp.renew(library)
    return {}


def after_command(event: HookEvent) -> Answer:
    turn = _turn(event, event.guarded())
    decision = Watch(turn, f"{event.input.get('command')}\n{event.cwd}").conclude()
    event.stamp.renew(turn.workspace)
    return _told(event, decision.notes) | to_user([turn.receipt.take()])


def end_turn(event: HookEvent) -> str:
    """Sets aside what is unfinished. Returns the receipt for what has not been told yet."""
    turn = _turn(event, event.guarded())
    turn.end()
    turn.receipt.load(turn.workspace.records, event.session)
    return turn.receipt.take()


def _write(event: HookEvent) -> tuple[Turn, WriteCall | None]:
    wanted = file_operations(event.tool, event.input, Path(event.cwd).absolute())
    library = event.guarded(path for path, _ in wanted)
    turn = _turn(event, library)
    if not (operations := located(library.catalog, wanted)):
        return turn, None
    return turn, WriteCall(turn, operations)


def _turn(event: HookEvent, library: Library) -> Turn:
    batch = event.text("prompt_id") or event.text("turn_id") or None
    author = Author("chat", event.text("model") or None, event.session, batch)
    turn = Turn(library, author, process=0)
    turn.conversation = event.conversation
    return turn


def _save_receipt(turn: Turn) -> None:
    with suppress(SkillwardError):  # the answer must reach the host, whatever the store
        turn.receipt.save(turn.workspace.records, turn.author.conversation)


def _told(event: HookEvent, lines: list[str]) -> Answer:
    return event.context(["[Skillward]", *lines]) if any(lines) else {}
