"""`skillward auto-run`"""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator

from skillward.commands.curate import flags
from skillward.commands.interface import Call, Line, Reply, Style, Styled, options
from skillward.commands.keep.showing import diff_lines
from skillward.curation.applying import Guards
from skillward.curation.auto_run import Candidate, Options
from skillward.curation.curating import Outcome, curate
from skillward.curation.lessons.block import sentences
from skillward.curation.lessons.variants import VARIANTS
from skillward.history.transaction import Transaction
from skillward.text.display import counted

_STYLES: dict[str, Style] = {
    "planned": "cyan",
    "applied": "green",
    "skipped": "yellow",
    "failed": "red",
}


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--apply-low-risk", action="store_true", help="write, with the next flag")
    parser.add_argument(
        "--approve-auto-apply", action="store_true", help="write, with the last flag"
    )
    flags.add_days(parser, int(Options.days), "a new lesson must have been seen within these")
    for flag, default, most, meaning in (
        ("--max-skills", Options.max_skills, 1000, "skills that one run may change"),
        (
            "--min-evidence",
            Options.min_evidence,
            1000,
            "conversations that a lesson needs, 2 or more",
        ),
        ("--variants", Options.variants, 100, f"layouts to try, of {len(VARIANTS)}"),
    ):
        shown = f"{meaning} (default: %(default)s)"
        parser.add_argument(
            flag, type=flags.number(1, most), default=default, metavar="N", help=shown
        )
    parser.add_argument("--backup-dir", type=flags.path, metavar="DIR", help="where manifests go")
    parser.add_argument(
        "--scheduled",
        action="store_true",
        help="also backfill, run the lifecycle, and send a receipt",
    )
    flags.add_commands(parser)
    flags.add_policy(parser)
    # Only `evolver auto-run` has flags for these.
    parser.set_defaults(require_restore_drill=False, restore_drill_state_file=None, ranking=None)


@options(arguments)
def run(call: Call) -> Reply:
    args = call.args
    if args.apply_low_risk != args.approve_auto_apply:
        call.library.report("Writing needs both --apply-low-risk and --approve-auto-apply.")
    options = Options(
        write=args.apply_low_risk and args.approve_auto_apply,
        days=args.days,
        max_skills=args.max_skills,
        min_evidence=args.min_evidence,
        variants=args.variants,
        policy=flags.policy(args),
        guards=Guards(flags.commands(call), args.backup_dir, args.restore_drill_state_file),
        require_drill=args.require_restore_drill,
        ranking=args.ranking,
    )
    done = curate(Transaction(call.library), options, scheduled=args.scheduled)
    return Reply(done, lambda: _lines(done), exit_code=int(done.summary["failed"] > 0))


def _lines(done: Outcome) -> Iterator[Line]:
    for candidate in done.candidates:
        yield from _candidate(candidate)
        yield ""
    yield from map(str, done.lifecycle)
    if not done.candidates:
        yield "No skill has a lesson to gain or to lose. `skillward lessons` shows the evidence."
    yield done.receipt
    if done.mode == "dry-run" and done.summary["planned"]:
        yield "To write, add `--apply-low-risk --approve-auto-apply`."


def _candidate(candidate: Candidate) -> Iterator[Line]:
    first, *more = candidate.message.splitlines() or [""]
    status = Styled(candidate.status, _STYLES[candidate.status])
    yield [Styled(candidate.skill_name, "bold"), " ", status, f": {first}"]
    yield from more
    yield from diff_lines(candidate.diff) if candidate.diff else sentences(candidate.added)
    for number, variant in enumerate(candidate.variants if len(candidate.variants) > 1 else ()):
        layout = f"{variant.inline} inline, {variant.spilled} spilled"
        size = counted(variant.characters, "character")
        line = f"{variant.name}: score {variant.score:g}, {layout}, {size}"
        yield Styled(line if number else f"{line} (chosen)", "dim")
    if (result := candidate.apply_result) and result.manifest_path:
        yield Styled(f"Manifest: {result.manifest_path}", "dim")
