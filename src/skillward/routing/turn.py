"""Follows one turn from its plan to its end, and then writes down what happened."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from skillward.routing import audit, followup, learning
from skillward.routing.audit import Audited, Execution, Recommended, Telemetry
from skillward.routing.enforcement import Guard
from skillward.routing.plan import Route
from skillward.routing.router import remember
from skillward.skills.catalog import Entry
from skillward.skills.files import list_files, tree_digest
from skillward.store.uses import outcome_of, record_use, tally
from skillward.text.display import timestamp
from skillward.workspace import Workspace

_MAX_LOADS = 30


class Ids(NamedTuple):
    session_id: str = ""
    task_id: str = ""
    turn_id: str = ""


@dataclass
class _Use:
    digest: str
    continues: bool
    """The skill was loaded in an earlier turn, and this one goes on with it."""
    worked: list[bool] = field(default_factory=list)


class RoutedTurn:
    """Nothing is written before `finish`, so a turn never waits for the store.

    There is no `plan` where the user invoked skills directly: their uses count all the same.
    """

    def __init__(self, workspace: Workspace, ids: Ids, prompt: str, route: Route | None) -> None:
        self.workspace, self.ids, self.route = workspace, ids, route
        self.guard = Guard(route.steps if route else (), workspace.settings)
        self._began = time.time()
        self._hash = sha256(prompt.encode("utf-8", "replace")).hexdigest()
        self._lock = threading.Lock()
        self._batches: dict[str, int] = {}
        self._loads: list[Execution] = []
        carried = [step for step in (route.steps if route else ()) if step.loaded]
        self._loaded = {step.name for step in carried}
        self._before_work: set[str] | None = None
        self._uses = {step.path: _Use(_digest(step.path), continues=True) for step in carried}
        self._in_force = list(self._uses)
        self._worked: list[bool] = []
        self._working = False

    @property
    def follows_skills(self) -> bool:
        return bool(self._in_force)

    def admit(self, batch: str) -> str | None:
        """Called before each tool that does the task. Says why it may not run, if so."""
        with self._lock:
            refusal = self.guard.admit(self._number(batch))
            if not refusal and self._before_work is None:
                self._before_work = set(self._loaded)
            return refusal

    def saw_load(self, entry: Entry, worked: bool, batch: str = "") -> None:
        digest = _digest(entry.path) if worked else ""
        with self._lock:
            self.guard.saw_load(entry.name, worked, self._number(batch))
            self._loads.append(Execution(entry.name, worked))
            if not worked:
                return
            self._loaded.add(entry.name)
            if entry.path not in self._uses or self._uses[entry.path].continues:
                self._uses[entry.path] = _Use(digest, continues=False)
            # Skills that are loaded together answer for the work until another is loaded.
            others = () if self._working else self._in_force
            self._in_force, self._working = list({*others, entry.path}), False

    def saw_result(self, worked: bool) -> None:
        """Of a tool that does the task, unless it failed for a reason that passes."""
        with self._lock:
            self._working = True
            self._worked.append(worked)
            for path in self._in_force:
                self._uses[path].worked.append(worked)

    def finish(self, *, finalized: bool = True) -> None:
        workspace, route, session = self.workspace, self.route, self.ids.session_id
        store, key = workspace.records, workspace.profile.key
        uses = {path: use for path, use in self._uses.items() if workspace.catalog.at(path)}
        audited = self._audited(route, finalized) if route else None
        with store.transaction():
            for path, use in uses.items():
                # Work that was cut short says nothing of the skill.
                worked = use.worked if finalized else []
                record_use(store, key(path), use.digest, session, worked, continues=use.continues)
            if route and audited:
                audit.record(workspace, audited, route.timings)
                remember(workspace, session, route)
            elif uses:
                followup.remember(workspace, session, next(iter(uses)))
        workspace.update_usage(
            {workspace.profile.path(key(path)): tally(store, key(path)).to_json() for path in uses}
        )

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


def _digest(folder: str) -> str:
    return tree_digest(list_files(folder))
