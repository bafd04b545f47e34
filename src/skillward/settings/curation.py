"""Settings of the curator."""

from dataclasses import dataclass

from skillward.settings.field import setting


@dataclass(frozen=True, kw_only=True)
class CurationSettings:
    """Curator"""

    evidence_enabled: bool = setting(True, "Keep evidence of tool calls as conversations go on.")
    evidence_days: int = setting(365, "How long evidence is kept.", within=(1, 3650))
