"""Settings of ageing, archiving and merges."""

from skillward.settings.field import Group, setting


class LifecycleSettings(Group):
    """Lifecycle"""

    stale_unverified_days: float = setting(
        7.0, "Days after which a new, unverified skill of the agent's is stale.", within=(0, 3650)
    )
    stale_consistency: float = setting(
        0.5, "A skill whose repeated runs score under this is stale.", within=(0, 1)
    )
    stale_weight: float = setting(
        0.8, "What a stale skill's routing score is multiplied by.", within=(0, 1)
    )
    archive_after_failures: int = setting(
        3, "Failed runs, on separate days or versions, that archive a skill.", within=(1, 1000)
    )
    max_archived_per_run: int = setting(
        3, "How many skills one run of the lifecycle may archive.", within=(0, 1000)
    )
    curator_second_opinion: bool = setting(
        False, "Have a second model review doubtful skills for Hermes's curator."
    )
    decline_significance: float = setting(
        0.05,
        "The most often that chance alone may get a change blamed for a fall in success rate.",
        within=(0, 0.2),
    )
