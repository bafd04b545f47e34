"""`skillward canary`"""

from __future__ import annotations

from skillward.commands.interface import Call, Reply
from skillward.commands.route.showing import checks_reply
from skillward.routing.canary import probe
from skillward.routing.diagnostics import diagnose
from skillward.routing.router import Router


def run(call: Call) -> Reply:
    router = Router(call.library)
    checks = [*diagnose(router), *probe(router)]
    return checks_reply(checks, "Overall", ("PASS", "WARN", "BLOCKED"))
