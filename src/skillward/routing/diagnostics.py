"""Checks that routing can work in this profile. Each check does the thing, and each can fail."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from skillward.errors import SkillwardError
from skillward.profile import section, strings
from skillward.routing import audit, host
from skillward.routing.policy import obstacle
from skillward.routing.router import Router
from skillward.text.display import counted, excerpt

Level = Literal["PASS", "SKIP", "WARN", "BLOCKED"]

_MODES = ("routing_mode", "enforcement_mode", "learning_mode")
_LISTED = 8
_RECENT_TURNS = 20
_PROBE = "Convert this spreadsheet to a report"


class Check(NamedTuple):
    name: str
    status: Level
    detail: str


def diagnose(router: Router, unwired: Level = "WARN") -> list[Check]:
    """`unwired` is how bad it is that Hermes would not call the router."""
    return [
        *_settings(router),
        _store(router),
        *_wiring(router, unwired),
        _catalog(router),
        *_readiness(router),
        _mode(router),
        *_openviking(router),
        _recent_turns(router),
    ]


def _settings(router: Router) -> Iterator[Check]:
    profile = router.workspace.profile
    for problem in profile.problems:
        is_mode = any(problem.startswith(f"Setting '{key}'") for key in _MODES)
        yield Check("settings", "BLOCKED" if is_mode else "WARN", problem)
    if not profile.problems:
        yield Check("settings", "PASS", "Every setting is known and valid.")


def _store(router: Router) -> Check:
    store = router.workspace.store
    try:
        with store.transaction():
            damage = store.value("PRAGMA quick_check(1)")
    except SkillwardError as error:
        return Check("store", "BLOCKED", str(error))
    if damage != "ok":
        return Check("store", "BLOCKED", f"{store.path} is damaged: {excerpt(damage)}")
    return Check("store", "PASS", f"{store.path} is sound and can be written.")


def _wiring(router: Router, unwired: Level) -> Iterator[Check]:
    profile = router.workspace.profile
    if not profile.hermes_home:
        yield Check("plugin", "SKIP", "There is no Hermes profile.")
        return
    plugins = section(profile.hermes_config, "plugins")
    enabled = {*strings(plugins.get("enabled"))} - {*strings(plugins.get("disabled"))}
    if "skillward" not in enabled:
        yield Check("plugin", unwired, "Not enabled. Run `hermes plugins enable skillward`.")
    elif "skill-router" in enabled:
        yield Check("plugin", "WARN", "Two routers run. Run `hermes plugins disable skill-router`.")
    else:
        yield Check("plugin", "PASS", f"Enabled in {profile.hermes_home}.")
    if not host.current:
        yield Check("hooks", "SKIP", "Only `hermes skillward doctor` can see them.")
    elif lacking := host.current.lacks():
        yield Check("hooks", unwired, f"This Hermes lacks {', '.join(lacking)}.")
    else:
        yield Check("hooks", "PASS", "Hermes has every hook that routing uses.")


def _catalog(router: Router) -> Check:
    roots = [root.path for root in router.workspace.roots]
    if not any(os.access(root, os.R_OK | os.X_OK) for root in roots):
        where = ", ".join(map(str, roots)) or "no host is installed, and no --skills was given"
        return Check("catalog", "BLOCKED", f"No folder of skills can be read: {where}.")
    available, indexed = router.available(), router.ranker.status("deterministic").indexed
    if indexed != len(available.entries):
        detail = (
            f"The index has {indexed} of {len(available.entries)} skills. Run `refresh --wait`."
        )
        return Check("catalog", "BLOCKED", detail)
    if not available.size:
        return Check("catalog", "WARN", "There are no skills to route to yet.")
    return Check("catalog", "PASS", f"{counted(available.size, 'skill')} on offer, all indexed.")


def _readiness(router: Router) -> Iterator[Check]:
    available, unready = router.available(), []
    for name, entry in sorted(available.entries.items()):
        readiness = available.readiness(entry)
        if readiness.lacking or readiness.status == "broken":
            unready.append(f"{name} is {readiness.status}. {readiness.reasons[0]}")
        elif readiness.usable and (reason := obstacle(name, available, router.workspace.settings)):
            unready.append(f"{name} is never planned: {reason}")
    yield from (Check("readiness", "WARN", detail) for detail in unready[:_LISTED])
    if more := unready[_LISTED:]:
        yield Check("readiness", "WARN", f"And {len(more)} more. See `plan` and `inspect`.")
    if available.entries and not unready:
        yield Check("readiness", "PASS", "No skill is broken or lacks what it declares.")


def _mode(router: Router) -> Check:
    """A cache can hide a dead server, so a prompt is routed."""
    mode = router.workspace.settings.routing_mode
    if not router.available().size:
        return Check("mode", "SKIP", f"{mode}, with nothing to rank.")
    failure = router.prepare()
    plan = router.route(_PROBE)
    if plan.mode != mode and (failure := failure or plan.fallback):
        return Check("mode", "BLOCKED", f"{mode} falls back to deterministic. {failure.detail}")
    return Check("mode", "PASS", f"{mode} answered in {plan.timings.total_ms:.0f} ms.")


def _openviking(router: Router) -> Iterator[Check]:
    if router.workspace.settings.openviking_enabled:
        from skillward.routing.openviking import check

        try:
            check(router.workspace)
        except SkillwardError as error:
            yield Check("openviking", "WARN", str(error))
        else:
            yield Check("openviking", "PASS", "The server answers.")


def _recent_turns(router: Router) -> Check:
    if not (turns := audit.turns(router.workspace, _RECENT_TURNS)):
        return Check("turns", "SKIP", "No turn has been routed yet.")
    failed = sum(
        t.mode_fallback.endswith("failed") or t.enforcement_status == "error" for t in turns
    )
    last = f"the last {counted(len(turns), 'turn')}"
    if failed:
        return Check("turns", "WARN", f"Part of routing failed in {failed} of {last}. See `audit`.")
    return Check("turns", "PASS", f"Nothing failed in {last}.")
