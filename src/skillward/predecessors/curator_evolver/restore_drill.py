"""`skillward evolver restore-drill`"""

from __future__ import annotations

from skillward.commands.curate import flags
from skillward.commands.interface import Call, Reply, option, options
from skillward.curation.rehearsal import rehearse
from skillward.predecessors.curator_evolver import spelling


@option("--manifest", type=flags.path, required=True, metavar="FILE")
@option("--target-dir", type=flags.path, metavar="DIR", help="an empty folder")
@option("--state-file", type=flags.path, metavar="FILE", help="where the result is noted")
@options(spelling.add_format)
def run(call: Call) -> Reply:
    args = call.args
    drill = rehearse(call.library, args.manifest, args.target_dir, args.state_file)
    lines = [
        f"Restore drill: {drill.status}, in {drill.drill_target}",
        *(f"- {check.name}: {check.status} ({check.reason})" for check in drill.checks),
    ]
    return Reply(drill, lambda: lines, exit_code=int(drill.status != "pass"))
