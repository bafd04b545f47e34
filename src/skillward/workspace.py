"""A workspace: some skill folders, with the profile that holds their settings and state."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from skillward.profile import Profile
from skillward.settings import Settings
from skillward.skills.catalog import Catalog, Entry
from skillward.skills.provenance import Origin, Provenance, update_usage
from skillward.skills.roots import Root, given_roots, hermes_roots, installed_roots, is_within
from skillward.skills.visibility import Audience, hidden_skills
from skillward.store.births import Births
from skillward.store.database import Store, StoreError

if TYPE_CHECKING:
    from skillward.store.uses import Tally

T = TypeVar("T")

_UNTOUCHABLE = {
    "pinned": "is pinned",
    "bundled": "comes with Hermes",
    "hub": "was installed from a hub",
    "external": "is in an external folder",
}


class Workspace:
    """Nothing is opened until it is used. A long-lived host assigns `profile` to reload it."""

    def __init__(self, profile: Profile, roots: Sequence[Root]) -> None:
        self.profile, self.roots = profile, list(roots)
        self.scoped = False
        """Whether a person named the folders."""
        self.store = Store(profile.home)
        self._problems: dict[str, bool] = {}
        self._parts: dict[object, Any] = {}

    @classmethod
    def open(cls, paths: Sequence[str | Path] = (), profile: Profile | None = None) -> Self:
        """The given folders, or else those of the installed hosts."""
        profile = profile or Profile.find()
        workspace = cls(profile, given_roots(paths, profile) if paths else installed_roots(profile))
        workspace.scoped = bool(paths)
        return workspace

    @property
    def settings(self) -> Settings:
        return self.profile.settings

    @cached_property
    def cache(self) -> Path | None:
        """The profile's cache folder; None where it cannot be made."""
        try:
            return self.profile.cache
        except OSError:
            return None

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.roots, self.cache)

    @property
    def records(self) -> Store:
        """The store, for verdicts, counts and notices. If it is unusable, one in memory.

        The user is told. History, approvals and all else that must last use `store`, which raises.
        """
        try:
            self.store.open()
        except StoreError as error:
            self.report(f"{error} Meanwhile nothing is recorded, and overwrites are refused.")
            return self._scratch
        return self.store

    @property
    def hermes_root(self) -> Path | None:
        return self.profile.hermes_home / "skills" if self.profile.hermes_home else None

    @property
    def hermes_own(self) -> list[Path]:
        """The folders that Hermes keeps records of. It creates skills in the last."""
        return [root.path for root in hermes_roots(self.profile) if not root.external]

    def part(self, make: Callable[[Workspace], T]) -> T:
        """This workspace's one `make(workspace)`, for what holds an index that is worth keeping."""
        part: T = self._parts.get(make) or self._parts.setdefault(make, make(self))
        return part

    def move_to(self, roots: Sequence[Root]) -> None:
        if list(roots) != self.roots:
            self.roots = list(roots)
            self.catalog.move_to(roots)

    def report(self, problem: str) -> None:
        """Note what went wrong without stopping the work."""
        self._problems.setdefault(problem, False)

    def untold_problems(self) -> list[str]:
        """Each problem once, those of the configuration included."""
        for problem in self.profile.problems:
            self.report(problem)
        untold = [problem for problem, told in list(self._problems.items()) if not told]
        self._problems |= dict.fromkeys(untold, True)
        return untold

    def hidden(self, audience: Audience | None = None) -> dict[str, str]:
        """Why each skill that must not be offered is not, by its path."""
        hidden: dict[str, str] = {**hidden_skills(self.catalog.routable, self.profile, audience)}
        return hidden | dict.fromkeys(self.unfinished(), "unfinished")

    def unfinished(self) -> dict[str, list[str]]:
        """The files that each new skill still lacks, by its path."""
        unfinished = Births(self.records).unfinished()
        return {str(self.profile.path(target)): files for target, files in unfinished.items()}

    def origins(self) -> Origins:
        return Origins(self)

    def update_usage(self, updates: dict[Path, dict[str, Any]]) -> None:
        """Write into Hermes's records of those of these skills that are its own."""
        root, tops = self.hermes_root, self.hermes_own
        own = {f.name: new for f, new in updates.items() if any(is_within(f, t) for t in tops)}
        if root and own:
            update_usage(root, own)

    @cached_property
    def _scratch(self) -> Store:
        return Store(None)


class Origins:
    """The provenance of a library's skills at one moment."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._by_root: dict[Path, Provenance] = {}
        self._own = workspace.hermes_own
        self._adopted = Births(workspace.records).adopted()

    def of(self, entry: Entry) -> Origin:
        origin = self.provenance(entry).origin(entry)
        adopted = self._workspace.profile.key(entry.path) in self._adopted
        return "agent" if adopted and origin in ("user", "unknown") else origin

    def why_protected(self, entry: Entry) -> str | None:
        """Why automation may not change this skill; None if it may."""
        if self.provenance(entry).pinned(entry):
            return "pinned"
        if entry.root.external:
            return "external"
        return None if (origin := self.of(entry)) == "agent" else origin

    def why_untouchable(self, entry: Entry) -> str | None:
        """Why automation may not change it even once adopted, such as "is pinned"."""
        return _UNTOUCHABLE.get(self.why_protected(entry) or "")

    def why_left_alone(self, entry: Entry) -> str | None:
        """Why it is not changed even at a person's request. Another host's skills are theirs."""
        if self.why_protected(entry) == "external" and "hermes" not in entry.root.hosts:
            return _UNTOUCHABLE.get(self.of(entry))
        return self.why_untouchable(entry)

    def with_host_uses(self, entry: Entry, own: Tally) -> Tally:
        """Hermes counts the same loads as Skillward does, and began earlier."""
        count, last = self.provenance(entry).uses(entry)
        return own._replace(
            execution_count=max(own.execution_count, count),
            last_used_at=max(filter(None, (own.last_used_at, last)), default=None),
        )

    def provenance(self, entry: Entry) -> Provenance:
        own = self._workspace.hermes_root
        root = own if own and any(is_within(entry.path, t) for t in self._own) else entry.root.top
        if root not in self._by_root:
            self._by_root[root] = Provenance(root, is_hermes=root == own)
        return self._by_root[root]
