"""`skillward reject`"""

from __future__ import annotations

from skillward.changes.approvals import Approvals
from skillward.commands.interface import Call, Reply
from skillward.commands.keep import deciding

arguments = deciding.arguments


def run(call: Call) -> Reply:
    return deciding.decide(call, "rejected", Approvals.reject)
