"""What ranking needs to know of a library: from the index, or as it would be after a change."""

from collections.abc import Collection
from typing import Protocol

from skillward.store.index import IndexEntry, TermUsage


class Corpus(Protocol):
    @property
    def size(self) -> int: ...

    def usage(self, keys: Collection[int]) -> dict[int, TermUsage]:
        """Terms that no skill has are left out."""

    def entries(self, ids: Collection[int]) -> dict[int, IndexEntry]: ...

    def named(self, handles: Collection[str]) -> list[tuple[str, int, str]]:
        """The handle, id and name of each skill that has one of these handles."""

    def spellings(self, word: str) -> list[str]:
        """Words of descriptions among which are all that are one edit from `word`."""

    def first_names(self, count: int) -> list[str]: ...
