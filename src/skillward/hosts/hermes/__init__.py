"""The Hermes plugin. Registering imports next to nothing: each callback loads on first use."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import skillward
from skillward.health import ON_WINDOWS
from skillward.hosts.hermes import internals
from skillward.hosts.hermes.models import AuxiliaryChat
from skillward.routing import host
from skillward.services.chat import lend

_HOOKS = {
    "on_session_start": "turns:start_session",
    "pre_llm_call": "turns:begin",
    "pre_api_request": "turns:follow",
    "pre_tool_call": "turns:before_tool",
    "post_tool_call": "turns:after_tool",
    "transform_llm_output": "turns:add_receipt",
    "on_session_end": "turns:end",
}
_FIND_SKILL = {
    "name": "find_skill",
    "description": "Search all installed skills, most of which are not listed in your prompt.",
    "parameters": {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "The task, or a skill's name."}},
        "required": ["query"],
    },
}
_EVIDENCE_REPORT = {
    "name": "curator_evidence_report",
    "description": "Report which commands failed when skills were used, and which fixes recur.",
    "parameters": {
        "type": "object",
        "properties": {
            "days": {"type": "integer", "description": "How far back to look. Default: 7."},
            "skill": {"type": "string", "description": "Only this skill."},
            "format": {"type": "string", "enum": ["json", "markdown"]},
        },
    },
}
# Hermes lists these in every prompt, so they are shorter than the skills' own descriptions.
_OWN_SKILLS = {
    "routing/bundled/skillward": "For a refused skill write, a lost skill or a wrong route.",
    "routing/bundled/codebase-memory": "Explore code with the Codebase Memory MCP server.",
    "hosts/hermes/curator-evolution": "Improve a skill from the evidence of its use.",
}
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


def register(ctx: Any) -> None:
    wiring = Wiring(ctx)
    wiring.command("skillward", "Verify, keep, route and curate skills", "skillward.commands.table")
    if sys.platform == "win32":
        print(ON_WINDOWS, file=sys.stderr)
        return
    for hook, target in _HOOKS.items():
        wiring.hook(hook, target)
    _guard_writes(wiring)
    wiring.middleware("llm_request", "short_list:shorten")
    wiring.tool(_FIND_SKILL, "routing:find_skill", check_fn=wiring.callback("short_list:is_short"))
    for folder, description in _OWN_SKILLS.items():
        path = Path(skillward.__file__).parent / folder
        ctx.register_skill(path.name, path / "SKILL.md", description)

    chat = AuxiliaryChat(ctx=ctx)
    ctx.register_auxiliary_task(
        chat.task, display_name="Skillward", description="second model for skills"
    )
    lend(chat)
    host.current = internals.RunningHermes(wiring.hooks)
    _stand_in_for_predecessors(wiring)


def _stand_in_for_predecessors(wiring: Wiring) -> None:
    if not internals.has_plugin("skill-router"):
        table = "skillward.predecessors.skill_router"
        wiring.command("skill-router", "Skillward's router, under its predecessor's name", table)
    if not internals.has_plugin("curator-evolver"):
        wiring.tool(_EVIDENCE_REPORT, "cli:evidence_report")
        table = "skillward.predecessors.curator_evolver"
        wiring.command(
            "curator-evolver", "Skillward's curator, under its predecessor's name", table
        )


def _guard_writes(wiring: Wiring) -> None:
    wiring.hook("post_api_request", "middleware:announce")
    if internals.is_isolated():
        internals.follow_working_folder()
        wiring.hook("pre_tool_call", "middleware:before_tool")
        wiring.hook("post_tool_call", "middleware:after_tool")
        wiring.hook("transform_tool_result", "middleware:after_tool")
    else:
        wiring.middleware("tool_execution", "middleware:around_tool")
    wiring.tool(_VERIFY_SKILL, "tools:verify_skill")
    wiring.tool(_SKILL_HISTORY, "tools:skill_history")


class Wiring:
    """Registers callbacks with Hermes by name, and imports each when it is first called.

    A target such as `turns:begin` names a function in a module of this package. It is called with
    the `Runtime` of the profile in use, followed by Hermes's own arguments.
    """

    def __init__(self, ctx: Any) -> None:
        self.ctx = ctx
        self.hooks: set[str] = set()

    def hook(self, name: str, target: str) -> None:
        self.hooks.add(name)
        self.ctx.register_hook(name, self.callback(target))

    def middleware(self, kind: str, target: str) -> None:
        self.ctx.register_middleware(kind, self.callback(target))

    def tool(self, schema: Mapping[str, Any], target: str, **options: Any) -> None:
        # The background review is given no plugin's tools but those in the `skills` toolset.
        handler = self.callback(target)
        self.ctx.register_tool(schema["name"], "skills", dict(schema), handler, **options)

    def command(self, name: str, summary: str, table: str) -> None:
        """Offer the `GROUPS` of the module `table` as `hermes NAME …` and as `/NAME …`."""

        def take_everything(parser: Any) -> None:
            parser.prefix_chars = "\0"  # so that even `--help` reaches our own parser
            parser.add_argument("words", nargs="*")

        in_terminal, in_chat = self.callback("cli:in_terminal"), self.callback("cli:in_chat")
        self.ctx.register_cli_command(
            name, summary, take_everything, lambda args: in_terminal(name, table, args.words)
        )
        # Registering this imports prompt_toolkit, which a one-shot run never needs.
        if {"-z", "--oneshot"}.isdisjoint(sys.argv):
            self.ctx.register_command(name, partial(in_chat, name, table), summary, "COMMAND")

    def callback(self, target: str) -> Callable[..., Any]:
        module, _, function = target.partition(":")

        def call(*args: Any, **kwargs: Any) -> Any:
            from skillward.hosts.hermes.runtime import Runtime

            runtime = Runtime.current(self.ctx)
            try:
                loaded = import_module(f"{__package__}.{module}")
                return getattr(loaded, function)(runtime, *args, **kwargs)
            except Exception as error:
                runtime.report(target, error)  # Hermes carries on, and in `-z` it logs nothing
                raise

        call.__name__ = f"skillward:{target}"
        return call
