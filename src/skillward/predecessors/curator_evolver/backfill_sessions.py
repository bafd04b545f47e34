"""`skillward evolver backfill-sessions`"""

from __future__ import annotations

from skillward.commands.curate import backfill
from skillward.commands.interface import Call, Reply, options
from skillward.predecessors.curator_evolver import spelling


@options(backfill.arguments)
@options(spelling.add_format)
def run(call: Call) -> Reply:
    return backfill.run(call)
