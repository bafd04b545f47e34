"""Which hosts use a skill's folder, and whether they find the skill there."""

import os

from skillward.profile import Profile
from skillward.skills.catalog import Catalog, Entry
from skillward.skills.roots import Root, root_of
from skillward.skills.visibility import Listing, listing_of, listings


class Hosting:
    """Answers for one moment, about folders that need not exist yet."""

    def __init__(self, catalog: Catalog, profile: Profile) -> None:
        self._catalog, self._profile = catalog, profile
        self._roots: dict[str, Root] = {}
        self._listings: dict[str, Listing] = {}

    def hosts(self, folder: str) -> list[str]:
        """Those of its root, and for a link also those of the root that it leads into."""
        linked = self._root(os.path.realpath(folder)).hosts if os.path.islink(folder) else ()
        return list(dict.fromkeys(self._root(folder).hosts + linked))

    def misplaced(self, folder: str, host: str) -> str:
        if host not in (root := self._root(folder)).hosts:
            return ""
        if host not in self._listings:
            self._listings[host] = listing_of(host, [], self._profile)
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

    def _root(self, folder: str) -> Root:
        if (entry := self._catalog.at(folder)) and entry.root.hosts:
            return entry.root
        if folder not in self._roots:
            self._roots[folder] = root_of(folder, self._catalog.roots)
        return self._roots[folder]
