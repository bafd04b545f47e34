"""Puts the agent's file tools through the gate, and watches its shell."""

from __future__ import annotations

from pathlib import Path

from skillward.history.change import Author
from skillward.hosts.hooks.event import Answer, Event, to_user
from skillward.hosts.hooks.folders import folders_around
from skillward.hosts.hooks.quiet import Stillness
from skillward.hosts.hooks.steps import file_steps, located
from skillward.hosts.hooks.transcript import read_transcript
from skillward.library import Library
from skillward.writes.outcome import listed
from skillward.writes.relay import Relay
from skillward.writes.shell import Watch, personal_command
from skillward.writes.step import Step
from skillward.writes.turn import Turn
from skillward.writes.writer import Writer


def before_write(event: Event) -> Answer:
    turn, steps = _write(event)
    if not steps:
        return {}
    turn.transcript = read_transcript(event.text("transcript_path"))
    outcome = Relay(turn).before(steps, host_asks=event.can_ask)
    if outcome.state == "done":
        return {}
    return event.stop(outcome.message, ask=outcome.state == "held")


def after_write(event: Event) -> Answer:
    turn, steps = _write(event)
    if not steps:
        return {}
    turn.transcript = read_transcript(event.text("transcript_path"))
    outcome = Relay(turn).after(steps)
    return _told(event, [listed(outcome.findings), *outcome.notes])


def failed_write(event: Event) -> Answer:
    turn, steps = _write(event)
    Relay(turn).failed(steps, event.text("error"))
    return {}


def before_command(event: Event) -> Answer:
    if verb := personal_command(str(event.input.get("command"))):
        return event.stop(f"`skillward {verb}` is for the user alone. Ask them to run it.")
    stillness, library = Stillness(event.host, event.skills, event.cwd), event.guarded()
    Writer(library).sync.run()
    stillness.note(library)
    return {}


def after_command(event: Event) -> Answer:
    stillness = Stillness(event.host, event.skills, event.cwd)
    turn = _turn(event, event.guarded())
    turn.transcript = read_transcript(event.text("transcript_path"))
    outcome = Watch(turn, f"{event.input.get('command')}\n{event.cwd}").conclude()
    stillness.note(turn.workspace)
    return _told(event, list(outcome.notes)) | to_user([turn.receipt.take()])


def set_aside_unfinished(event: Event) -> str:
    """Returns the receipt."""
    turn = _turn(event, event.guarded())
    Relay(turn).end()
    return turn.receipt.take()


def _write(event: Event) -> tuple[Turn, list[Step]]:
    wanted = file_steps(event.tool, event.input, Path(event.cwd).absolute())
    library = event.guarded(folder for path, _ in wanted for folder in folders_around(str(path)))
    return _turn(event, library), located(library.catalog, wanted)


def _turn(event: Event, library: Library) -> Turn:
    batch = event.text("prompt_id") or event.text("turn_id") or None
    return Turn(Writer(library), Author("chat", event.text("model") or None, event.session, batch))


def _told(event: Event, lines: list[str]) -> Answer:
    return event.context(["[Skillward]", *lines]) if any(lines) else {}
