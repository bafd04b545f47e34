"""`skillward rollout-check`"""

from __future__ import annotations

from skillward.commands.interface import Call, Reply
from skillward.commands.route.showing import checks_reply
from skillward.routing.diagnostics import Check, diagnose
from skillward.routing.router import Router

_CAUTIOUS = {
    "routing_mode": ("deterministic", "hybrid"),
    "enforcement_mode": ("warn",),
    "learning_mode": ("shadow",),
    "followup_context_enabled": (True,),
    "openviking_enabled": (False,),
}


def run(call: Call) -> Reply:
    checks = diagnose(Router(call.library), unwired="BLOCKED")
    for key, cautious in _CAUTIOUS.items():
        if (value := getattr(call.library.settings, key)) in cautious:
            checks.append(Check(key, "PASS", str(value).lower()))
        else:
            checks.append(
                Check(key, "WARN", f"{value}, where the default is {cautious[0]}".lower())
            )
    return checks_reply(checks, "Decision", ("READY", "REVIEW", "BLOCKED"))
