"""`skillward evolver restore-drill`"""

from __future__ import annotations

from argparse import ArgumentParser

from skillward.commands.curate import flags
from skillward.commands.curate.evolver import spelling
from skillward.commands.interface import Call, Reply
from skillward.curation.rehearsal import rehearse


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--manifest", type=flags.path, required=True, metavar="FILE")
    parser.add_argument("--target-dir", type=flags.path, metavar="DIR", help="an empty folder")
    parser.add_argument(
        "--state-file", type=flags.path, metavar="FILE", help="where the result is noted"
    )
    spelling.add_format(parser)


def run(call: Call) -> Reply:
    args = call.args
    drill = rehearse(call.library, args.manifest, args.target_dir, args.state_file)
    lines = [
        f"Restore drill: {drill.status}, in {drill.drill_target}",
        *(f"- {check.name}: {check.status} ({check.reason})" for check in drill.checks),
    ]
    return Reply(drill, lambda: lines, exit_code=int(drill.status != "pass"))
