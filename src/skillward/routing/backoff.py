"""Leaves a server alone for a while after it has failed."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from skillward.errors import SkillwardError


class Backoff:
    """A server that hangs may slow one turn, but not each of those that follow."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._until = seconds, 0.0
        self._failure = SkillwardError("")

    def check(self) -> None:
        """Raises the last failure again, if it is recent."""
        if time.monotonic() < self._until:
            raise self._failure.with_traceback(None)

    @contextmanager
    def watching(self) -> Iterator[None]:
        try:
            yield
        except SkillwardError as error:
            self._failure, self._until = error, time.monotonic() + self._seconds
            raise
        self._until = 0.0
