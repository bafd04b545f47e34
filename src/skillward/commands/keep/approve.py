"""`skillward approve`"""

from __future__ import annotations

from skillward.commands.interface import Call, Reply, options
from skillward.commands.keep import deciding
from skillward.writes.approvals import Approvals


@options(deciding.arguments)
def run(call: Call) -> Reply:
    return deciding.decide(call, "approved", Approvals.approve)
