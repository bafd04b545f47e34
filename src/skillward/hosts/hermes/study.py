"""Starts background study when one of Hermes's turns has ended."""

from __future__ import annotations

import json
import sys
from dataclasses import replace

from skillward.hosts.hermes import internals
from skillward.hosts.hermes.models import AuxiliaryChat
from skillward.hosts.hermes.runtime import Runtime
from skillward.services.process import start_module
from skillward.services.threads import start
from skillward.writes.turn import Turn


class BackgroundStudy:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._library = runtime, runtime.library
        self._has_run = False
        """An earlier process may have ended before its study did."""

    def follow(self, turn: Turn, platform: str) -> None:
        library, session = self._library, turn.author.conversation or ""
        if not library.settings.study_in_background:
            return
        is_due = library.study_may_be_due("hermes", session)
        if internals.is_unattended(platform) or not {"-q", "--query"}.isdisjoint(sys.argv):
            if is_due:  # this process is about to exit
                home = json.dumps({"home": str(library.profile.hermes_home)})
                start_module("skillward.hosts.study", "hermes", home)
        elif is_due or not self._has_run:
            self._has_run = True
            start("study", self._study, turn, session)

    def _study(self, turn: Turn, session: str) -> None:
        """On a thread, which inherits the model that this conversation runs on."""
        with self._runtime.carrying_on("study"):
            said = None if turn.author.actor == "curator" else turn.conversation()
            main_model = AuxiliaryChat("", self._runtime.ctx)
            self._library.study_in_background(
                "hermes", said and replace(said, id=session), main_model
            )
