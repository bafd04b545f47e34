"""Typed tables, whose rows are records: named tuples, dataclasses or msgspec structs.

A record's fields are named as its columns. A collection is stored as JSON, and a `bool` as 0 or 1.
Only a struct needs msgspec, which the hooks have no time to import.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, get_origin, get_type_hints

if TYPE_CHECKING:
    from skillward.store.database import Store

R = TypeVar("R")

IN_LIST = "IN (SELECT value FROM json_each(?))"
"""Follows a column in a condition. Its parameter is a list, a tuple or a set of any length."""

_COLLECTIONS = (list, tuple, dict, set, frozenset)
_READERS: dict[object, Callable[[Any], object]] = {
    bool: bool,
    tuple: lambda text: tuple(json.loads(text)),
    **dict.fromkeys((list, dict, Sequence, Mapping), json.loads),
}


class Table:
    """The operations on one table, or on a few that change together. All SQL is in this package."""

    def __init__(self, store: Store) -> None:
        self.store = store


def field_names(kind: Any) -> tuple[str, ...]:
    names: tuple[str, ...] = kind.__match_args__
    return names


def to_columns(record: object) -> dict[str, object]:
    return {name: getattr(record, name) for name in field_names(type(record))}


def to_record(kind: type[R], row: Iterable[object]) -> R:
    """`row` has a value for each field, in their order."""
    values = list(row)
    for index, read in _readers(kind):  # type: ignore[arg-type]
        values[index] = read(values[index])
    if hasattr(kind, "__struct_fields__"):
        import msgspec

        return msgspec.convert(dict(zip(field_names(kind), values, strict=True)), kind)
    return kind(*values)


def storable(value: object) -> object:
    if isinstance(value, str):  # SQLite refuses the lone surrogates that JSON from a model can hold
        return value if value.isascii() else value.encode("utf-8", "backslashreplace").decode()
    return json.dumps(value, default=_plain) if isinstance(value, _COLLECTIONS) else value


def _plain(value: object) -> object:
    return sorted(value) if isinstance(value, set | frozenset) else to_columns(value)


@cache
def _readers(kind: type) -> list[tuple[int, Callable[[Any], object]]]:
    """The position of each field that is not stored as it is, and how to read it."""
    hints = get_type_hints(kind)
    types = [get_origin(hints[name]) or hints[name] for name in field_names(kind)]
    return [(index, _READERS[type_]) for index, type_ in enumerate(types) if type_ in _READERS]
