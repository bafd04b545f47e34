"""`skillward lifecycle`"""

from __future__ import annotations

import os
from collections.abc import Iterator

from skillward.commands.interface import Call, Line, Reply, Style, Styled, option
from skillward.commands.render import columns
from skillward.curation.lifecycle import tidy_up
from skillward.history.change import Author
from skillward.history.transaction import Transaction
from skillward.text.display import excerpt

_STYLES: dict[str, Style] = {"active": "green", "archive": "red"}


@option("--apply", action="store_true", help="do it (default: a dry run)")
def run(call: Call) -> Reply:
    apply, author = call.args.apply, Author("curator", batch=os.urandom(6).hex())
    done = tidy_up(Transaction(call.library), author, apply=apply)

    def lines() -> Iterator[Line]:
        yield from columns(
            [
                (Styled(t.action, _STYLES.get(t.action, "yellow")), excerpt(t.name, 64), t.reason)
                for t in done
            ]
        )
        if not done:
            yield "There is nothing to do."
        elif not apply:
            yield Styled("This was a dry run. `--apply` does it.", "dim")
        elif any(each.action == "archive" for each in done):
            yield Styled("`skillward restore NAME` brings an archived skill back.", "dim")

    return Reply({"applied": apply, "transitions": done}, lines)
