"""What ranking needs to know of a library: from the index, or as it would be after a change."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from skillward.routing.ranking.entry import Entry

ID_BITS = 24
ID_MASK = (1 << ID_BITS) - 1


class Usage(NamedTuple):
    """How the library uses one term."""

    skills: int = 0
    described: int = 0
    """How many skills have it in their name or description."""
    postings: Sequence[int] = ()
    """The skills that hold it most strongly, each as `impact << ID_BITS | id`."""


class Corpus(Protocol):
    @property
    def size(self) -> int: ...

    def usage(self, keys: Collection[int]) -> dict[int, Usage]:
        """Terms that no skill has are left out."""

    def entries(self, ids: Collection[int]) -> dict[int, Entry]: ...

    def named(self, handles: Collection[str]) -> list[tuple[str, int, str]]:
        """The handle, id and name of each skill that has one of these handles."""

    def spellings(self, word: str) -> list[str]:
        """Words of descriptions among which are all that are one edit from `word`."""

    def first_names(self, count: int) -> list[str]: ...
