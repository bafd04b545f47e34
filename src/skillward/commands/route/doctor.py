"""`skillward doctor`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.interface import Call, Reply
from skillward.commands.route.showing import (
    checks_reply,
)
from skillward.routing.diagnostics import diagnose
from skillward.routing.router import Router


def arguments(parser: ArgumentParser) -> None:
    pass


def run(call: Call) -> Reply:
    return checks_reply(diagnose(Router(call.library)), "Overall", ("PASS", "WARN", "BLOCKED"))
