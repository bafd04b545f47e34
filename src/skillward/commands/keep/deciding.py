"""What `approve` and `reject` share: one failure does not stop the other proposals."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable

from skillward.commands.interface import Call, Reply
from skillward.errors import SkillwardError, UsageError
from skillward.history.transaction import Transaction
from skillward.writes.approvals import Approvals, Proposal


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("proposals", nargs="*", metavar="ID", help="proposals, by id or name")
    parser.add_argument("--all", action="store_true", help="every proposal that is waiting")


def decide(call: Call, result: str, act: Callable[[Approvals, Proposal], object]) -> Reply:
    if bool(call.args.proposals) == call.args.all:
        raise UsageError("Name proposals, or pass --all. `skillward pending` lists them.")
    transaction = Transaction(call.library)
    approvals, decided = Approvals(transaction), []
    with transaction.lock():
        named = {proposal.id: proposal for proposal in map(approvals.find, call.args.proposals)}
        for proposal in list(named.values()) or approvals.waiting():
            try:
                act(approvals, proposal)
                outcome = {"result": result, "error": None}
            except (OSError, SkillwardError) as error:
                outcome = {"result": "refused", "error": str(error)}
            decided.append({"id": proposal.id, "name": proposal.name, **outcome})
    lines = [str(d["error"] or f"{result.capitalize()} {d['id']}: {d['name']}") for d in decided]
    failed = any(entry["error"] for entry in decided)
    return Reply(decided, lambda: lines or ["Nothing is waiting."], exit_code=int(failed))
