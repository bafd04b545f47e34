"""Routes each prompt, holds the agent to the plan, and stands in for the skill-router plugin."""

from pathlib import Path

from skillward import routing
from skillward.hosts.hermes.routing.program import Hermes
from skillward.hosts.hermes.wiring import Wiring
from skillward.routing import host

_HOOKS = {
    "on_session_start": "warm_up",
    "pre_llm_call": "begin",
    "pre_tool_call": "before_tool",
    "post_tool_call": "after_tool",
    "on_session_end": "end",
}


def register(wiring: Wiring) -> None:
    host.current = hermes = Hermes(tuple(_HOOKS))
    for hook, function in _HOOKS.items():
        wiring.hook(hook, f"routing.turns:{function}")
    for path in Path(routing.__file__).parent.glob("bundled/*/SKILL.md"):
        wiring.ctx.register_skill(path.parent.name, path)
    if not hermes.has_plugin("skill-router"):
        table = "skillward.predecessors.skill_router"
        wiring.command("skill-router", "Skillward's router, under its predecessor's name", table)
