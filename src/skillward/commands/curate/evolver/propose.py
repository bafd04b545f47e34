"""`skillward evolver propose`"""

from __future__ import annotations

from argparse import ArgumentParser
from dataclasses import replace

from skillward.commands.curate import flags, propose
from skillward.commands.curate.evolver import spelling
from skillward.commands.interface import Call, Reply
from skillward.commands.render import as_json, as_text


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--skill", required=True, metavar="NAME")
    parser.add_argument(
        "--skill-file",
        dest="skills",
        action="append",
        default=[],
        metavar="FILE",
        help="its SKILL.md",
    )
    parser.add_argument("--output", type=flags.path, metavar="FILE", help="instead of printing it")
    propose.add_flags(parser)
    spelling.add_format(parser)


def run(call: Call) -> Reply:
    reply = propose.run(call)
    if not (output := call.args.output):
        return reply
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(as_json(reply) if call.args.json else as_text(reply.lines()), "utf-8")
    return replace(reply, lines=lambda: [f"Wrote {output}"])
