"""Looks for drift beside the turn, never in its way."""

from __future__ import annotations

import math
import threading
import time
from collections import Counter
from typing import Any

from skillward.errors import SkillwardError
from skillward.history.log import log
from skillward.hosts.hermes import internals
from skillward.hosts.hermes.runtime import Runtime
from skillward.hosts.hermes.turns import Turns
from skillward.store import notices
from skillward.text.display import counted

_PAUSE_SECONDS = 60
_LAST_CHANCE_SECONDS = 2
_TOLD = 3


class Lookout:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._thread: threading.Thread | None = None
        self._started = -math.inf

    def start(self, model: str | None, *, quietly: bool) -> None:
        busy = self._thread and self._thread.is_alive()
        if not busy and time.monotonic() - self._started >= _PAUSE_SECONDS:
            self._started = time.monotonic()
            self._thread = threading.Thread(
                target=self._look, args=(model, quietly), name="skillward-drift", daemon=True
            )
            self._thread.start()

    def wait(self) -> None:
        if self._thread:
            self._thread.join(_LAST_CHANCE_SECONDS)

    def _look(self, model: str | None, quietly: bool) -> None:
        from skillward.verify.drift import reverify
        from skillward.verify.verifier import Verifier

        library, news, causes = self._runtime.library, 0, Counter[str]()
        try:
            self._runtime.part(Turns).wait_for_look()  # which notes the tools that Hermes has
            # The gate's verifier does not wait for a program's help. Here there is time.
            for drift in reverify(Verifier(library), model):
                causes.update(drift.causes)
                if drift.is_news:
                    log(library.profile, "drift", name=drift.verdict.skill, text=str(drift))
                    if not quietly and (news := news + 1) <= _TOLD:
                        self._tell(f"{drift} See `/skillward verify`.")
            if causes:
                log(library.profile, "reverified", causes=dict(causes.most_common(10)))
            if news > _TOLD:
                self._tell(f"{counted(news - _TOLD, 'other skill')} changed too.")
        except (OSError, SkillwardError) as error:
            library.report(f"Skills are not being verified again: {error}")
        except Exception as error:
            self._runtime.report("drift", error)

    def _tell(self, text: str) -> None:
        notices.post(self._runtime.library.records, "user", f"Skillward: {text}")


def begin(runtime: Runtime, *, model: str = "", platform: str = "", **_: Any) -> None:
    if internals.actor(platform) == "chat" and platform != "subagent":
        runtime.part(Lookout).start(model or None, quietly=internals.is_unattended(platform))


def end(runtime: Runtime, *, platform: str = "", **_: Any) -> None:
    """A one-prompt process is about to exit. What is not done by then is left to the next."""
    if internals.is_unattended(platform):
        runtime.part(Lookout).wait()
