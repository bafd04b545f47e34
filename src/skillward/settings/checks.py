"""Settings of the static checks."""

from skillward.settings.field import Group, setting


class CheckSettings(Group):
    """Checks"""

    waive: tuple[str, ...] = setting(
        (), "Findings to ignore: `RULE` everywhere, or `SKILL:RULE`, where `SKILL` may be a glob."
    )
    duplicate_threshold: float = setting(
        0.75, "TF-IDF cosine of two descriptions above which they are duplicates.", within=(0, 1)
    )
    probe_programs: tuple[str, ...] = setting(
        (), "Programs, besides the built-in list, whose `--help` may be run to list subcommands."
    )
