"""The Hermes plugin. Registering imports next to nothing: each callback loads on first use."""

from __future__ import annotations

from typing import Any

from skillward.hosts.hermes import curation, lifecycle, routing, search, stages, writes
from skillward.hosts.hermes.wiring import Wiring


def register(ctx: Any) -> None:
    wiring = Wiring(ctx)
    wiring.hook("pre_llm_call", "turns:begin")
    wiring.hook("pre_api_request", "turns:follow")
    wiring.hook("transform_llm_output", "turns:add_receipt")
    wiring.hook("on_session_end", "turns:end")
    wiring.command("skillward", "Verify, keep, route and curate skills", "skillward.commands.table")
    for part in (writes, stages, routing, search, curation, lifecycle):
        part.register(wiring)
