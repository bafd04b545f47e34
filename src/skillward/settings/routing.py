"""Settings of the router's policy, enforcement and records."""

from typing import Literal

from skillward.settings.field import Group, setting


class RoutingSettings(Group):
    """Routing policy"""

    max_skills_per_task: int = setting(4, "Skills in a plan, dependencies included.", within=(1, 5))
    max_optional_supporting_skills: int = setting(
        2, "Supporting skills that were neither asked for nor required.", within=(0, 2)
    )
    followup_context_enabled: bool = setting(
        True, "Let a short follow-up, such as “continue”, keep the last primary skill."
    )
    followup_context_max_sessions: int = setting(
        32, "Conversations whose last primary skill is remembered.", within=(4, 128)
    )
    enforcement_mode: Literal["off", "warn", "primary", "all"] = setting(
        "warn",
        "When the agent starts work before it has loaded the plan: record it (`warn`), or block "
        "its tools until the primary skill and its dependencies (`primary`) or `all` are loaded.",
    )
    max_enforcement_blocks_per_turn: int = setting(
        2, "Blocks after which a turn goes on without the skills.", within=(1, 5)
    )
    routing_catalog_chars: int = setting(
        60_000, "In `model` mode, characters that the shortlist may take.", within=(500, 250_000)
    )
    routing_model_timeout_seconds: float = setting(
        20.0, "In `model` mode, how long the model may take to choose.", within=(0.05, 25)
    )
    deep_refresh_on_start: bool = setting(
        True, "Bring the index and the embeddings up to date in the background as a session starts."
    )
    rescan_interval_seconds: float = setting(
        60.0,
        "Longest that the router relies on its last look at the skill folders. "
        "It looks sooner where looking is quick.",
        within=(0, 86_400),
    )
    max_audit_entries: int = setting(100, "Routed turns kept in the audit.", within=(10, 1000))
    performance_history_limit: int = setting(100, "Timings of decisions kept.", within=(10, 500))
    learning_mode: Literal["shadow", "off"] = setting(
        "shadow", "`shadow` records what learning from the audit would choose. It changes no plan."
    )
    learning_min_samples: int = setting(
        5, "Turns as the primary skill before a skill gets a shadow bias.", within=(3, 100)
    )
