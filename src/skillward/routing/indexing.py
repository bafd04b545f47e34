"""The ranker of a workspace. Run as a module, it finishes a large index.

A thread would hold the interpreter's lock against the host's turn, and would end with a host that
answers one prompt and exits.
"""

from __future__ import annotations

import sys

from skillward.routing import bundled
from skillward.routing.ranking import Ranker
from skillward.store.cards import Card, Cards
from skillward.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from skillward.skills.skill import Skill


class LibraryCards:
    """The cards in a workspace's store, as its ranker asks for them."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._versions: tuple[int | None, dict[str, int]] = None, {}

    def version(self) -> int:
        return Cards(self._workspace.records).version()

    def versions(self) -> dict[str, int]:
        if self._versions[0] != (version := self.version()):
            self._versions = version, Cards(self._workspace.records).versions()
        return self._versions[1]

    def of(self, skill: Skill) -> Card | None:
        workspace = self._workspace
        stored = Cards(workspace.records).find(workspace.profile.key(skill.folder), skill.text)
        return stored.card if stored else None


def ranker_of(workspace: Workspace) -> Ranker:
    """Over all that the catalog lists as of its last refresh, hidden skills included."""
    own = bundled.ranked(workspace)
    return Ranker(
        lambda: [*workspace.catalog.routable, *own],
        workspace.cache,
        workspace.settings,
        "\0".join([*(str(root.path) for root in workspace.roots), *(entry.path for entry in own)]),
        cards=LibraryCards(workspace),
    )


def index_in_another_process(workspace: Workspace) -> None:
    """Returns when that process has ended."""
    import pickle

    from skillward.services.process import start_module

    profile = workspace.profile
    given = pickle.dumps((type(profile), profile.home, profile.hermes_home, workspace.roots))
    start_module(__name__, given.hex()).wait()


if __name__ == "__main__":
    import pickle

    from filelock import FileLock

    kind, home, hermes_home, roots = pickle.loads(bytes.fromhex(sys.argv[1]))
    own = kind(home, hermes_home)
    with FileLock(own.cache / "indexing.lock"):  # each of several hosts may start one
        ranker_of(Workspace(own, roots)).refresh()
