"""Verbs of the stages after the static checks."""

from skillward.commands.interface import Verb

VERBS = (
    Verb("drift", "Verify again the skills that a change has touched", f"{__name__}.drift"),
    Verb("serve", "Run tests and reviews for other machines", f"{__name__}.serve", in_chat=False),
)
