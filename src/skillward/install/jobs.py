"""What is to be done to one host: shown first, and then done wholly or not at all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Literal

from skillward.errors import SkillwardError

Status = Literal["planned", "done", "untouched", "failed"]


@dataclass(frozen=True)
class Action:
    """One step of a job."""

    summary: str
    perform: Callable[[ExitStack], object]
    """It pushes what takes it back, in case a later action fails."""
    changes: bool = True
    """False for a check."""


@dataclass(frozen=True)
class Job:
    """The steps for one host or profile."""

    name: str
    actions: Sequence[Action] = ()
    notes: Sequence[str] = ()
    error: str = ""
    ran: bool = False

    @classmethod
    def of(cls, name: str, plan: Callable[[], tuple[Sequence[Action], Sequence[str]]]) -> Job:
        """One host's unreadable file must not stop the others."""
        try:
            return cls(name, *plan())
        except (OSError, SkillwardError) as error:
            return cls(name, error=str(error))

    @property
    def status(self) -> Status:
        if self.error:
            return "failed"
        if not any(action.changes for action in self.actions):
            return "untouched"
        return "done" if self.ran else "planned"

    def run(self) -> Job:
        try:
            with ExitStack() as undo:
                for action in self.actions:
                    action.perform(undo)
                undo.pop_all()
        except (OSError, SkillwardError) as error:
            return replace(self, error=str(error))
        return replace(self, ran=True)

    def to_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "status": self.status,
            "actions": [action.summary for action in self.actions],
            "notes": list(self.notes),
            "error": self.error or None,
        }
