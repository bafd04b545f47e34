"""`skillward hook`, for help and completion. The command itself goes straight to `main`."""

from __future__ import annotations

from skillward.commands.interface import Call, Reply, option
from skillward.hosts.hooks import HOSTS, respond


@option("host", choices=HOSTS, help="whose event is on standard input")
def run(call: Call) -> Reply:
    return Reply([], list, respond(call.args.host, call.args.skills), json_lines=True)
