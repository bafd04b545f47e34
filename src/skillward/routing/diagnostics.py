"""Checks that routing can work in this profile. Each check does the thing, and each can fail."""

import os
from collections.abc import Iterator

from skillward.errors import SkillwardError
from skillward.health import Check
from skillward.routing import audit
from skillward.routing.policy import obstacle
from skillward.routing.router import Router
from skillward.text.display import counted

_LISTED = 8
_RECENT_TURNS = 20
_PROBE = "Convert this spreadsheet to a report"


def routing_checks(router: Router) -> list[Check]:
    return [
        _catalog(router),
        *_readiness(router),
        _mode(router),
        *_openviking(router),
        _recent_turns(router),
    ]


def _catalog(router: Router) -> Check:
    roots = [root.path for root in router.workspace.roots]
    if not any(os.access(root, os.R_OK | os.X_OK) for root in roots):
        where = ", ".join(map(str, roots)) or "no host is installed, and no --skills was given"
        return Check("catalog", "BLOCKED", f"No folder of skills can be read: {where}.")
    available, indexed = router.available(), router.ranker.indexed()
    if indexed != len(available.entries):
        detail = (
            f"The index has {indexed} of {len(available.entries)} skills. Run `refresh --wait`."
        )
        return Check("catalog", "BLOCKED", detail)
    if not available.size:
        return Check("catalog", "WARN", "There are no skills to route to yet.")
    return Check("catalog", "PASS", f"{counted(available.size, 'skill')} on offer, all indexed.")


def _readiness(router: Router) -> Iterator[Check]:
    """A skill that was never used may lack its key or program: nobody is missing it."""
    available, origins, unready, idle = router.available(), router.workspace.origins(), [], 0
    for name, entry in sorted(available.entries.items()):
        readiness = available.readiness(entry)
        used = readiness.lacking and origins.provenance(entry).usage(entry).get("use_count")
        if used or readiness.status == "broken":
            unready.append(f"{name} is {readiness.status}. {readiness.reasons[0]}")
        elif readiness.lacking:
            idle += 1
        elif readiness.usable and (reason := obstacle(name, available, router.workspace.settings)):
            unready.append(f"{name} is never planned: {reason}")
    yield from (Check("readiness", "WARN", detail) for detail in unready[:_LISTED])
    if more := unready[_LISTED:]:
        yield Check("readiness", "WARN", f"And {len(more)} more. See `plan` and `inspect`.")
    if idle:
        detail = f"{counted(idle, 'skill')} with no recorded use would need setting up. See `plan`."
        yield Check("readiness", "SKIP", detail)
    elif available.entries and not unready:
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
        from skillward.services.openviking import OpenViking

        try:
            OpenViking(router.workspace.settings).names()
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
