"""The commands of the plugin curator-evolver, under their own names, flags and defaults."""

from skillward.commands.interface import Verb


def _verb(name: str, summary: str, *, in_chat: bool = False, default: bool = False) -> Verb:
    return Verb(name, summary, f"{__name__}.{name.replace('-', '_')}:run", in_chat, default=default)


GROUPS = {
    "Evidence": (
        _verb("status", "Show where evidence is kept, and how the last run ended", in_chat=True),
        _verb("report", "Sum up recent evidence", in_chat=True, default=True),
        _verb("analyze", "Sum up the evidence about one skill", in_chat=True),
        _verb("backfill-sessions", "Take evidence from past conversations"),
    ),
    "Review": (
        _verb("propose", "Propose changes to a skill"),
        _verb("verify", "Check a proposal against the evidence"),
        _verb("candidates", "Rank skills for a query"),
        _verb("candidates-mine", "Sort records into a review queue"),
        _verb("candidates-list", "List a review queue"),
    ),
    "Change": (
        _verb("auto-run", "Write lessons into skills; a dry run by default"),
        _verb("apply", "Replace a file of a skill with content that you reviewed"),
        _verb("rollback", "Take back the change that a manifest records"),
        _verb("restore-drill", "Rehearse a rollback in a fresh folder"),
    ),
    "Schedule": (
        _verb("bootstrap", "Backfill, take over, and schedule the curator"),
        _verb("install-auto", "Write the schedule"),
        _verb("uninstall-auto", "Remove the schedule"),
    ),
}
