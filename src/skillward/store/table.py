"""The base of the typed tables. No SQL is written outside this package."""

from __future__ import annotations

from typing import TypeVar

from skillward.store.database import Store

T = TypeVar("T")


class Table:
    """The operations on one table, or on a few that change together."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def _select(self, kind: type[T], sql: str, *parameters: object) -> list[T]:
        """The rows as values of `kind`, a dataclass whose fields are named as the columns."""
        import msgspec

        rows = self.store.rows(sql, *parameters)
        return [msgspec.convert(dict(row), kind, strict=False) for row in rows]
