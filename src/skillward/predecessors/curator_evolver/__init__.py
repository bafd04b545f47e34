"""The commands of the plugin curator-evolver, under their own names, flags and defaults."""

from skillward.commands.interface import Verb

_REPORTS, _CHANGES, _SCHEDULES = (f"{__name__}.{m}" for m in ("reports", "changes", "schedules"))

GROUPS = {
    "Evidence": (
        Verb(
            "status",
            "Show where evidence is kept, and how the last run ended",
            f"{_REPORTS}:status",
        ),
        Verb("report", "Sum up recent evidence", f"{_REPORTS}:report", default=True),
        Verb("analyze", "Sum up the evidence about one skill", f"{_REPORTS}:analyze"),
        Verb(
            "backfill-sessions",
            "Take evidence from past conversations",
            f"{_REPORTS}:backfill_sessions",
            in_chat=False,
        ),
    ),
    "Review": (
        Verb("propose", "Propose changes to a skill", f"{_REPORTS}:propose", in_chat=False),
        Verb(
            "verify", "Check a proposal against the evidence", f"{_REPORTS}:verify", in_chat=False
        ),
        Verb("candidates", "Rank skills for a query", f"{_REPORTS}:candidates", in_chat=False),
        Verb(
            "candidates-mine",
            "Sort records into a review queue",
            f"{__name__}.queue:candidates_mine",
            in_chat=False,
        ),
        Verb(
            "candidates-list",
            "List a review queue",
            f"{__name__}.queue:candidates_list",
            in_chat=False,
        ),
    ),
    "Change": (
        Verb(
            "auto-run",
            "Write lessons into skills; a dry run by default",
            f"{_CHANGES}:evolver_auto_run",
            in_chat=False,
        ),
        Verb(
            "apply",
            "Replace a file of a skill with content that you reviewed",
            f"{_CHANGES}:apply",
            in_chat=False,
        ),
        Verb(
            "rollback",
            "Take back the change that a manifest records",
            f"{_CHANGES}:evolver_rollback",
            in_chat=False,
        ),
        Verb(
            "restore-drill",
            "Rehearse a rollback in a fresh folder",
            f"{_CHANGES}:restore_drill",
            in_chat=False,
        ),
    ),
    "Schedule": (
        Verb(
            "bootstrap",
            "Backfill, take over, and schedule the curator",
            f"{_SCHEDULES}:evolver_bootstrap",
            in_chat=False,
        ),
        Verb("install-auto", "Write the schedule", f"{_SCHEDULES}:install_auto", in_chat=False),
        Verb(
            "uninstall-auto", "Remove the schedule", f"{_SCHEDULES}:uninstall_auto", in_chat=False
        ),
    ),
}
