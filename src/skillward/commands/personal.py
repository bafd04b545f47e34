"""Finds, in an agent's shell command or code, a Skillward command that only a person may give."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from skillward.commands.dispatch import verb_first
from skillward.commands.interface import Table, verbs_of
from skillward.commands.table import GROUPS

REFUSAL = "`skillward {}` is for the user alone. Ask them to run it."

_PROGRAM = re.compile(r"""(?<!from )\bskillward(?:\.exe)?['"]?(?=[\s,])""")
_EVOLVER = re.compile(r"(?<![\w/-])curator-evolver\b")  # as in `hermes curator-evolver apply`
# A commit message or a search may name such a command without giving it.
_ONLY_QUOTES = re.compile(r"(?:^|(?<=[;&|\n]))[ \t]*+(?:git|grep|rg) [^;&|\n`(]*")
# The words of a shell command, or the items of a list in code.
_TOKEN = re.compile(
    r"""((?:'[^'\n]*+' | "[^"\n]*+" | \$\([^()]*+\) | \\. | [^\s,;&|'"\\])++)
        | ,\s*+ | \\\n | ([;&|\n])""",
    re.VERBOSE,
)
_REDIRECTION = re.compile(r"\d?[<>]++(?:&\d|[ ]?[^\s;&|]++)")


def personal_command(text: str) -> str | None:
    """Its name, as the command line would find it; None if there is none."""
    text = _EVOLVER.sub("skillward evolver", _ONLY_QUOTES.sub("", text))
    starts = [found.end() for found in _PROGRAM.finditer(text)]
    for start, end in pairwise([*starts, len(text)]):
        if name := _personal(list(_words(_REDIRECTION.sub("", text[start:end]))), GROUPS):
            return " ".join(name)
    return None


def _personal(argv: list[str], table: Table) -> list[str]:
    """The words that make this command line one for a person, if it is."""
    words = verb_first(argv)
    if not words or not (verb := verbs_of(table).get(words[0])):
        return []
    if verb.table and (inner := _personal(words[1:], verb.load_table())):
        return [verb.name, *inner]
    if verb.personal is True:
        return [verb.name]
    if verb.personal and verb.personal in words:
        return [verb.name, verb.personal]
    return []


def _words(text: str) -> Iterator[str]:
    for token in _TOKEN.finditer(text):
        if token[2]:
            return
        if token[1]:
            yield re.sub(r"""['"\\]""", "", token[1]).strip("()[]`")
