"""The tool `find_skill`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from skillward.hosts.hermes.routing import program
from skillward.hosts.hermes.runtime import Runtime
from skillward.text.display import excerpt

_DESCRIPTION_CHARS = 300


def find_skill(runtime: Runtime, args: Mapping[str, Any], **_: Any) -> str:
    query = args.get("query")
    if not isinstance(query, str) or not query.strip():
        return json.dumps({"success": False, "error": "Give `query`: the task, in a few words."})
    library, agent = runtime.library, program.calling_agent()
    audience = program.audience(agent, getattr(agent, "platform", ""))
    skills = [
        {
            "name": found.load_as,
            "description": excerpt(found.description, _DESCRIPTION_CHARS),
            "match": "likely"
            if found.score >= library.settings.deterministic_min_score
            else "weak",
        }
        for found in library.find_skills(query, audience)
    ]
    hint = "Load one that fits with skill_view." if skills else "Try other words, or skills_list."
    return json.dumps({"success": True, "skills": skills, "hint": hint}, ensure_ascii=False)
