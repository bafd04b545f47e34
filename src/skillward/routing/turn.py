"""Follows one turn: holds the agent to its plan, and then writes down what happened."""

import threading
import time
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from skillward.routing import audit
from skillward.routing.audit import Audited, GuardStatus, Recommended, SkillLoad, Telemetry
from skillward.routing.plan import Route, Step, quoted
from skillward.routing.router import remember, remember_primary
from skillward.settings import Settings
from skillward.skills.catalog import Entry
from skillward.store.uses import outcome_of
from skillward.text.display import timestamp
from skillward.workspace import Workspace

_MAX_LOADS = 30


class Ids(NamedTuple):
    session_id: str = ""
    task_id: str = ""
    turn_id: str = ""


class RoutedTurn:
    """Nothing is written before `finish`, so a turn never waits for the store.

    There is no `route` where the user invoked skills directly. Uses are not recorded here.
    """

    def __init__(self, workspace: Workspace, ids: Ids, prompt: str, route: Route | None) -> None:
        self.workspace, self.ids, self.route = workspace, ids, route
        self.guard = PlanGuard(route.steps if route else (), workspace.settings)
        self._began = time.time()
        self._hash = sha256(prompt.encode("utf-8", "replace")).hexdigest()
        self._lock = threading.Lock()
        self._batches: dict[str, int] = {}
        self._loads: list[SkillLoad] = []
        self._loaded = {step.name for step in (route.steps if route else ()) if step.loaded}
        self._first_loaded: str | None = None
        self._before_work: set[str] | None = None
        self._worked: list[bool] = []

    @property
    def follows_skills(self) -> bool:
        return bool(self._loaded)

    def admit(self, batch: str) -> str | None:
        """Called before each tool that does the task. Says why it may not run, if so."""
        with self._lock:
            refusal = self.guard.admit(self._number(batch))
            if not refusal and self._before_work is None:
                self._before_work = set(self._loaded)
            return refusal

    def saw_load(self, entry: Entry, worked: bool, batch: str = "") -> None:
        with self._lock:
            self.guard.saw_load(entry.name, worked, self._number(batch))
            self._loads.append(SkillLoad(entry.name, worked))
            if worked:
                self._loaded.add(entry.name)
                self._first_loaded = self._first_loaded or entry.path

    def saw_result(self, worked: bool) -> None:
        """Of a tool that does the task, unless it failed for a reason that passes."""
        self._worked.append(worked)

    def finish(self, *, finalized: bool = True) -> None:
        workspace, route, session = self.workspace, self.route, self.ids.session_id
        if route:
            audited = self._audited(route, finalized)
            with workspace.records.transaction():
                audit.record(workspace, audited, route.timings)
                remember(workspace, session, route)
        elif self._first_loaded:
            remember_primary(workspace, session, self._first_loaded)

    def _audited(self, route: Route, finalized: bool) -> Audited:
        worked = self._worked
        outcome = outcome_of(len(worked), worked.count(False), worked[-1]) if worked else "unknown"
        in_time = self._before_work is None or route.primary in self._before_work
        return Audited(
            **self.ids._asdict(),
            timestamp=timestamp(self._began),
            profile=audit.profile_name(self.workspace),
            task_hash=self._hash,
            method=route.method,
            mode_fallback=route.fallback.reason if route.fallback else "",
            policy_status=route.plan.policy,
            enforcement_mode=self.guard.mode,
            enforcement_status=self.guard.status,
            block_count=self.guard.block_count,
            recommended=tuple(
                Recommended(s.name, s.role, s.name in self._loaded) for s in route.steps
            ),
            executions=tuple(self._loads[:_MAX_LOADS]),
            loaded_in_order=self.guard.in_order,
            primary_loaded_before_task_tools=in_time if route.primary in self._loaded else None,
            task_outcome=outcome,
            finalized=finalized,
            shadow_primary=audit.shadow_primary(self.workspace, route),
            routing_telemetry=Telemetry(**route.telemetry),
        )

    def _number(self, batch: str) -> int:
        """A call that comes without the id of its batch is one of its own."""
        return self._batches.setdefault(batch or f"#{len(self._batches)}", len(self._batches))


class PlanGuard:
    """Notes, or blocks, work that starts before the plan's skills are loaded.

    A `batch` numbers a reply of the model, whose calls count as one.
    """

    def __init__(self, steps: Sequence[Step], settings: Settings) -> None:
        self.mode, self._cap = settings.enforcement_mode, settings.max_enforcement_blocks_per_turn
        self._steps = steps
        self._required = [step for step in _required(steps, self.mode) if not step.loaded]
        self._loads: dict[str, list[int]] = {}
        self._unloadable: set[str] = set()
        self._blocked: set[int] = set()
        self._gave_way: GuardStatus | None = None

    @property
    def status(self) -> GuardStatus:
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
