"""`canary` and `rollout-check`: the checks of `doctor`, and a few more."""

import os
from collections.abc import Iterator

from skillward.commands.doctor import checks_reply
from skillward.commands.interface import Call, Reply
from skillward.health import Check
from skillward.install.doctor import diagnose
from skillward.routing import bundled
from skillward.routing.plan import Mode, Route
from skillward.routing.router import Router, Session
from skillward.routing.turn import PlanGuard
from skillward.skills.catalog import Entry

_CAUTIOUS = {
    "routing_mode": ("deterministic", "hybrid"),
    "enforcement_mode": ("warn",),
    "learning_mode": ("shadow",),
    "followup_context_enabled": (True,),
    "openviking_enabled": (False,),
}
_TRIED = 20
_FOLLOWUPS = ("continue", "go on", "mach weiter")
_NEW_TOPIC = "By the way, who won the match last night?"


def _probe(router: Router) -> Iterator[Check]:
    """Plays a short conversation about one of the library's own skills. It is not audited."""
    available = router.available()
    readiness = ((entry, available.readiness(entry)) for entry in available.entries.values())
    usable = [entry for entry, r in readiness if r.usable and not r.lacking]
    if not usable:
        yield Check("selection", "SKIP", "There is no usable skill to try.")
        return
    usable.sort(key=lambda entry: (entry.name != bundled.CODEBASE_MEMORY, entry.name))
    # A model is slow and is paid for, and `doctor`'s check has just asked it.
    mode = router.ranker.mode()
    for entry in usable[:_TRIED]:
        if (route := router.route(entry.description, mode=mode)).primary == entry.name:
            yield Check("selection", "PASS", f"{entry.name} is chosen for its own description.")
            yield from _converse(router, entry, route, mode)
            return
    detail = "No skill is chosen for its own description. Is deterministic_min_score too high?"
    yield Check("selection", "BLOCKED", detail)


def _converse(router: Router, entry: Entry, route: Route, mode: Mode) -> Iterator[Check]:
    name, settings = entry.name, router.workspace.settings
    conversation = Session(f"canary-{os.getpid()}")

    def primary(prompt: str) -> str | None:
        return router.route(prompt, conversation, mode=mode).primary

    yield _check("request", primary(f"Use the {name} skill.") == name, f"{name} is chosen by name")
    refused = primary(f"{entry.description} Do not use the {name} skill.") != name
    yield _check("negation", refused, f"{name} is left out when it is ruled out")

    guard = PlanGuard(route.steps, settings.but(enforcement_mode="all"))
    held = guard.admit(0) is not None
    for step in route.steps:
        guard.saw_load(step.name, worked=True, batch=1)
    yield _check("guard", held and not guard.admit(2), "Tools are held until the plan is loaded")

    if not settings.followup_context_enabled:
        yield Check("follow-up", "SKIP", "followup_context_enabled is off.")
        return
    router.remember(conversation.id, route)
    try:
        yield _check(
            "follow-up", name in map(primary, _FOLLOWUPS), f"{name} is kept for “continue”"
        )
        router.remember(conversation.id, router.route(_NEW_TOPIC, conversation, mode=mode))
        dropped = primary(_FOLLOWUPS[-1]) != name
        yield _check("topic switch", dropped, f"{name} is dropped when the topic changes")
    finally:
        router.remember(conversation.id, router.route("", mode="deterministic"))


def _check(name: str, holds: bool, claim: str) -> Check:
    if holds:
        return Check(name, "PASS", f"{claim}.")
    return Check(name, "BLOCKED", f"Expected, and not so: {claim}.")


def canary(call: Call) -> Reply:
    checks = [*diagnose(call.library), *_probe(call.library.router)]
    return checks_reply(checks, "Overall", ("PASS", "WARN", "BLOCKED"))


def rollout_check(call: Call) -> Reply:
    checks = diagnose(call.library, unwired="BLOCKED")
    for key, cautious in _CAUTIOUS.items():
        if (value := getattr(call.library.settings, key)) in cautious:
            checks.append(Check(key, "PASS", str(value).lower()))
        else:
            checks.append(
                Check(key, "WARN", f"{value}, where the default is {cautious[0]}".lower())
            )
    return checks_reply(checks, "Decision", ("READY", "REVIEW", "BLOCKED"))
