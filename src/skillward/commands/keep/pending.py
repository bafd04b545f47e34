"""`skillward pending`"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from skillward.commands.interface import Call, Line, Reply, Styled, option
from skillward.commands.keep.showing import diff_lines
from skillward.history.diffs import diff_trees
from skillward.history.transaction import Transaction
from skillward.text.display import timestamp
from skillward.writes.approvals import Approvals


@option("proposals", nargs="*", metavar="ID", help="only these, by id or name")
def run(call: Call) -> Reply:
    transaction = Transaction(call.library)
    history, approvals = transaction.settled_history(), Approvals(transaction)
    data = [
        {
            "id": proposal.id,
            "at": timestamp(proposal.at),
            "name": proposal.name,
            "path": str(proposal.target.path),
            "action": proposal.action,
            **asdict(proposal.author),
            "stale": approvals.is_stale(proposal),
            "findings": proposal.findings,
            "notes": proposal.notes,
            "diff": diff_trees(history.tree(proposal.before), history.tree(proposal.after)),
        }
        for proposal in list(map(approvals.find, call.args.proposals)) or approvals.waiting()
    ]
    return Reply(data, lambda: _lines(data))


def _lines(proposals: Sequence[dict[str, Any]]) -> Iterator[Line]:
    for p in proposals:
        yield [
            Styled(f"{p['id']}  ", "cyan"),
            Styled(f"{p['action']} {p['name']}", "bold"),
            f", by {p['actor']}",
        ]
        if p["stale"]:
            yield Styled("The skill has changed since, so this can only be rejected.", "red")
        for f in p["findings"]:
            yield [Styled(f"[{f['rule']}] ", "yellow"), f"{f['file']}:{f['line']}: {f['message']}"]
        yield from p["notes"]
        yield from diff_lines(p["diff"].replace("\r\n", "\n"))
        yield ""
    yield "`skillward approve ID` or `skillward reject ID`." if proposals else "Nothing is waiting."
