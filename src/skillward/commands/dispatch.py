"""Runs one command line against a table of verbs."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn

from skillward import __version__
from skillward.commands.interface import Call, Line, Run, Styled, Table, Verb, verbs_of
from skillward.commands.render import as_json, as_text, columns
from skillward.commands.table import GROUPS
from skillward.errors import SkillwardError, UsageError
from skillward.profile import Profile
from skillward.text.display import did_you_mean, excerpt

if TYPE_CHECKING:
    from skillward.library import Library


@dataclass(frozen=True)
class Output:
    """What a command line printed, and how it ended."""

    stdout: str = ""
    stderr: str = ""
    exit_code: int = 0


@dataclass(frozen=True)
class Surface:
    """Where a command line was typed."""

    program: str = "skillward"
    library: Library | None = None
    in_chat: bool = False
    color: bool = False
    progress: bool = False


def dispatch(argv: Sequence[str], surface: Surface, table: Table = GROUPS) -> Output:
    """Never prints and never exits: a slash command runs inside the host's process."""
    every = verbs_of(table).values()
    verbs = {verb.name: verb for verb in every if verb.in_chat or not surface.in_chat}
    words = verb_first(argv)
    if words[:1] == ["help"] or words[:2] in (["--all", "--help"], ["--all", "-h"]):
        words = ["--help", "--all"] if "--all" in words else [*words[1:2], "--help"]
    if not words or (words[0].startswith("--") and words[0] not in ("--help", "--version")):
        words = [*(verb.name for verb in verbs.values() if verb.default), *words]
    try:
        if not words or words[0] in ("-h", "--help"):
            return Output(as_text(_overview(surface, table, "--all" in words), color=surface.color))
        if words[0] == "--version":
            return Output(f"skillward {__version__}\n")
        if words[0] not in verbs:
            raise UsageError(_unknown(words[0], surface, table))
        if (verb := verbs[words[0]]).table:
            inner = replace(surface, program=f"{surface.program} {verb.name}")
            return dispatch(words[1:], inner, verb.load_table())
        return _run(verb, words[1:], surface, table)
    except _Help as asked:
        return Output(str(asked))
    except (SkillwardError, OSError) as error:
        code = error.exit_code if isinstance(error, SkillwardError) else 1
        lines = f"{surface.program}: {error}".splitlines()
        return Output(stderr=as_text(lines), exit_code=code)


def verb_first(argv: Sequence[str]) -> list[str]:
    """The two options that every verb has may also come before it."""
    words, place = list(argv), 0
    while place < len(words) and words[place].partition("=")[0] in ("--json", "--skills"):
        place += 2 if words[place] == "--skills" else 1
    return [*words[place : place + 1], *words[:place], *words[place + 1 :]]


def parser_for(verb: Verb, program: str = "skillward") -> argparse.ArgumentParser:
    parser = _Parser(prog=f"{program} {verb.name}", description=f"{verb.summary}.")
    for declare in vars(_function(verb)).get("declarations", ()):
        declare(parser)
    parser.add_argument(
        "--skills",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of skills, instead of the installed hosts' (repeatable)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _function(verb: Verb) -> Run:
    module, _, name = verb.function.partition(":")
    if not module.startswith("skillward."):
        module = f"skillward.commands.{module}"
    run: Run = getattr(import_module(module), name)
    return run


def _run(verb: Verb, words: list[str], surface: Surface, table: Table) -> Output:
    parser = parser_for(verb, surface.program)
    args = parser.parse_args(words) if "--" in words else parser.parse_intermixed_args(words)
    profile = surface.library.profile if surface.library else Profile.find()
    call = Call(args, profile, surface.library, surface.in_chat, surface.progress, table)
    reply = _function(verb)(call)
    stdout = as_json(reply) if args.json else as_text(reply.lines(), color=surface.color)
    warnings = (f"{surface.program}: {warning}" for warning in _warnings(call))
    return Output(stdout, as_text(warnings), reply.exit_code)


def _warnings(call: Call) -> list[str]:
    library: Library | None = vars(call).get("library")
    return library.warnings() if library else call.profile.problems


def _overview(surface: Surface, table: Table, everything: bool) -> Iterator[Line]:
    """A table that marks no verb as common is short enough to be shown whole."""
    everything = everything or not any(verb.common for verb in verbs_of(table).values())
    yield f"usage: {surface.program} COMMAND [--skills DIR] [--json] …"
    for group, verbs in table.items():
        here = (verb for verb in verbs if verb.in_chat or not surface.in_chat)
        if shown := [verb for verb in here if verb.common or everything]:
            yield ""
            yield Styled(group, "bold")
            yield from columns([("", Styled(v.name.ljust(13), "cyan"), v.summary) for v in shown])
    yield ""
    yield f"`{surface.program} COMMAND --help` lists a command's options."
    if not everything:
        yield f"`{surface.program} --help --all` lists the other commands."


def _unknown(word: str, surface: Surface, table: Table) -> str:
    names = list(verbs_of(table))
    if word in names:
        return f"'{word}' runs only in the terminal."
    hint = did_you_mean(word, names) or f" See `{surface.program} --help`."
    return f"There is no command '{excerpt(word)}'.{hint}"


class _Help(Exception):  # noqa: N818
    """Carries the text that argparse would print before it exits."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break on the day that a similar flag is added.
        super().__init__(allow_abbrev=False, **options)

    def print_help(self, file: object = None) -> NoReturn:
        raise _Help(self.format_help())

    def error(self, message: str) -> NoReturn:
        flags = [word for word in message.split() if word.startswith("--")]
        unknown = flags and message.startswith("unrecognized")
        hint = did_you_mean(flags[0], self._option_string_actions) if unknown else ""
        if choice := re.search(r"invalid choice: '(.*)' \(choose from (.*)\)", message):
            hint = did_you_mean(choice[1], choice[2].replace("'", "").split(", "))
        raise UsageError(f"{message}.{hint}\n{self.format_usage().rstrip()}")
