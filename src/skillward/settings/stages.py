"""Settings of the stages after the static checks."""

from typing import Literal

from skillward.settings.field import Group, setting


class StageSettings(Group):
    """Tests, review and drift"""

    run_tests: bool = setting(
        False, "Run a skill's declared tests, in the sandbox, when an agent writes or verifies it."
    )
    replay_examples: bool = setting(
        False, "Wherever tests run, also replay the examples that state their output."
    )
    sandbox_memory_mb: int = setting(
        1024, "Memory that the processes of one test may use together.", within=(32, 1_000_000)
    )
    sandbox_paths: tuple[str, ...] = setting(
        (), "Folders that tests may read besides the system's, such as a toolchain in your home."
    )
    review_writes: bool = setting(
        False, "Have a second model review a skill when an agent writes or verifies it."
    )
    review_timeout_seconds: float = setting(
        60.0, "How long a review may take before it counts as not made.", within=(0.1, 600)
    )
    second_model_url: str = setting(
        "", "An OpenAI-compatible base URL. Without one, Hermes's `auxiliary.skillward` is used."
    )
    second_model: str = setting("", "The model to ask for at `second_model_url`.")
    second_model_key_env: str = setting(
        "", "The name of the environment variable that holds the key for `second_model_url`."
    )
    verification_mode: Literal["local", "remote"] = setting(
        "local", "Where tests and reviews run: here, or at `verification_endpoint`."
    )
    verification_endpoint: str = setting(
        "", "The URL of `skillward serve`. Its token is read from `SKILLWARD_TOKEN`."
    )
    enable_reverify: bool = setting(
        False, "Verify every skill again on a schedule, even if nothing is seen to have changed."
    )
    reverify_interval_days: float = setting(
        7.0, "How old a verdict is when the schedule renews it.", within=(0, 3650)
    )
    enable_consistency_check: bool = setting(
        False, "When a skill is verified again unattended, run its tests three times and compare."
    )
    endpoint_hosts: tuple[str, ...] = setting(
        (), "Hosts that may be asked whether a skill's URLs still answer. Globs, such as `*`."
    )
