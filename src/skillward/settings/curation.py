"""Settings of the curator."""

from skillward.settings.field import Group, setting


class CurationSettings(Group):
    """Curator"""

    evidence_enabled: bool = setting(True, "Keep evidence of tool calls as conversations go on.")
    evidence_days: int = setting(365, "How long evidence is kept.", within=(1, 3650))
