"""`doctor`'s checks of the library as each host sees it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

from skillward.health import Check
from skillward.skills.catalog import Catalog, Entry
from skillward.skills.files import SKILL_FILE
from skillward.skills.flaws import SIDECAR
from skillward.skills.hosts import HOSTS
from skillward.skills.provenance import read_record
from skillward.skills.visibility import HostListing, listings
from skillward.text.display import counted, excerpt
from skillward.workspace import Workspace

_LISTED = 5


def host_checks(workspace: Workspace) -> Iterator[Check]:
    catalog = workspace.catalog
    hosts = [one for one in listings(catalog.routable, workspace.profile) if one.host.name]
    if hosts:
        unloaded = [*(line for one in hosts for line in _passed_over(one)), *_misnamed(catalog)]
        yield from _checks("loading", unloaded, "No host passes over a skill, or hides one.")
        overruns = (line for one in hosts for line in _overrun(one))
        yield from _checks("lists", overruns, "Each host's list has room for all of its skills.")
        yield from _checks("copies", _drift(catalog.entries), "No two hosts' copies differ.")
    if (root := workspace.hermes_root) and read_record(root / ".usage.json") is None:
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
