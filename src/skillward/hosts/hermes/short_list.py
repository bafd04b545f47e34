"""Cuts the list of skills in each request. The prompt that Hermes stores stays whole."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from skillward.hosts.hermes.runtime import Runtime

_LIST = re.compile(r"^<available_skills>\n(.*?)\n</available_skills>$", re.DOTALL | re.MULTILINE)
_ITEM = "    - "
_NAMES_ONLY = " [names only]: "
_NAMED_BY_HERMES = "hermes-agent"  # its prompt tells the model to load this one
_NOTE = (
    "Many more skills are installed than are listed here. Load those that a [Skill Router] note "
    "names. Before any other task that a skill might cover, search with find_skill."
)
_BEHIND_BRIDGE = (
    ' Call it through tool_call: {"calls": [{"name": "find_skill", "arguments": {"query": "…"}}]}'
)


def is_short(runtime: Runtime) -> bool:
    return runtime.library.settings.skill_list == "short"


def shorten(runtime: Runtime, *, request: Mapping[str, Any], **_: Any) -> dict[str, Any] | None:
    if not is_short(runtime):
        return None
    tools = str(request.get("tools") or request.get("toolConfig"))
    if "'find_skill'" in tools:
        note = _NOTE
    elif "'tool_call'" in tools:  # newer Hermes puts every plugin's tools behind it
        note = _NOTE + _BEHIND_BRIDGE
    else:  # a conversation that began without the tool could not reach what is cut
        return None
    library = runtime.library
    kept = {*library.short_list(), _NAMED_BY_HERMES}
    return {"request": shortened(request, kept, library.settings.short_list_size, note)}


def listed_names(system_prompt: str) -> frozenset[str] | None:
    """None if the prompt has no list."""
    found = _LIST.search(system_prompt)
    return frozenset(map(_name, _items(found[1]))) if found else None


def shortened(
    request: Mapping[str, Any], kept: Collection[str], size: int, note: str = _NOTE
) -> dict[str, Any]:
    """Each of Hermes's providers has its own place for the system prompt, as text or as parts."""

    def short(found: re.Match[str]) -> str:
        if len(items := _items(found[1])) <= size:
            return found[0]
        lines = [item for item in items if _name(item) in kept]
        return "\n".join(["<available_skills>", *lines, "</available_skills>", note])

    def cut(value: Any) -> Any:
        if isinstance(value, str):
            return _LIST.sub(short, value)
        if isinstance(value, list):
            return [cut(part) for part in value]
        if isinstance(value, dict) and value.get("role", "system") in ("system", "developer"):
            return value | {key: cut(value[key]) for key in ("content", "text") if key in value}
        return value

    places = ("messages", "system", "instructions")
    return {key: cut(value) if key in places else value for key, value in request.items()}


def _items(listing: str) -> list[str]:
    items = []
    for line in listing.split("\n"):
        if line.startswith(_ITEM):
            items.append(line)
        elif _NAMES_ONLY in line:
            items += [_ITEM + name for name in line.partition(_NAMES_ONLY)[2].split(", ")]
    return items


def _name(item: str) -> str:
    return item.removeprefix(_ITEM).partition(": ")[0]
