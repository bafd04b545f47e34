"""Finishes a large index in a process of its own.

A thread would hold the interpreter's lock against the host's turn, and would end with a host that
answers one prompt and exits.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress

from skillward.workspace import Workspace


def catch_up(workspace: Workspace) -> None:
    """Returns when the index is whole."""
    profile = workspace.profile
    with suppress(OSError):
        subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((type(profile), profile.home, profile.hermes_home, workspace.roots)),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(os.path.isabs, sys.path))},
            start_new_session=True,
        )
    _index(workspace)  # nothing is left, unless that process could not run


def _index(workspace: Workspace) -> None:
    from skillward.routing.router import Router

    Router(workspace).refresh()


if __name__ == "__main__":
    from filelock import FileLock

    kind, home, hermes_home, roots = pickle.load(sys.stdin.buffer)
    own = kind(home, hermes_home)
    with FileLock(own.cache / "indexing.lock"):  # each of several hosts may start one
        _index(Workspace(own, roots))
