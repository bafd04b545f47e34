"""Holds the agent to a plan: notes, or blocks, work that starts before the skills are loaded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from skillward.routing.plan import Step, quoted
from skillward.settings import Settings

Status = Literal[
    "disabled",
    "not_required",
    "pending",
    "satisfied",
    "warned",
    "exhausted",
    "unavailable",
    "error",
]


class Guard:
    """For one turn. A `batch` numbers a reply of the model, whose calls count as one."""

    def __init__(self, steps: Sequence[Step], settings: Settings) -> None:
        self.mode, self._cap = settings.enforcement_mode, settings.max_enforcement_blocks_per_turn
        self._steps = steps
        self._required = [step for step in _required(steps, self.mode) if not step.loaded]
        self._loads: dict[str, list[int]] = {}
        self._unloadable: set[str] = set()
        self._blocked: set[int] = set()
        self._gave_way: Status | None = None

    @property
    def status(self) -> Status:
        if not self._required:
            return "disabled" if self.mode == "off" else "not_required"
        if self._gave_way:
            return self._gave_way
        if self._waiting():
            return "pending"
        lost = any(s.name in self._unloadable for s in self._required if s.name not in self._loads)
        return "unavailable" if lost else "satisfied"

    @property
    def block_count(self) -> int:
        return len(self._blocked)

    @property
    def in_order(self) -> bool:
        """Whether no skill was first loaded before one that it depends on."""
        first = {name: batches[0] for name, batches in self._loads.items()}
        pairs = ((step.name, need) for step in self._steps for need in step.needs)
        return all(first[need] <= first[name] for name, need in pairs if {name, need} <= {*first})

    def saw_load(self, name: str, worked: bool, batch: int) -> None:
        if worked:
            self._loads.setdefault(name, []).append(batch)
        else:  # to insist on it would only use the blocks up
            self._unloadable.add(name)

    def admit(self, batch: int) -> str | None:
        """Why a tool that does the task may not run yet; nothing if it may."""
        waiting = self._waiting()
        if batch in self._blocked and not waiting:  # it may rest on the call that did not run
            return "Not run: an earlier call of this reply was blocked. Try again in the next."
        if self._gave_way or not waiting:
            return None
        if self.mode == "warn" or (batch not in self._blocked and self.block_count >= self._cap):
            self._gave_way = "warned" if self.mode == "warn" else "exhausted"
            return None
        self._blocked.add(batch)
        calls = ", then ".join(f'skill_view(name="{quoted(step.load_as)}")' for step in waiting)
        return f"Not run: load skills first. Call {calls}, and try again in a later reply."

    def fail(self) -> None:
        """A guard that has lost track lets everything pass."""
        self._gave_way = "error"

    def _waiting(self) -> list[Step]:
        """The steps that have not been loaded since those that they depend on were."""
        done: dict[str, int] = {}
        waiting: list[Step] = []
        for step in self._required:
            earliest = max((done.get(need, 0) for need in step.needs), default=0)
            batches = [batch for batch in self._loads.get(step.name, ()) if batch >= earliest]
            if batches and not any(other.name in step.needs for other in waiting):
                done[step.name] = batches[0]
            elif step.name not in self._unloadable:
                waiting.append(step)
        return waiting


def _required(steps: Sequence[Step], mode: str) -> Sequence[Step]:
    if mode in ("off", "all"):
        return steps if mode == "all" else ()
    # A plan starts with the primary's dependencies, and the primary follows them.
    return next((steps[: at + 1] for at, step in enumerate(steps) if step.role == "primary"), ())
