"""Verbs that judge skills."""

from skillward.commands.interface import Verb

VERBS = (
    Verb("verify", "Check skills, and say how to mend what is wrong", f"{__name__}.verify"),
    Verb("rules", "List the rules, or explain one", f"{__name__}.rules"),
    Verb("list", "List skills with their origin and status", f"{__name__}.listing"),
)
