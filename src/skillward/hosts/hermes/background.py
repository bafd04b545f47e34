"""The work that is done beside Hermes's turns, and never in their way."""

from __future__ import annotations

import time
from collections import Counter

from skillward.history.log import log
from skillward.hosts.hermes import internals
from skillward.hosts.hermes.runtime import Runtime
from skillward.services.threads import Task
from skillward.text.display import counted

_PAUSE_SECONDS = 60
_DRIFTS_TOLD = 3


class Background:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._library = runtime, runtime.library
        self.snapshot = Task("snapshot", self._snapshot)
        self.drift = Task("drift", self._reverify)
        self._mirror = Task("openviking", self._mirror_to_openviking)
        self._next_drift = self._next_mirror = 0.0
        self._mirrored: object = None

    def look_for_drift(self, model: str | None, *, quietly: bool) -> None:
        if time.monotonic() >= self._next_drift:
            self._next_drift = time.monotonic() + _PAUSE_SECONDS
            self.drift.start(model, quietly)

    def mirror(self) -> None:
        settings = self._library.settings
        wanted = settings.openviking_enabled and settings.openviking_auto_write_enabled
        if wanted and time.monotonic() >= self._next_mirror:
            self._mirror.start()

    def _snapshot(self) -> None:
        with self._runtime.carrying_on("sync", "History is not being kept"):
            self._library.catch_up(internals.tool_names())

    def _reverify(self, model: str | None, quietly: bool) -> None:
        library, news, causes = self._library, 0, Counter[str]()
        with self._runtime.carrying_on("drift", "Skills are not being verified again"):
            self.snapshot.wait(None)  # which notes the tools that Hermes has
            for drift in library.drift(model):
                causes.update(drift.causes)
                if drift.is_news:
                    log(library.profile, "drift", name=drift.verdict.skill, text=str(drift))
                    if not quietly and (news := news + 1) <= _DRIFTS_TOLD:
                        self._tell(f"{drift} See `/skillward verify`.")
            if causes:
                log(library.profile, "reverified", causes=dict(causes.most_common(10)))
            if news > _DRIFTS_TOLD:
                self._tell(f"{counted(news - _DRIFTS_TOLD, 'other skill')} changed too.")

    def _tell(self, text: str) -> None:
        self._library.tell_user(f"Skillward: {text}")

    def _mirror_to_openviking(self) -> None:
        library = self._library
        self._next_mirror = time.monotonic() + _PAUSE_SECONDS  # which stands if this fails
        with self._runtime.carrying_on("openviking"):
            library.catalog.refresh()
            if (state := (library.catalog.generation, library.profile)) != self._mirrored:
                library.mirror()
            self._mirrored, self._next_mirror = state, 0.0
