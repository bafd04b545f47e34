"""Verbs that keep a library small and accountable."""

from skillward.commands.interface import Verb

VERBS = (
    Verb("lifecycle", "Mark skills stale, and archive failing ones", f"{__name__}.lifecycle"),
    Verb("duplicates", "Find groups of skills that do one job", f"{__name__}.duplicates"),
    Verb("merge", "Merge skills, with a proof that nothing is lost", f"{__name__}.merge"),
    Verb("blame", "Show which change added each line of a skill", f"{__name__}.blame"),
)
