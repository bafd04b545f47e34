"""What probes found, in a cache that every profile on the machine shares."""

from __future__ import annotations

from typing import NamedTuple

from skillward.cache import Cache, machine_folder

_FORMAT = 3  # raise it when help is read differently
# A version manager's shim stays the same when the program behind it changes.
_KEEP_SECONDS = 7 * 24 * 3600
# A failure may be the fault of a busy machine.
_KEEP_FAILURE_SECONDS = 3600


class Listing(NamedTuple):
    """The subcommands that a program's help lists."""

    names: tuple[str, ...] | None
    """None where there is no complete list."""
    failed: bool = False


class Question(NamedTuple):
    """What the program at `path` lists under `command`."""

    path: str
    command: tuple[str, ...]
    identity: str
    """The state of the binary, and of whatever else its help depends on."""

    @property
    def file(self) -> str:
        return _cache().file(self[:2])

    def recall(self) -> Listing | None:
        for failed, seconds in ((False, _KEEP_SECONDS), (True, _KEEP_FAILURE_SECONDS)):
            if kept := _cache().get(self[:2], (_FORMAT, self.identity, failed), seconds):
                return Listing(*kept)
        return None

    def remember(self, listing: Listing) -> None:
        _cache().put(self[:2], tuple(listing), (_FORMAT, self.identity, listing.failed))


def _cache() -> Cache:
    return Cache(f"{machine_folder()}/programs", "help", 2000)
