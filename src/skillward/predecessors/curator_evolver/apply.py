"""`skillward evolver apply`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import flags
from skillward.commands.interface import Call, Reply, options
from skillward.curation.applying import Applied, Guards, Rewrite, apply
from skillward.curation.manifests import sha256
from skillward.curation.rolling_back import locate
from skillward.history.transaction import Transaction
from skillward.history.undo import by_user
from skillward.predecessors.curator_evolver import spelling
from skillward.verify.verifier import Verifier
from skillward.writes.gate import Draft, judge


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--target", type=flags.path, required=True, metavar="FILE")
    parser.add_argument("--content-file", type=flags.path, required=True, metavar="FILE")
    parser.add_argument(
        "--expected-sha256", required=True, metavar="HASH", help="the target's, now"
    )
    parser.add_argument("--approve", action="store_true", help="without it, nothing is written")
    parser.add_argument(
        "--backup-dir", type=flags.path, default=".curator-evolver-backups", metavar="DIR"
    )
    flags.add_commands(parser)
    spelling.add_staged(parser)
    parser.set_defaults(json=True)


@options(arguments)
def run(call: Call) -> Reply:
    done = _apply(call)
    return Reply(
        done, lambda: [done.reason], exit_code=int(done.reason not in ("applied", "unchanged"))
    )


def _apply(call: Call) -> Applied:
    args, library, author = call.args, call.library, by_user()
    if not args.approve:
        return Applied(False, "approval-required", "Pass --approve.")
    target, file = locate(library, args.target) or (None, "")
    before = target and target.skill(target.read())
    if not before or (current := before.content(file)) is None:
        return Applied(False, "target-not-found", f"{args.target} is not a file of a skill.")
    if sha256(current) != args.expected_sha256.strip().lower():
        return Applied(False, "hash-mismatch", f"Its hash is {sha256(current)}.")
    after = before.with_files({file: args.content_file.read_bytes()})
    if after.content(file) == current:
        return Applied(False, "unchanged", "It holds that content already.")
    edit = Rewrite(
        before, after, judge(Verifier(library), Draft(before, after, author)), "edit", file=file
    )
    return apply(Transaction(library), edit, author, Guards(flags.commands(call), args.backup_dir))
