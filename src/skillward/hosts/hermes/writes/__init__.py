"""Puts every way in which Hermes writes skills and memory through the one write path."""

from __future__ import annotations

from skillward.hosts.hermes import internals
from skillward.hosts.hermes.wiring import Wiring

_VERIFY_SKILL = {
    "name": "verify_skill",
    "description": (
        "Check a saved skill for defects, and record the result. Returns its status, and a fix "
        "for each finding. Call it after mending a warning, to clear the warning."
    ),
    "parameters": {
        "type": "object",
        "properties": {"skill_name": {"type": "string", "description": "The skill's name."}},
        "required": ["skill_name"],
    },
}
_SKILL_HISTORY = {
    "name": "skill_history",
    "description": (
        "List changes to skills and memory, show a diff, or undo an agent's change when the user "
        "asks you to. An undo keeps later edits. With no `change`, it takes your latest."
    ),
    "parameters": {
        "type": "object",
        "properties": {
            "action": {"type": "string", "enum": ["list", "diff", "undo"]},
            "name": {"type": "string", "description": "A skill, MEMORY.md or USER.md."},
            "change": {"type": "integer", "description": "An id from the list."},
            "since": {"type": "string", "description": "Such as 12h, 7d or 2026-03-01."},
        },
    },
}


def register(wiring: Wiring) -> None:
    wiring.hook("post_api_request", "writes.middleware:announce")
    if internals.is_isolated():
        internals.follow_working_folder()
        wiring.hook("pre_tool_call", "writes.middleware:before_tool")
        wiring.hook("post_tool_call", "writes.middleware:after_tool")
        wiring.hook("transform_tool_result", "writes.middleware:after_tool")
    else:
        wiring.middleware("tool_execution", "writes.middleware:around_tool")
    wiring.tool(_VERIFY_SKILL, "writes.reads:verify_skill")
    wiring.tool(_SKILL_HISTORY, "writes.reads:skill_history")
