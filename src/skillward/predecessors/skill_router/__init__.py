"""The verbs of `hermes skill-router` and `/skill-router`."""

from skillward.commands import table
from skillward.commands.interface import Table, verbs_of

_VERBS = verbs_of(table.GROUPS)

GROUPS: Table = {
    "Route": [*table.GROUPS["Route"], *map(_VERBS.__getitem__, ("status", "inspect", "doctor"))],
    "Set up": [_VERBS["profiles"], _VERBS["setup"]],
}
