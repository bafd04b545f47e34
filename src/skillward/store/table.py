"""The base of the typed tables. No SQL is written outside this package."""

from skillward.store.database import Store

IN_LIST = "IN (SELECT value FROM json_each(?))"
"""Follows a column in a condition. Its parameter is a list, a tuple or a set of any length."""


class Table:
    """The operations on one table, or on a few that change together."""

    def __init__(self, store: Store) -> None:
        self.store = store
