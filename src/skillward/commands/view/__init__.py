"""Verbs that show the whole library."""

from skillward.commands.interface import Verb

VERBS = (
    Verb("summary", "How the library is, and the next step", f"{__name__}.summary", default=True),
    Verb("report", "Write a page that shows it all, offline", f"{__name__}.report"),
    Verb("completion", "Print shell completion", f"{__name__}.completion", in_chat=False),
)
