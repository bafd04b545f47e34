"""What reaches skills that the prompt does not list: the short list's tool, and OpenViking."""

from skillward.hosts.hermes.wiring import Wiring

FIND_SKILL = {
    "name": "find_skill",
    "description": "Search all installed skills, most of which are not listed in your prompt.",
    "parameters": {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "The task, or a skill's name."}},
        "required": ["query"],
    },
}


def register(wiring: Wiring) -> None:
    wiring.middleware("llm_request", "search.listing:shorten")
    wiring.hook("on_session_start", "search.listing:renew")
    is_short = wiring.callback("search.listing:is_short")
    wiring.tool(FIND_SKILL, "search.search:find_skill", check_fn=is_short)
    wiring.hook("on_session_start", "search.mirroring:catch_up")
    wiring.hook("on_session_end", "search.mirroring:catch_up")
