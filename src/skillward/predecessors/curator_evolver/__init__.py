"""The commands of the plugin curator-evolver, under their own names, flags and defaults."""

from skillward.commands.interface import Verb


def _verb(name: str, module: str, summary: str, *, personal: bool | str = False) -> Verb:
    """Its function is named as it is. Only the reports are also slash commands."""
    function = f"{__name__}.{module}:{name.replace('-', '_')}"
    in_chat = name in ("status", "report", "analyze")
    return Verb(
        name, summary, function, in_chat=in_chat, default=name == "report", personal=personal
    )


GROUPS = {
    "Evidence": (
        _verb("status", "verbs", "Show where evidence is kept, and how the last run ended"),
        _verb("report", "verbs", "Sum up recent evidence"),
        _verb("analyze", "verbs", "Sum up the evidence about one skill"),
        _verb("backfill-sessions", "verbs", "Take evidence from past conversations"),
    ),
    "Review": (
        _verb("propose", "verbs", "Propose changes to a skill"),
        _verb("verify", "verbs", "Check a proposal against the evidence"),
        _verb("candidates", "verbs", "Rank skills for a query"),
        _verb("candidates-mine", "queue", "Sort records into a review queue"),
        _verb("candidates-list", "queue", "List a review queue"),
    ),
    "Change": (
        _verb("auto-run", "changes", "Write lessons into skills; a dry run by default"),
        _verb(
            "apply",
            "changes",
            "Replace a file of a skill with content that you reviewed",
            personal="--approve",
        ),
        _verb(
            "rollback",
            "changes",
            "Take back the change that a manifest records",
            personal="--force",
        ),
        _verb("restore-drill", "changes", "Rehearse a rollback in a fresh folder"),
    ),
    "Schedule": (
        _verb("bootstrap", "schedules", "Backfill, take over, and schedule the curator"),
        _verb("install-auto", "schedules", "Write the schedule"),
        _verb("uninstall-auto", "schedules", "Remove the schedule"),
    ),
}
