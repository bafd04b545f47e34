"""The work that is done beside Hermes's turns, and never in their way."""

from __future__ import annotations

import json
import time
from collections import Counter

from skillward.history.log import log
from skillward.history.sync import Sync
from skillward.hosts.hermes import internals
from skillward.hosts.hermes.runtime import Runtime
from skillward.rules.context import HOST_TOOLS
from skillward.services.threads import Task
from skillward.store import notices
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
        """Record what changed on disk since the last time."""
        library, store = self._library, self._library.store
        with self._runtime.carrying_on("sync", "History is not being kept"):
            if (tools := json.dumps(internals.tool_names())) != store.get(HOST_TOOLS):
                store.put(HOST_TOOLS, tools)
            library.transaction.settled_history()
            library.part(Sync).run()

    def _reverify(self, model: str | None, quietly: bool) -> None:
        from skillward.verify.drift import reverify
        from skillward.verify.verifier import Verifier

        library, news, causes = self._library, 0, Counter[str]()
        with self._runtime.carrying_on("drift", "Skills are not being verified again"):
            self.snapshot.wait(None)  # which notes the tools that Hermes has
            # The gate's verifier does not wait for a program's help. Here there is time.
            for drift in reverify(Verifier(library), model):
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
        notices.post(self._library.records, "user", f"Skillward: {text}")

    def _mirror_to_openviking(self) -> None:
        from skillward.routing.openviking import mirror

        library = self._library
        self._next_mirror = time.monotonic() + _PAUSE_SECONDS  # which stands if this fails
        with self._runtime.carrying_on("openviking"):
            library.catalog.refresh()
            if (state := (library.catalog.generation, library.profile)) != self._mirrored:
                mirror(library)
            self._mirrored, self._next_mirror = state, 0.0
