"""Cuts the list of skills in each request. The prompt that Hermes stores stays whole."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

from skillward.hosts.hermes.runtime import Runtime
from skillward.routing.short_list import core

_LIST = re.compile(r"^<available_skills>\n(.*?)\n</available_skills>$", re.DOTALL | re.MULTILINE)
_ITEM = "    - "
_NAMES_ONLY = " [names only]: "
_NAMED_BY_HERMES = "hermes-agent"  # its prompt tells the model to load this one
_NOTE = (
    "Many more skills are installed than are listed here. Load those that a [Skill Router] note "
    "names. Before any other task that a skill might cover, search with find_skill."
)


def is_short(runtime: Runtime) -> bool:
    return runtime.library.settings.skill_list == "short"


def renew(runtime: Runtime, **_: Any) -> None:
    if is_short(runtime):
        core(runtime.library, renew=True)


def shorten(runtime: Runtime, *, request: Mapping[str, Any], **_: Any) -> dict[str, Any] | None:
    # A conversation that began without the tool could not reach what is cut.
    if not is_short(runtime) or "'find_skill'" not in str(
        request.get("tools") or request.get("toolConfig")
    ):
        return None
    library = runtime.library
    kept = {*core(library), _NAMED_BY_HERMES}
    return {"request": shortened(request, kept, library.settings.short_list_size)}


def shortened(request: Mapping[str, Any], kept: Collection[str], size: int) -> dict[str, Any]:
    """Each of Hermes's providers has its own place for the system prompt, as text or as parts."""

    def cut(value: Any) -> Any:
        if isinstance(value, str):
            return _LIST.sub(lambda found: _short_list(found, kept, size), value)
        if isinstance(value, list):
            return [cut(part) for part in value]
        if isinstance(value, dict) and value.get("role", "system") in ("system", "developer"):
            return value | {key: cut(value[key]) for key in ("content", "text") if key in value}
        return value

    places = ("messages", "system", "instructions")
    return {key: cut(value) if key in places else value for key, value in request.items()}


def _short_list(found: re.Match[str], kept: Collection[str], size: int) -> str:
    items = []
    for line in found[1].split("\n"):
        if line.startswith(_ITEM):
            items.append(line)
        elif _NAMES_ONLY in line:
            items += [_ITEM + name for name in line.partition(_NAMES_ONLY)[2].split(", ")]
    if len(items) <= size:
        return found[0]
    lines = [item for item in items if item.removeprefix(_ITEM).partition(": ")[0] in kept]
    return "\n".join(["<available_skills>", *lines, "</available_skills>", _NOTE])
