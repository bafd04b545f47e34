"""Verbs of the router."""

from skillward.commands.interface import Verb

VERBS = (Verb("route", "Choose the skills for a prompt", f"{__name__}.route"),)
