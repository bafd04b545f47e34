"""Verbs that learn from evidence."""

from skillward.commands.interface import Verb

VERBS = (
    Verb("lessons", "Show what failed in use, and the fixes that recur", f"{__name__}.lessons"),
    Verb("auto-run", "Write lessons into skills; a dry run by default", f"{__name__}.auto_run"),
    Verb("propose", "Propose changes to a skill, for your approval", f"{__name__}.propose"),
    Verb("rollback", "Take back the change that a manifest records", f"{__name__}.rollback"),
    Verb("backfill", "Take evidence from past conversations", f"{__name__}.backfill"),
    Verb("bootstrap", "Backfill, and schedule the curator", f"{__name__}.bootstrap", in_chat=False),
    Verb("evolver", "The commands of the curator-evolver plugin", table=f"{__name__}.evolver"),
)
