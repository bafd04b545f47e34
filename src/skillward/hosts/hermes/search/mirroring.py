"""Keeps OpenViking's copies of the skills current, and never makes a turn wait for that."""

from __future__ import annotations

import threading
import time
from typing import Any

from skillward.hosts.hermes.runtime import Runtime

_RETRY_SECONDS = 60


class Mirroring:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._busy = threading.Lock()
        self._mirrored: object = None
        self._retry_at = 0.0

    def start(self) -> None:
        if time.monotonic() >= self._retry_at and self._busy.acquire(blocking=False):
            threading.Thread(target=self._run, name="skillward-openviking", daemon=True).start()

    def _run(self) -> None:
        library = self._runtime.library
        try:
            from skillward.routing.openviking import mirror

            library.catalog.refresh()
            if (state := (library.catalog.generation, library.profile)) != self._mirrored:
                mirror(library)
                self._mirrored = state
        except Exception as error:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            self._runtime.report("openviking", error)
        finally:
            self._busy.release()


def catch_up(runtime: Runtime, **_: Any) -> None:
    settings = runtime.library.settings
    if settings.openviking_enabled and settings.openviking_auto_write_enabled:
        runtime.part(Mirroring).start()
