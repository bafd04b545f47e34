"""Spreads a long first run over the machine's cores.

Workers are forked, so they start with the skills parsed and the rules compiled. That is safe only
in a process with one thread, which Linux can confirm; anywhere else the work is done in place.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_PER_WORKER = 50  # fewer do not repay a fork
_MOST_WORKERS = 8
_CHUNK = 16

_task: Callable[[int], Any]


def workers_for(count: int) -> int:
    """How many processes should share this many items."""
    try:
        alone = len(os.listdir("/proc/self/task")) == 1
        cores = len(os.sched_getaffinity(0)) if alone else 1
    except (OSError, AttributeError):
        return 1
    return max(1, min(cores, count // _ITEMS_PER_WORKER, _MOST_WORKERS))


@contextmanager
def spread(function: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[Iterator[R]]:
    """`map(function, items)`. Only its results come back from a worker, and no other effect.

    Close any SQLite connection first: one must not be carried across a fork.
    """
    if workers < 2:
        yield map(function, items)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    def completed(results: Iterator[R]) -> Iterator[R]:
        done = 0
        with suppress(BrokenExecutor):  # a worker was killed, perhaps for lack of memory
            for result in results:
                done += 1
                yield result
        yield from map(function, items[done:])

    pool, results = None, iter(())
    try:
        with suppress(OSError, NotImplementedError, BrokenExecutor):  # no semaphores, or no fork
            task = (lambda index: function(items[index]),)
            pool = ProcessPoolExecutor(workers, get_context("fork"), _start, task)
            results = pool.map(_run, range(len(items)), chunksize=_CHUNK)
        yield completed(results)
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _start(task: Callable[[int], Any]) -> None:
    import signal

    global _task
    _task = task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _run(index: int) -> Any:
    return _task(index)


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
