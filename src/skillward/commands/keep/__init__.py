"""Verbs of history and approvals."""

from skillward.commands.interface import Verb

VERBS = (
    Verb("history", "List changes, newest first", f"{__name__}.history"),
    Verb("diff", "Show what a change did", f"{__name__}.diff"),
    Verb("undo", "Revert a change, or all that a batch or a curator run did", f"{__name__}.undo"),
    Verb("restore", "Bring back a removed skill, or an earlier version", f"{__name__}.restore"),
    Verb("sync", "Record what changed on disk since the last look", f"{__name__}.sync"),
    Verb("pending", "Show the writes that wait for approval", f"{__name__}.pending"),
    Verb("approve", "Apply writes that wait for approval", f"{__name__}.approve"),
    Verb("reject", "Discard writes that wait for approval", f"{__name__}.reject"),
    Verb("adopt", "Hand one of your skills over to automation", f"{__name__}.adopt"),
    Verb("forget", "Erase a skill's history for good", f"{__name__}.forget", in_chat=False),
)
