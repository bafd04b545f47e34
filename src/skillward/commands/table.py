"""The one table of verbs, grouped by job."""

from __future__ import annotations

from skillward.commands import check, curate, keep, route, setup, stage, tidy, view
from skillward.commands.interface import Table

GROUPS: Table = {
    "Look": view.VERBS,
    "Verify": (*check.VERBS, *stage.VERBS),
    "Keep": keep.VERBS,
    "Route": route.VERBS,
    "Curate": (*curate.VERBS, *tidy.VERBS),
    "Set up": setup.VERBS,
}
