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
    wiring.middleware("llm_request", "reach.listing:shorten")
    wiring.hook("on_session_start", "reach.listing:renew")
    is_short = wiring.callback("reach.listing:is_short")
    wiring.tool(FIND_SKILL, "reach.search:find_skill", check_fn=is_short)
    wiring.hook("on_session_start", "reach.mirroring:catch_up")
    wiring.hook("on_session_end", "reach.mirroring:catch_up")
