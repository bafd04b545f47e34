"""Settings of the bridge to an OpenViking server."""

from skillward.settings.field import Group, setting


class OpenVikingSettings(Group):
    """OpenViking"""

    openviking_enabled: bool = setting(False, "Use an OpenViking server. The two below need it.")
    openviking_read_enabled: bool = setting(
        True, "Send each prompt to its search, and raise the skills that it finds."
    )
    openviking_auto_write_enabled: bool = setting(
        True, "Keep a copy of each skill, and a list of them, on that server."
    )
    openviking_url: str = setting(
        "",
        "Its address. If empty: `OPENVIKING_URL`, `OPENVIKING_ENDPOINT` or `http://127.0.0.1:1933`.",
    )
    openviking_timeout_seconds: float = setting(
        10.0, "Time limit of each write.", within=(0.05, 10)
    )
    openviking_routing_timeout_seconds: float = setting(
        3.0, "Time limit of the search, which a prompt waits for.", within=(0.05, 5)
    )
    openviking_retrieval_limit: int = setting(12, "Hits to ask for.", within=(1, 100))
    openviking_score_threshold: float = setting(0.15, "Score that a hit needs.", within=(0, 1))
    openviking_plan_uri: str = setting(
        "viking://~/resources/hermes-skill-router/{profile}/plan.md",
        "Where the list of skills is written. If empty, it is not.",
    )
