"""Every thread that the package starts is started here, so that none can abort its host's exit.

Python ends a daemon thread by unwinding it when it next wants the interpreter. Inside compiled
code, such as a parser or a ranker, that aborts the whole process. So they are stopped first.
"""

from __future__ import annotations

import atexit
import contextvars
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_EXIT_SECONDS = 20
_IDLE_SECONDS = 0.3
_IDLE_CPU_SECONDS = 0.003

_running: set[threading.Thread] = set()


def start(name: str, work: Callable[..., object], *args: object) -> threading.Thread:
    """Run `work` in the background. If the process exits first, `SystemExit` is raised in it."""

    def run() -> None:
        try:
            work(*args)
        finally:
            _running.discard(thread)

    # Hermes keeps the profile and the model in use in context variables.
    context = contextvars.copy_context()
    thread = threading.Thread(None, context.run, f"skillward-{name}", (run,), daemon=True)
    _running.add(thread)
    thread.start()
    return thread


class Task:
    """Background work of which only one run is under way at a time."""

    def __init__(self, name: str, work: Callable[..., object]) -> None:
        self._name, self._work = name, work
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    def start(self, *args: object) -> None:
        """Does nothing while the last run goes on."""
        with self._lock:
            if not (self._thread and self._thread.is_alive()):
                self._thread = start(self._name, self._work, *args)

    def wait(self, seconds: float | None) -> bool:
        """Whether no run is under way after at most that long."""
        if thread := self._thread:
            thread.join(seconds)
        return not (thread and thread.is_alive())


def each_finished(
    name: str, work: Callable[[T], R], items: Iterable[T], jobs: int
) -> Iterator[tuple[T, R]]:
    """Each item with its result, as it comes. An item is taken only when a job is free for it."""
    from queue import SimpleQueue

    finished = SimpleQueue[tuple[T, R] | Exception]()

    def run(item: T) -> None:
        try:
            finished.put((item, work(item)))
        except Exception as error:
            finished.put(error)

    waiting, running = iter(items), 0
    while True:
        for item in islice(waiting, jobs - running):
            start(name, run, item)
            running += 1
        if not running:
            return
        if isinstance(done := finished.get(), Exception):
            raise done
        running -= 1
        yield done


def within(seconds: float, work: Callable[[], T]) -> T:
    """The result of `work`, or TimeoutError. A socket's own time-out starts anew with each byte."""
    results: list[T] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    start("deadline", run).join(seconds)
    if results:
        return results[0]
    raise errors[0] if errors else TimeoutError


@atexit.register
def _stop_all() -> None:
    """Wait while any of them computes. One that sleeps in a system call can be left safely."""
    told: set[threading.Thread] = set()
    deadline = time.monotonic() + _EXIT_SECONDS
    while alive := {thread for thread in _running.copy() if thread.is_alive()}:
        import ctypes

        for thread in alive - told:
            ident, stop = ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, stop)
        told |= alive
        used, waited = time.process_time(), alive.pop()
        waited.join(_IDLE_SECONDS)
        is_idle = waited.is_alive() and time.process_time() - used < _IDLE_CPU_SECONDS
        if is_idle or time.monotonic() > deadline:
            return
