"""`skillward hook`, for help and completion. The command itself goes straight to `main`."""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.interface import Call, Reply
from skillward.hosts.claude_code import HOSTS, respond


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("host", choices=HOSTS, help="whose event is on standard input")


def run(call: Call) -> Reply:
    return Reply([], list, respond(call.args.host, call.args.skills), json_lines=True)
