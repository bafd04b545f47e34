"""What the router asks of the running Hermes, none of which is a public interface."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathlib import Path

    from skillward.services.chat import Chat
    from skillward.skills.visibility import Audience

_PLANNER_TASK = "skill_router_planner"
_COMPRESSED_FROM = """
WITH RECURSIVE line (id, parent) AS (
    SELECT id, parent_session_id FROM sessions WHERE id = ?
    UNION SELECT sessions.id, parent_session_id FROM sessions, line
    WHERE sessions.id = line.parent AND end_reason = 'compression')
SELECT id FROM line LIMIT -1 OFFSET 1
"""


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

    Its global list of tools will not do: the background review overwrites that with its own. Nor
    will a request: it is made after the plan, and some providers' adapters rename its tools.
    Without the agent, the tools count as unknown, which hides no skill.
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


def compressed_from(home: Path | None, session_id: str) -> list[str]:
    """The ids that a conversation had before compression gave it new ones, the latest first."""
    import sqlite3

    from skillward.store.foreign import read_only

    if home:
        with suppress(sqlite3.Error), read_only(home / "state.db", 0.2) as state:
            return [old for (old,) in state.execute(_COMPRESSED_FROM, [session_id])]
    return []
