"""What the router asks of the running Hermes, none of which is a public interface."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skillward.services.chat import Chat
    from skillward.skills.visibility import Audience

_PLANNER_TASK = "skill_router_planner"


class Hermes:
    def __init__(self, hooks: tuple[str, ...]) -> None:
        self._hooks = hooks

    def planner(self) -> Chat | None:
        from hermes_cli.config import cfg_get, load_config

        from skillward.hosts.hermes.models import AuxiliaryChat

        chosen = cfg_get(load_config(), "auxiliary", _PLANNER_TASK)
        return AuxiliaryChat(_PLANNER_TASK) if chosen else None

    def lacks(self) -> list[str]:
        from hermes_cli.plugins import VALID_HOOKS, has_hook

        return [hook for hook in self._hooks if not (hook in VALID_HOOKS and has_hook(hook))]

    def has_plugin(self, name: str) -> bool:
        from hermes_cli.config import cfg_get, load_config

        config = load_config()
        on, off = (cfg_get(config, "plugins", key) for key in ("enabled", "disabled"))
        return isinstance(on, list) and name in on and not (isinstance(off, list) and name in off)


def calling_agent() -> Any:
    """The agent whose hook this is, or None. Hermes tells a hook neither its tools nor its prompt.

    Its global list of tools will not do: the background review overwrites that with its own.
    """
    frame: Any = sys._getframe()
    while frame and not hasattr(frame.f_locals.get("agent"), "valid_tool_names"):
        frame = frame.f_back
    return frame.f_locals["agent"] if frame else None


def audience(agent: Any, platform: str) -> Audience:
    from model_tools import get_toolset_for_tool

    from skillward.skills.visibility import Audience

    if agent is None:
        return Audience(platform or None)
    tools = sorted(agent.valid_tool_names)
    return Audience(
        platform or None, tools, sorted({*filter(None, map(get_toolset_for_tool, tools))})
    )
