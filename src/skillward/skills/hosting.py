"""Which hosts use a skill's folder and find it there, and how one more comes to use it."""

import os
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from skillward.cache import stamps
from skillward.profile import Profile
from skillward.skills.catalog import Catalog, Entry
from skillward.skills.files import IGNORED_FOLDERS
from skillward.skills.hosts import HOSTS, Host, parents
from skillward.skills.roots import Root, is_within, root_of
from skillward.skills.visibility import HostListing, listings

_UNSEARCHED = IGNORED_FOLDERS - {".archive"}


class Hosting:
    """Answers for one moment, about folders that need not exist yet."""

    def __init__(self, catalog: Catalog, profile: Profile) -> None:
        self._catalog, self._profile = catalog, profile
        self._roots: dict[str, Root] = {}
        self._listings: dict[str, HostListing] = {}

    def hosts(self, folder: str) -> list[str]:
        """Those of its root, and for a link also those of the root that it leads into."""
        linked = self._root(os.path.realpath(folder)).hosts if os.path.islink(folder) else ()
        return list(dict.fromkeys(self._root(folder).hosts + linked))

    def misplaced(self, folder: str, host: str) -> str:
        if host not in (root := self._root(folder)).hosts:
            return ""
        if host not in self._listings:
            self._listings[host] = HostListing(host, [], self._profile)
        return self._listings[host].misplaced(folder, root)

    def shadowed_by(self, folder: str, name: str, description: str) -> str:
        """The folder of a skill for another job that a host loads under this one's name."""
        names = dict.fromkeys((name, os.path.basename(folder)))
        found = [entry for one in names for entry in self._catalog.named(one) if entry.root.hosts]
        if all(entry.path == folder for entry in found):
            return ""
        rivals = {entry.path: entry for entry in found}
        rivals.setdefault(folder, Entry(name, description, {}, folder, self._root(folder), 0))
        order = {root.path: number for number, root in enumerate(self._catalog.roots)}
        ranked = sorted(rivals.values(), key=lambda entry: order.get(entry.root.top, len(order)))
        winners = (listing.shadowed.get(folder) for listing in listings(ranked, self._profile))
        return next((w.path for w in winners if w and w.description != description), "")

    def is_shared(self, folder: str) -> bool:
        """Not so in a host's own folder for this user. A project's, or any other, may travel."""
        root = self._root(folder)
        homes = [os.path.expanduser("~/.agents"), *(host.home() for host in HOSTS.values())]
        is_personal = any(is_within(folder, os.path.realpath(home)) for home in homes)
        is_hermes = root.hosts == ("hermes",) and not root.external and not root.part_of
        own = self._profile.hermes_home
        return not (is_personal or is_hermes or (own and is_within(folder, own / "skills")))

    def elsewhere(self, folder: str, ending: str) -> list[str]:
        """The paths from `folder` to the library's other files, archived ones too, that end so."""
        files = _files_by_name(self._catalog, self._catalog.generation, self._archives)
        named = files.get(ending.rpartition("/")[2], ())
        found, waiting = [], [path for path in named if path.endswith(f"/{ending}")]
        above = [top.rstrip("/") + "/" for top in (folder, *parents(folder))] if waiting else []
        for level, top in enumerate(above):  # as `relpath`, which is slow for hundreds
            found += ["../" * level + p[len(top) :] for p in waiting if level and p.startswith(top)]
            waiting = [path for path in waiting if not path.startswith(top)]
        return sorted(found)

    @cached_property
    def _archives(self) -> int:
        """Differs when a skill enters or leaves one, which the catalog does not watch."""
        return hash(tuple(stamps(root.path / ".archive" for root in self._catalog.roots)))

    def _root(self, folder: str) -> Root:
        if (entry := self._catalog.at(folder)) and entry.root.hosts:
            return entry.root
        if folder not in self._roots:
            self._roots[folder] = root_of(folder, self._catalog.roots)
        return self._roots[folder]


@lru_cache(maxsize=1)
def _files_by_name(catalog: Catalog, generation: int, archives: int) -> dict[str, set[str]]:
    """Walks the whole library, so it is kept until the catalog or an archive differs."""
    files: dict[str, set[str]] = {}
    waiting = [*{str(root.top) for root in catalog.roots if not root.read_only}]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as found:
            for file in found:
                if file.is_file(follow_symlinks=False):
                    files.setdefault(file.name, set()).add(file.path)
                elif file.is_dir(follow_symlinks=False) and file.name not in _UNSEARCHED:
                    waiting.append(file.path)
    return files


class Shared(NamedTuple):
    name: str
    host: str
    link: Path
    status: Literal["linked", "unlinked", "untouched", "refused"]
    reason: str = ""


def share(entry: Entry, host: Host, *, remove: bool = False) -> Shared:
    """Makes or removes a link in the host's own folder. Anything else there is left alone."""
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
