"""Hands each event to its handler, which is imported only then."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from skillward.errors import SkillwardError
from skillward.hosts.hooks.event import Answer, Event, to_user

_KINDS = {"Bash": "shell", "Skill": "skill", "": ""}
_HANDLERS = {
    ("UserPromptSubmit", ""): "prompts:route",
    ("PostToolUse", "skill"): "prompts:loaded",
    ("PreToolUse", "file"): "writes:before_write",
    ("PostToolUse", "file"): "writes:after_write",
    ("PostToolUseFailure", "file"): "writes:failed_write",
    ("PreToolUse", "shell"): "writes:before_command",
    ("PostToolUse", "shell"): "writes:after_command",
    ("PostToolUseFailure", "shell"): "writes:after_command",
    ("Stop", ""): "ending:end_turn",
}


def answer(host: str, skills: Sequence[str], data: Mapping[str, Any]) -> Answer:
    """Whatever goes wrong, the user is told. Only a write to a skill is stopped by it."""
    event = Event(host, skills, data)
    if not (handler := _HANDLERS.get((event.name, _KINDS.get(event.tool, "file")))):
        return {}
    module, _, function = handler.partition(":")
    try:
        reply: Answer = getattr(import_module(f"{__package__}.{module}"), function)(event)
    except (OSError, SkillwardError) as error:
        return to_user([f"Skillward: {error}"])
    except Exception as error:
        from skillward.history.log import LOG_NAME, log_error

        log_error(event.profile, handler, error)
        said = f"Skillward met an internal error. See {event.profile.home / LOG_NAME}."
        return event.stop(said, ask=True) if function == "before_write" else to_user([said])
    return reply
