"""`skillward doctor`"""

from __future__ import annotations

import json
import time
from contextlib import suppress
from pathlib import Path

from skillward.commands.interface import Call, Reply
from skillward.commands.render import in_words, tallied
from skillward.commands.route.showing import checks_reply
from skillward.history.log import LOG_NAME
from skillward.routing.diagnostics import Check, diagnose
from skillward.routing.router import Router
from skillward.text.display import timestamp


def run(call: Call) -> Reply:
    checks = [*diagnose(Router(call.library)), _logged_errors(call.profile.home / LOG_NAME)]
    return checks_reply(checks, "Overall", ("PASS", "WARN", "BLOCKED"))


def _logged_errors(log: Path) -> Check:
    """Hermes carries on when a hook raises, so nobody would notice otherwise."""
    since, places = timestamp(time.time() - 24 * 3600), []
    with suppress(OSError):
        for line in log.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                if entry["event"] == "error" and entry["at"] >= since:
                    places.append(str(entry["where"]))
    if places:
        return Check("errors", "WARN", f"In the last day: {in_words(tallied(places))}. See {log}.")
    return Check("errors", "PASS", "None was logged in the last day.")
