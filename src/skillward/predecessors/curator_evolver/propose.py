"""`skillward evolver propose`"""

from __future__ import annotations

from dataclasses import replace

from skillward.commands.curate import flags, propose
from skillward.commands.interface import Call, Reply, option, options
from skillward.commands.render import as_json, as_text
from skillward.predecessors.curator_evolver import spelling


@option("--skill", required=True, metavar="NAME")
@option(
    "--skill-file",
    dest="skills",
    action="append",
    default=[],
    metavar="FILE",
    help="its SKILL.md",
)
@option("--output", type=flags.path, metavar="FILE", help="instead of printing it")
@options(propose.add_flags)
@options(spelling.add_format)
def run(call: Call) -> Reply:
    reply = propose.run(call)
    if not (output := call.args.output):
        return reply
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(as_json(reply) if call.args.json else as_text(reply.lines()), "utf-8")
    return replace(reply, lines=lambda: [f"Wrote {output}"])
