"""The list of `doctor`'s checks. Each tries the thing, and says which part cannot work and why."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from skillward.errors import SkillwardError
from skillward.health import ON_WINDOWS, Check, Severity
from skillward.history.log import LOG_NAME
from skillward.install.hermes import hermes_checks
from skillward.install.hooks import HOOKED_HOSTS
from skillward.install.study import study_checks
from skillward.library import Library
from skillward.routing.diagnostics import routing_checks
from skillward.services.sandbox import local_sandbox
from skillward.services.schedule import is_installed, timer_of
from skillward.skills.catalog import Catalog, Entry
from skillward.skills.files import SKILL_FILE
from skillward.skills.flaws import SIDECAR
from skillward.skills.hosts import HOSTS
from skillward.skills.provenance import read_record
from skillward.skills.visibility import HostListing, listings
from skillward.store.evidence import days_ago
from skillward.text.display import counted, excerpt, timestamp

_MODES = ("routing_mode", "enforcement_mode", "learning_mode")
_WIRING = ("plugin", "hooks")
_LISTED = 5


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
    log, since = library.profile.home / LOG_NAME, timestamp(days_ago(1))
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


def _hosts(library: Library) -> Iterator[Check]:
    """The library as each host sees it."""
    catalog = library.catalog
    hosts = [one for one in listings(catalog.routable, library.profile) if one.host.name]
    if hosts:
        unloaded = [*(line for one in hosts for line in _passed_over(one)), *_misnamed(catalog)]
        yield from _checks("loading", unloaded, "No host passes over a skill, or hides one.")
        overruns = (line for one in hosts for line in _overrun(one))
        yield from _checks("lists", overruns, "Each host's list has room for all of its skills.")
        yield from _checks("copies", _drift(catalog.entries), "No two hosts' copies differ.")
    if (root := library.hermes_root) and read_record(root / ".usage.json") is None:
        detail = f"{root / '.usage.json'} is not valid JSON, so origins, pins and uses are unknown."
        yield Check("records", "WARN", f"{detail} Mend it, or resolve its conflict.")


def _checks(name: str, problems: Iterable[str], fine: str) -> Iterator[Check]:
    found = list(problems)
    yield from (Check(name, "WARN", problem) for problem in found[:_LISTED])
    if len(found) > _LISTED:
        yield Check(name, "WARN", f"And {len(found) - _LISTED} more.")
    if not found:
        yield Check(name, "PASS", fine)


def _passed_over(listing: HostListing) -> Iterator[str]:
    title, withheld = listing.host.title, listing.withheld()
    for entry in listing.entries:
        if entry.root.read_only:
            continue
        winner, path = listing.shadowed.get(entry.path), _shown(entry.path)
        is_lost = withheld.get(entry.path) in ("unloadable", "misplaced")
        if winner and _content(winner) != _content(entry):
            yield f"In {title}, {_shown(winner.path)} hides {path}. Rename or remove one."
        elif is_lost and listing.misplaced(entry.path, entry.root) != "nested":
            yield f"{title} does not load {path}. `skillward verify` says why."


def _misnamed(catalog: Catalog) -> Iterator[str]:
    for path in catalog.misnamed():
        yield f"No host lists {_shown(path)}: a skill is a folder with a file called {SKILL_FILE}."


def _overrun(listing: HostListing) -> Iterator[str]:
    host, offered = listing.host, len(listing.entries) - len(listing.withheld())
    remedy = "Shorten descriptions, or switch skills off"
    if sizes := listing.overrun():
        yield (
            f"{host.title}'s list needs about {sizes[0]:,} characters, over its budget of "
            f"{sizes[1]:,}{host.list_condition}, so descriptions are left out. {remedy}"
            + (f", or raise {host.list_setting}." if host.list_setting else ".")
        )
    if 0 < (most := listing.most_listed()) < offered:
        yield f"{host.title} lists {most} of its {counted(offered, 'skill')}. Switch some off."


def _drift(entries: Iterable[Entry]) -> Iterator[str]:
    """Skills of one name in different hosts are copies of one skill."""
    copies = defaultdict(list)
    for entry in entries:
        if entry.root.hosts:
            copies[entry.name].append(entry)
    for name, found in copies.items():
        if len({entry.root.hosts for entry in found}) < 2:
            continue
        newest = max(found, key=_last_edit)
        for entry in found:
            apart = {*entry.root.hosts}.isdisjoint(newest.root.hosts)
            differing = dict(_content(entry).items() ^ _content(newest).items()) if apart else {}
            if differing:
                hosts = " and ".join(HOSTS[host].title for host in entry.root.hosts)
                yield (
                    f"{excerpt(name)} has drifted: the copy for {hosts}, {_shown(entry.path)}, "
                    f"differs from the newest, {_shown(newest.path)}, in "
                    f"{excerpt(', '.join(sorted(differing)))}. Make one a link to the other."
                )


def _last_edit(entry: Entry) -> float:
    files = (os.path.join(entry.path, path) for path in entry.load().files if path != ".")
    return max(map(os.path.getmtime, filter(os.path.isfile, files)), default=0)


def _content(entry: Entry) -> dict[str, str | int]:
    """Without what says nothing of the skill: line ends, modes, and Codex's own file."""
    skill = entry.load()
    sizes = {path: file.size for path, file in skill.files.items() if file.is_regular}
    files = {**sizes, **dict(skill.bundled_texts()), SKILL_FILE: skill.text}
    return {p: text for p, text in files.items() if p != SIDECAR and f"{SKILL_FILE}/" not in p}


def _shown(path: str) -> str:
    return excerpt(path, 200)


CHECKS: dict[str, Callable[[Library], Iterable[Check]]] = {
    "system": _system,
    "settings": _settings,
    "store": _store,
    "plugin": lambda library: hermes_checks(library.profile),
    "agents": lambda _: [check for host in HOOKED_HOSTS for check in host.checks()],
    "routing": lambda library: routing_checks(library.router),
    "study": study_checks,
    "hosts": _hosts,
    "sandbox": _sandbox,
    "timer": _timer,
    "errors": _logged_errors,
}
"""By the name under which a check that raises is reported."""
