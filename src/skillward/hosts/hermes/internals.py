"""What only Hermes's own modules know. None of it is a public interface, so it is all here."""

from __future__ import annotations

import logging
import sys
from pathlib import Path
from typing import Any

from skillward.history.change import Actor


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


def file_tool_path(path: str, task_id: str) -> Path:
    from tools.file_tools import _resolve_path_for_task

    return Path(_resolve_path_for_task(path, task_id or "default"))


def forget_skill_index() -> None:
    """After a change that Hermes did not make, so that new conversations list what is there."""
    from agent.prompt_builder import clear_skills_system_prompt_cache

    clear_skills_system_prompt_cache()  # its copy on disk is checked against the files anyway


def print_after_stream(ctx: Any, text: str) -> None:
    """The interactive terminal does not show a reply again once it has streamed it."""
    terminal = getattr(getattr(ctx, "_manager", None), "_cli_ref", None)
    if terminal is not None and getattr(terminal, "_stream_box_opened", False):
        terminal._stream_delta(f"\n\n{text}\n")
