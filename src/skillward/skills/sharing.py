"""Lets another host use a skill, by a link in that host's own folder. It stays one skill."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from skillward.skills.catalog import Entry
from skillward.skills.hosts import Host


class Shared(NamedTuple):
    name: str
    host: str
    link: Path
    status: Literal["linked", "unlinked", "untouched", "refused"]
    reason: str = ""


def share(entry: Entry, host: Host, *, remove: bool = False) -> Shared:
    """Makes the link, or removes it. Anything else that is in its place is left alone."""
    link, real = Path(host.home(), "skills", entry.folder_name), os.path.realpath(entry.path)
    result = Shared(entry.name, host.name, link, "untouched")
    leads_there = os.path.realpath(link) == real
    if remove:
        # History knows a skill that lies outside every host's folder by this link.
        if not (leads_there and link.is_symlink()) or host.name in entry.root.hosts:
            return result._replace(reason="it was not shared with it")
        link.unlink()
        return result._replace(status="unlinked")
    if leads_there or host.name in entry.root.hosts:
        return result._replace(reason="it has the skill already")
    if os.path.lexists(link):
        return result._replace(status="refused", reason=f"{link} is something else")
    if not entry.flaws.isdisjoint(host.skips):
        why = f"it would not load it; `skillward verify --host {host.name}` says why"
        return result._replace(status="refused", reason=why)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(real, target_is_directory=True)
    return result._replace(status="linked")
