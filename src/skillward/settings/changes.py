"""Settings of the write path."""

from typing import Literal

from skillward.settings.field import Group, setting


class ChangeSettings(Group):
    """Writes and history"""

    gate_mode: Literal["warn", "approval", "block"] = setting(
        "warn", "What a new warning does to an agent's write: passes, waits for you, or is refused."
    )
    delete_guard_seconds: float = setting(
        30.0, "How long after a failed write a delete of its target is refused.", within=(0, 86400)
    )
    history_limit: int = setting(
        1000, "Changes kept for each file of a skill or memory. 0 keeps all.", within=(0, 1_000_000)
    )
    max_pending: int = setting(50, "Writes that may wait for approval.", within=(1, 10_000))
