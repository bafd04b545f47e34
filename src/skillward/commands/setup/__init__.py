"""Verbs that wire Skillward into its hosts."""

from skillward.commands.interface import Verb

VERBS = tuple(
    Verb(name, summary, f"{__name__}.{name}", in_chat=False)
    for name, summary in {
        "init": "Wire Skillward into the agents that are installed",
        "uninstall": "Take it out of them again, and keep the history",
        "profiles": "List Hermes's profiles, and how each is set up",
        "setup": "Wire up Hermes's profiles, all or some",
    }.items()
)
