"""Follows one turn from its plan to its end, and then writes down what happened."""

from __future__ import annotations

import threading
import time
from hashlib import sha256
from typing import NamedTuple

from skillward.routing import audit, followup, learning
from skillward.routing.audit import Audited, Recommended, SkillLoad, Telemetry
from skillward.routing.enforcement import Guard
from skillward.routing.plan import Route
from skillward.routing.router import remember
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
        self.guard = Guard(route.steps if route else (), workspace.settings)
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
            followup.remember(workspace, session, self._first_loaded)

    def _audited(self, route: Route, finalized: bool) -> Audited:
        home, worked = self.workspace.profile.hermes_home, self._worked
        in_time = self._before_work is None or route.primary in self._before_work
        return Audited(
            **self.ids._asdict(),
            timestamp=timestamp(self._began),
            profile=home.name if home and home.parent.name == "profiles" else "default",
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
            task_outcome=outcome_of(len(worked), worked.count(False), worked[-1])
            if worked
            else "unknown",
            finalized=finalized,
            shadow_primary=learning.shadow_primary(self.workspace, route),
            routing_telemetry=Telemetry(**route.telemetry),
        )

    def _number(self, batch: str) -> int:
        """A call that comes without the id of its batch is one of its own."""
        return self._batches.setdefault(batch or f"#{len(self._batches)}", len(self._batches))
