"""`skillward completion`"""

from __future__ import annotations

from argparse import ArgumentParser

import shtab

from skillward.commands.dispatch import parser_for
from skillward.commands.interface import Call, Reply, Table, options, verbs_of

_PATHS = {"FILE": shtab.FILE, "PATH": shtab.FILE, "DIR": shtab.DIRECTORY}


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))
    parser.epilog = 'Add `eval "$(skillward completion bash)"` to ~/.bashrc, or the like.'


@options(arguments)
def run(call: Call) -> Reply:
    parser = ArgumentParser(prog="skillward")
    _add_verbs(parser, call.table)
    script = shtab.complete(parser, call.args.shell)
    return Reply({"script": script}, script.splitlines)


def _add_verbs(parser: ArgumentParser, table: Table) -> None:
    choices = parser.add_subparsers()
    for verb in verbs_of(table).values():
        if verb.table:
            inner = choices.add_parser(verb.name, help=verb.summary)
            _add_verbs(inner, verb.load_table())
            continue
        own = parser_for(verb)
        for action in own._actions:
            if action.metavar in _PATHS:
                vars(action)["complete"] = _PATHS[str(action.metavar)]
        choices.add_parser(verb.name, help=verb.summary, parents=[own], add_help=False)
