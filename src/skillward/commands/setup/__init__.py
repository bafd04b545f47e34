"""Verbs that keep a library small and accountable."""

from skillward.commands.interface import Verb

VERBS: tuple[Verb, ...] = ()
