"""Study, as operations of a library."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from skillward.atomic import locked
from skillward.operations.routing import RoutingOperations
from skillward.operations.verify import VerifyOperations

if TYPE_CHECKING:
    from skillward.conversations.messages import Conversation
    from skillward.services.chat import Chat
    from skillward.study.run import Due, Studied

_SEEN, _SIGNS_KEPT = "study_seen", 100
_LOOK_SECONDS = 3600
_QUEUE_SECONDS = 900


class StudyOperations(VerifyOperations, RoutingOperations):
    """Part of `Library`."""

    def due_for_study(self, names: Sequence[str] = (), *, again: bool = False) -> list[Due]:
        """Of these skills, or of all the user's own that can be offered. It asks no model."""
        from skillward.study.run import due_skills

        entries = list({entry.path: entry for entry in map(self.catalog.get, names)}.values())
        if not names:
            unfinished = self.unfinished()
            entries = [entry for entry in self.catalog.entries if entry.path not in unfinished]
        return due_skills(self, entries, needs_review=bool(names), again=again)

    def study(
        self, due: Sequence[Due], *, jobs: int = 1, in_background: bool = False
    ) -> Iterator[Studied]:
        """Each result is stored before it is given, so a run that is stopped loses nothing."""
        from skillward.store.reviews import Reviews
        from skillward.study.run import run_study

        self.store.open()  # no tokens are spent on answers that could not be kept
        done = []
        for result in run_study(self, due, jobs, in_background):
            done += [] if result.error else [self.catalog.at(result.path)]
            yield result
        if done:
            self.router.refresh()
            faulted = Reviews(self.store).with_remarks()  # their recorded status may have changed
            self.verify([e for e in done if e and e.name in faulted and not e.root.read_only])

    def study_may_be_due(self, host: str, conversation: str = "") -> bool:
        """A quick look after a turn.

        It says yes once for a change to the skills or by the conversation, and once an hour.
        """
        if not self.settings.study_in_background:
            return False
        from skillward.store.history import Changes

        self.catalog.refresh()
        stamps = (entry.stamp for entry in self.catalog.entries)
        signs = [f"{host}:{hash((time.time() // _LOOK_SECONDS, *stamps)):x}"]
        signs += [
            str(c["id"]) for c in Changes(self.store).find(conversation=conversation, limit=1)
        ]
        seen = str(self.store.get(_SEEN) or "").split()
        if new := [sign for sign in signs if sign not in seen]:
            self.store.put(_SEEN, " ".join([*seen[-_SIGNS_KEPT:], *new]))
        return bool(new)

    def study_in_background(
        self, host: str, conversation: Conversation | None, own_model: Chat | None
    ) -> None:
        """Read the conversation's lessons with the host's `own_model`, then study what is due."""
        from skillward.history.log import log
        from skillward.services.chat import ChatError, users_model
        from skillward.study.lessons import read_lessons

        with suppress(TimeoutError), locked(self.profile.home / "study.lock", _QUEUE_SECONDS):
            try:
                if conversation and own_model:
                    read_lessons(self, conversation, own_model)
            except ChatError as error:
                log(self.profile, "lesson not read", text=str(error))
            self.catalog.refresh()
            chat, hidden = users_model(self.profile, [host]), self.hidden()
            due = [
                d._replace(chat=chat) for d in self.due_for_study() if d.entry.path not in hidden
            ]
            for result in self.study(due, in_background=True) if chat else ():
                log(self.profile, "study", name=result.skill, text=result.error or result.summary)
