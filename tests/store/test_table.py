"""Rows as records, and the statements that every table shares."""

from dataclasses import make_dataclass
from typing import NamedTuple

import msgspec
import pytest

from skillward.store.database import Store
from skillward.store.table import IN_LIST

FIELDS = [("name", str), ("live", bool), ("files", tuple[str, ...]), ("about", dict[str, int])]


class Remark(msgspec.Struct):
    line: int


class Review(msgspec.Struct):
    name: str
    files: tuple[Remark, ...]


@pytest.fixture
def store():
    store = Store(None)
    store.run("CREATE TABLE things (about, files, live, name, at)")
    return store


@pytest.mark.parametrize("make", [NamedTuple, make_dataclass, msgspec.defstruct])
def test_a_record_comes_back_as_it_was(store, make):
    kind = make("Thing", FIELDS)
    thing = kind("技能", True, ("a", "b"), {"lines": 3})
    store.insert("things", thing, at=1)
    assert store.select(kind, "things") == [thing]
    assert store.first(kind, "things WHERE at = ?", 1).live is True
    assert store.first(kind, "things WHERE at = ?", 2) is None


def test_a_struct_may_hold_others(store):
    store.insert("things", review := Review("a", (Remark(3),)))
    assert store.first(Review, "things") == review


def test_only_the_rows_that_match_are_changed(store):
    for at, name in ((3, "a"), (1, "a"), (2, "a"), (0, "b"), (0, None)):
        store.insert("things", name=name, at=at)
    store.trim("things", 2, "at", name="a")
    store.update("things", {"name": "b"}, at=7)
    store.delete("things", name=None)
    assert store.pairs("SELECT at, name FROM things") == {3: "a", 2: "a", 7: "b"}
    assert store.column(f"SELECT at FROM things WHERE name {IN_LIST}", {"b", "c"}) == [7]
    store.trim("things", 1)
    assert store.column("SELECT at FROM things") == [7]
