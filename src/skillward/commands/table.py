"""The one table of verbs, grouped by job."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from skillward.commands import check, curate, keep, route, setup, stage, tidy, view
from skillward.commands.interface import Verb

Table = Mapping[str, Sequence[Verb]]

GROUPS: Table = {
    "Look": view.VERBS,
    "Verify": (*check.VERBS, *stage.VERBS),
    "Keep": keep.VERBS,
    "Route": route.VERBS,
    "Curate": (*curate.VERBS, *tidy.VERBS),
    "Set up": setup.VERBS,
}
