"""Verbs of the router."""

from skillward.commands.interface import Verb

VERBS = (
    Verb("route", "Choose the skills for a prompt", f"{__name__}.route"),
    Verb("why", "Explain how a skill ranks for a prompt", f"{__name__}.why"),
    Verb("eval", "Measure routing accuracy on this library", f"{__name__}.evaluate"),
)
