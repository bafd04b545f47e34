"""Puts the agent's file tools through the gate, and watches its shell."""

from __future__ import annotations

import os

from skillward.hosts.hooks import may_run_us
from skillward.hosts.hooks.event import Answer, HookEvent, to_user
from skillward.hosts.hooks.file_tools import file_operations, located
from skillward.library import Library
from skillward.skills.locating import is_loose
from skillward.writes.decision import listed
from skillward.writes.operation import Operation


def before_write(event: HookEvent) -> Answer:
    library, operations, loose = _write(event)
    if loose:
        library.sync()
    if not operations:
        return {}
    with event.turn(library) as turn:
        decision = library.write_call(turn, operations).before(host_asks=event.can_ask)
    return {} if decision.accepted else event.stop(decision.message, ask=decision.state == "held")


def after_write(event: HookEvent) -> Answer:
    library, operations, loose = _write(event)
    if not operations:
        if loose:
            with event.turn(library) as turn:
                library.watch(turn, "\n".join([*loose, str(event.cwd)]), event.cwd).after()
        return {}
    error = event.text("error") if event.name == "PostToolUseFailure" else None
    with event.turn(library) as turn:
        decision = library.write_call(turn, operations).after(error)
    return _told(event, [listed(decision.findings), *decision.notes])


def before_command(event: HookEvent) -> Answer:
    command, library = str(event.input.get("command")), event.guarded()
    if may_run_us(command):
        from skillward.commands.personal import REFUSAL, personal_command

        if verb := personal_command(command):
            return event.stop(REFUSAL.format(verb))
    with event.turn(library) as turn:
        if refusal := library.watch(turn, command, event.cwd).objection():
            return event.stop(refusal)
    library.sync()
    event.stamp.renew(library)
    return {}


def after_command(event: HookEvent) -> Answer:
    from skillward.conversations.loads import requested_skills
    from skillward.conversations.messages import ToolCall

    command, library = str(event.input.get("command")), event.guarded()
    with event.turn(library) as turn:
        notes = library.watch(turn, f"{command}\n{event.cwd}", event.cwd).after().notes
        receipt = turn.receipt.take()
    event.stamp.renew(library)
    printed = requested_skills(ToolCall("", "shell", event.input))  # as Codex loads a skill
    paths = (os.path.join(event.cwd, os.path.expanduser(path)) for path in printed)
    loaded = (library.catalog.at(p) or library.catalog.at(os.path.realpath(p)) for p in paths)
    cautions = [library.caution(entry, event.session) for entry in loaded if entry]
    return _told(event, [*notes, *cautions]) | to_user([receipt])


def _write(event: HookEvent) -> tuple[Library, list[Operation], list[str]]:
    """Also gives the files that it writes beside the skills, which are kept but not judged."""
    wanted = file_operations(event.tool, event.input, event.cwd)
    library = event.guarded(path for path, _ in wanted)
    operations = located(library.catalog, wanted)
    others = wanted if len(operations) < len(wanted) else ()
    return library, operations, [str(path) for path, _ in others if is_loose(library.catalog, path)]


def _told(event: HookEvent, lines: list[str]) -> Answer:
    return event.context(["[Skillward]", *lines]) if any(lines) else {}
