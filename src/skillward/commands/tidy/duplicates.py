"""`skillward duplicates`"""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from skillward.commands.interface import Call, Line, Reply, Styled, option
from skillward.commands.render import columns
from skillward.curation.merging.clusters import Cluster, clusters
from skillward.errors import UsageError
from skillward.text.display import excerpt


@option(
    "--threshold",
    type=float,
    metavar="X",
    help="how alike descriptions must be, up to 1 (default: duplicate_threshold)",
)
def run(call: Call) -> Reply:
    library, threshold = call.library, call.args.threshold
    if threshold is not None and not 0 < threshold <= 1:
        raise UsageError("--threshold must be over 0, and at most 1.")
    library.catalog.refresh()
    found = clusters(library, threshold or library.settings.duplicate_threshold)
    data = [
        {
            "skills": [entry.name for entry in cluster.members],
            "paths": [entry.path for entry in cluster.members],
            "similarity": cluster.similarity,
        }
        for cluster in found
    ]
    return Reply(data, lambda: _lines(found) if found else ["No skills are duplicates."])


def _lines(found: Sequence[Cluster]) -> Iterator[Line]:
    for cluster in found:
        members = cluster.members
        yield Styled(f"{len(members)} skills, similarity {cluster.similarity:.2f}", "bold")
        yield from columns([("", excerpt(e.name, 64), excerpt(e.description, 70)) for e in members])
        names = [entry.name for entry in members]
        if len(set(names)) < len(names):
            names = [entry.path for entry in members]
        command = shlex.join(["skillward", "merge", *names, "--into", names[0], "--dry-run"])
        yield Styled(f"  {command}", "dim")
