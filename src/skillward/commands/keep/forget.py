"""`skillward forget`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.changes.forget import forget
from skillward.changes.ledger import Ledger
from skillward.changes.target import contents
from skillward.commands.interface import Call, Reply
from skillward.skills.secrets import find_secrets
from skillward.text import counted


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a skill, MEMORY.md or USER.md")


def run(call: Call) -> Reply:
    ledger = Ledger(call.library)
    targets = ledger.history.named(call.args.name)
    erased = forget(ledger, targets)
    left = [
        str(target.path / path if target.kind == "skill" else target.path)
        for target in targets
        for path, content in contents(target.read()).items()
        if find_secrets(content.decode("utf-8", "replace"))
    ]
    left += map(str, call.profile.home.glob("*.damaged-*"))
    lines = [f"Erased {counted(erased, 'change')} of '{call.args.name}'."]
    lines += [f"{path} may still hold the secret, and was not touched." for path in left]
    return Reply({"name": call.args.name, "erased": erased, "remaining": left}, lambda: lines)
