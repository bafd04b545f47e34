"""Settings of `study`."""

from skillward.settings.field import Group, setting


class StudySettings(Group):
    """Study"""

    study_in_background: bool = setting(
        False, "Send new and changed skills to a model for study, after a turn. `init` asks."
    )
    study_daily_tokens: int = setting(
        200_000, "Tokens that study in the background may use in a day.", within=(0, 10**9)
    )
    study_languages: tuple[str, ...] = setting(
        (), "The languages that you write prompts in. By default, that of your locale."
    )
    analysis_batch_size: int = setting(
        1,
        "Skills in one request of `study`. More cost less, and are read less well.",
        within=(1, 20),
    )
    analysis_model_timeout_seconds: float = setting(
        300.0,
        "How long `study` waits for each skill, the loading of a local model included.",
        within=(0.1, 3600),
    )
