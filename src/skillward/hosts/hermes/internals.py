"""What only Hermes's own modules know. A plugin's context offers none of it, so it is all here."""

from __future__ import annotations

import logging
import os
import re
import sys
from collections.abc import Collection
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skillward.history.change import Actor
    from skillward.services.chat import Chat

_PLANNER_TASK = "skill_router_planner"


class RunningHermes:
    """The `Host` that the router and `doctor` ask."""

    def __init__(self, hooks: Collection[str]) -> None:
        self._hooks = hooks

    def planner(self) -> Chat | None:
        from skillward.hosts.hermes.models import AuxiliaryChat

        return AuxiliaryChat(_PLANNER_TASK) if _setting("auxiliary", _PLANNER_TASK) else None

    def lacks(self) -> list[str]:
        from hermes_cli.plugins import VALID_HOOKS, has_hook

        return sorted(hook for hook in self._hooks if not (hook in VALID_HOOKS and has_hook(hook)))


def _setting(*keys: str) -> Any:
    from hermes_cli.config import cfg_get, load_config

    return cfg_get(load_config(), *keys)


def has_plugin(name: str) -> bool:
    on, off = (_setting("plugins", key) for key in ("enabled", "disabled"))
    return isinstance(on, list) and name in on and not (isinstance(off, list) and name in off)


def is_before_0_20() -> bool:
    """Later versions work their number out on request, and some call themselves 0.0.0."""
    import hermes_cli

    return bool(re.match(r"0\.1\d\.", vars(hermes_cli).get("__version__", "")))


def hook_seconds() -> float:
    """How long a hook may wait. Newer Hermes abandons one at 30 s, and then skips it for 60."""
    return 60 if is_before_0_20() else 20


def session_record(home: Path | None, session_id: str) -> dict[str, Any]:
    """Hermes's record of a conversation, or an empty one. Its tables differ between versions."""
    if home and (path := home / "state.db").exists():
        with suppress(Exception):  # a busy file, or a later Hermes, must not cost the route
            from hermes_state import SessionDB

            with closing(SessionDB(path, read_only=True)) as state:
                return dict(state.get_session(session_id) or {})
    return {}


def actor(platform: str) -> Actor:
    """Who is taking the current turn."""
    from tools.skill_provenance import get_current_write_origin

    if platform == "curator":
        return "curator"
    return "review" if get_current_write_origin() == "background_review" else "chat"


def is_unattended(platform: str) -> bool:
    """Whether the reply is a program's input, as in cron and `hermes -z`, and must stay clean."""
    one_shot = "hermes_cli.oneshot" in sys.modules and logging.root.manager.disable > 0
    return one_shot or platform == "cron"


def tool_names() -> list[str]:
    """Complete only during a turn."""
    from tools.registry import registry

    return sorted(registry.get_all_tool_names())


def patched(text: str, old: str, new: str, everywhere: bool) -> str | None:
    from tools.fuzzy_match import fuzzy_find_and_replace

    result, _, _, error = fuzzy_find_and_replace(text, old, new, everywhere)
    return None if error else str(result)


def skill_folder(name: str) -> Path | None:
    """The folder that `skill_manage` takes `name` to mean. It walks the whole library."""
    from tools.skill_manager_tool import _find_skill

    found = _find_skill(name)
    return Path(found["path"]) if found else None


def new_skill_folder(name: str, category: str) -> Path:
    """Where `skill_manage` creates it: under `skills.create_dir`, in a Hermes that has one."""
    from tools.skill_manager_tool import _resolve_skill_dir

    return Path(_resolve_skill_dir(name, category or None))


def needs_approval(kind: str) -> bool:
    """Whether `write_approval` is on for a `skill`, or for `memory`."""
    from tools.write_approval import write_approval_enabled

    return bool(write_approval_enabled(kind if kind == "memory" else "skills"))


def is_isolated() -> bool:
    """Whether this is the process of its own that `plugins.isolation: host` gives to plugins."""
    return os.environ.get("HERMES_PLUGIN_HOST_PROCESS") == "1"


def follow_working_folder() -> None:
    """That process starts in the profile, but projects and relative paths go by Hermes's folder."""
    psutil = import_module("psutil")  # Hermes depends on it
    if not os.path.isabs(os.environ.get("TERMINAL_CWD", "")):
        with suppress(psutil.Error):
            os.environ["TERMINAL_CWD"] = psutil.Process(os.getppid()).cwd()


def file_tool_path(path: str, task_id: str) -> Path:
    from tools.file_tools import _resolve_path_for_task

    return Path(_resolve_path_for_task(path, task_id or "default"))


def forget_skill_index() -> None:
    """After a change that Hermes did not make, so that new conversations list what is there."""
    from agent.prompt_builder import clear_skills_system_prompt_cache

    clear_skills_system_prompt_cache()  # its copy on disk is checked against the files anyway


def print_after_stream(ctx: Any, text: str) -> None:
    """Before 0.20, the terminal does not show what a hook adds to a reply that it has streamed."""
    terminal = getattr(getattr(ctx, "_manager", None), "_cli_ref", None)
    if is_before_0_20() and terminal and getattr(terminal, "_stream_box_opened", False):
        terminal._stream_delta(f"\n\n{text}\n")
