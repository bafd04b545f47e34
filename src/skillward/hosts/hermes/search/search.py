"""The tool `find_skill`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from skillward.hosts.hermes.routing import program
from skillward.hosts.hermes.routing.turns import Routing
from skillward.hosts.hermes.runtime import Runtime
from skillward.routing.router import Conversation, Mode
from skillward.text.display import excerpt

_FOUND = 5
_DESCRIPTION_CHARS = 300


def find_skill(runtime: Runtime, args: Mapping[str, Any], **_: Any) -> str:
    query = args.get("query")
    if not isinstance(query, str) or not query.strip():
        return json.dumps({"success": False, "error": "Give `query`: the task, in a few words."})
    router, agent = runtime.part(Routing).router, program.calling_agent()
    audience = program.audience(agent, getattr(agent, "platform", ""))
    settings = runtime.library.settings
    # The model that asks is about to pick from these itself.
    mode: Mode | None = "deterministic" if settings.routing_mode == "model" else None
    plan = router.route(query, Conversation(audience=audience), mode=mode)
    shelf, enough = router.shelf(audience), settings.deterministic_min_score
    skills = [
        {
            "name": shelf.load_as(entry),
            "description": excerpt(entry.description, _DESCRIPTION_CHARS),
            "match": "likely" if candidate.score >= enough else "weak",
        }
        for candidate in plan.candidates[:_FOUND]
        if candidate.score and (entry := shelf.find(candidate.name))
    ]
    hint = "Load one that fits with skill_view." if skills else "Try other words, or skills_list."
    return json.dumps({"success": True, "skills": skills, "hint": hint}, ensure_ascii=False)
