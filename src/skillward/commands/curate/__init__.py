"""Verbs that learn from evidence."""

from skillward.commands.interface import Verb

VERBS: tuple[Verb, ...] = ()
