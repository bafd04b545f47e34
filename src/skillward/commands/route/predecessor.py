"""The verbs of `hermes skill-router` and `/skill-router`."""

from skillward.commands import route, setup
from skillward.commands.interface import Table

GROUPS: Table = {
    "Route": route.VERBS,
    "Set up": [verb for verb in setup.VERBS if verb.name in ("profiles", "setup")],
}
