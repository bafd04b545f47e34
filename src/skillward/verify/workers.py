"""Spreads a long first run over the machine's cores.

Workers are forked, so they start with the skills parsed and the rules loaded. That is safe only on
Linux, in a process of our own with one thread; anywhere else the work is done in place.
"""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, NoReturn, TypeVar

from skillward.errors import SkillwardError

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_PER_WORKER = 50  # fewer do not repay a fork
_MOST_WORKERS = 8


def workers_for(count: int) -> int:
    """How many processes should share this many items."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    return max(1, min(len(os.sched_getaffinity(0)), count // _ITEMS_PER_WORKER, _MOST_WORKERS))


@contextmanager
def spread(function: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[Iterator[R]]:
    """`map(function, items)`. Only its results come back from a worker, and no other effect.

    Close any SQLite connection first: one must not be carried across a fork.
    """
    if workers < 2:
        yield map(function, items)
        return
    with ExitStack() as stack:
        pipes: list[IO[bytes]] = []
        for number in range(workers):
            reading, writing = os.pipe()
            _widen(writing)
            pipes.append(stack.enter_context(open(reading, "rb")))
            if not (worker := os.fork()):
                _work(function, items[number::workers], writing, pipes)
            os.close(writing)
            stack.callback(os.waitpid, worker, 0)
            stack.callback(os.kill, worker, signal.SIGKILL)
        yield (_result(pipes[index % workers]) for index in range(len(items)))


def _widen(pipe: int) -> None:
    """So that a worker need not wait while the parent is busy. The system may not allow it."""
    import fcntl  # which Windows lacks

    with suppress(OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1024 * 1024)


def _work(
    function: Callable[[T], object], items: Sequence[T], writing: int, pipes: list[IO[bytes]]
) -> NoReturn:
    """With no reading end left in a worker, its next write fails once the parent has gone."""
    try:
        for pipe in pipes:
            pipe.close()
        with open(writing, "wb") as results:
            for item in items:
                pickle.dump(function(item), results)
                results.flush()
    finally:
        os._exit(0)


def _result(pipe: IO[bytes]) -> Any:
    try:
        return pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise SkillwardError("A worker process ended early, perhaps for lack of memory.") from None
