"""Briefs Hermes's curator, and watches for skills that get worse."""

from skillward.hosts.hermes.wiring import Wiring


def register(wiring: Wiring) -> None:
    wiring.hook("pre_llm_call", "lifecycle.hooks:brief_curator")
    wiring.hook("on_session_end", "lifecycle.hooks:watch_success_rates")
