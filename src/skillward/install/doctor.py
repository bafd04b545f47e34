"""The list of `doctor`'s checks. Each tries the thing, and says which part cannot work and why."""

from __future__ import annotations

import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from skillward.errors import SkillwardError
from skillward.health import ON_WINDOWS, Check, Severity
from skillward.history.log import LOG_NAME
from skillward.install.hermes import hermes_checks
from skillward.install.hooks import HOOKED_HOSTS
from skillward.install.host_checks import host_checks
from skillward.library import Library
from skillward.routing.diagnostics import routing_checks
from skillward.services.sandbox import local_sandbox
from skillward.services.schedule import is_installed, timer_of
from skillward.text.display import timestamp

_MODES = ("routing_mode", "enforcement_mode", "learning_mode")
_WIRING = ("plugin", "hooks")


def diagnose(library: Library, unwired: Severity = "WARN") -> list[Check]:
    """`unwired` is how bad it is that Hermes would not call the plugin."""
    found: list[Check] = []
    for name, check in CHECKS.items():
        try:
            found += check(library)
        except (OSError, SkillwardError) as error:
            found.append(Check(name, "BLOCKED", str(error)))
    return [
        check._replace(status=unwired)
        if check.name in _WIRING and check.status == "WARN"
        else check
        for check in found
    ]


def _system(library: Library) -> list[Check]:
    return [Check("system", "BLOCKED", ON_WINDOWS)] if sys.platform == "win32" else []


def _settings(library: Library) -> Iterator[Check]:
    for problem in library.profile.problems:
        is_mode = any(problem.startswith(f"Setting '{key}'") for key in _MODES)
        yield Check("settings", "BLOCKED" if is_mode else "WARN", problem)
    if not library.profile.problems:
        yield Check("settings", "PASS", "Every setting is known and valid.")


def _store(library: Library) -> Iterator[Check]:
    store, problems = library.store, library.check_store()
    yield from (Check("store", "WARN", problem) for problem in problems)
    if not problems:
        journal = "a write-ahead log" if store.journal_mode == "wal" else "the rollback journal"
        yield Check("store", "PASS", f"{store.path} is sound and can be written, with {journal}.")


def _sandbox(library: Library) -> Iterator[Check]:
    settings = library.settings
    if settings.verification_mode == "remote":
        return
    try:
        local_sandbox(library.profile).run({}, "true", 10)
    except SkillwardError as error:
        detail = f"No skill's tests can run, since {error}."
        yield Check("sandbox", "WARN" if settings.run_tests else "SKIP", detail)
    else:
        yield Check("sandbox", "PASS", "It starts, so skills' tests can run.")


def _timer(library: Library) -> Iterator[Check]:
    if not is_installed(timer := timer_of(library.profile)):
        return
    if obstacle := timer.obstacle():
        yield Check("timer", "WARN", f"The curator's timer is installed. {obstacle}")
    elif timer.is_running():
        yield Check("timer", "PASS", "The curator's timer runs.")
    else:
        yield Check("timer", "WARN", "The curator's timer is stopped. `bootstrap` starts it.")


def _logged_errors(library: Library) -> Iterator[Check]:
    """Hermes carries on when a hook raises, so nobody would notice otherwise."""
    log, since = library.profile.home / LOG_NAME, timestamp(time.time() - 24 * 3600)
    places = Counter[str]()
    with suppress(OSError):
        for line in log.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                if entry["event"] == "error" and entry["at"] >= since:
                    places[str(entry["where"])] += 1
    if where := ", ".join(f"{count} in {place}" for place, count in places.most_common()):
        yield Check("errors", "WARN", f"In the last day: {where}. See {log}.")
    else:
        yield Check("errors", "PASS", "None was logged in the last day.")


CHECKS: dict[str, Callable[[Library], Iterable[Check]]] = {
    "system": _system,
    "settings": _settings,
    "store": _store,
    "plugin": lambda library: hermes_checks(library.profile),
    "agents": lambda _: [check for host in HOOKED_HOSTS for check in host.checks()],
    "routing": lambda library: routing_checks(library.router),
    "hosts": host_checks,
    "sandbox": _sandbox,
    "timer": _timer,
    "errors": _logged_errors,
}
"""By the name under which a check that raises is reported."""
