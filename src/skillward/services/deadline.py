"""A limit on the whole of a call. A socket's own time-out starts anew with each byte."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def within(seconds: float, work: Callable[[], T]) -> T:
    """The result of `work`, or TimeoutError. Late work is abandoned, and delays no exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    # Hermes keeps the profile and the model in use in context variables.
    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future.result(seconds)
