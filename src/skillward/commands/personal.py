"""Finds, in an agent's shell command or code, a Skillward command that only a person may give."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from skillward.commands.dispatch import verb_first

PERSONAL = ("approve", "adopt", "forget", "merge", "archive", "waive", "import")
REFUSAL = "`skillward {}` is for the user alone. Ask them to run it."

_PROGRAM = re.compile(r"""(?<!from )\bskillward(?:\.exe)?['"]?(?=[\s,])""")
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
    """Its verb, as the command line would find it; None if there is none."""
    text = _ONLY_QUOTES.sub("", text)
    starts = [found.end() for found in _PROGRAM.finditer(text)]
    for start, end in pairwise([*starts, len(text)]):
        words = verb_first(list(_words(_REDIRECTION.sub("", text[start:end]))))
        if words and words[0] in PERSONAL:
            return words[0]
    return None


def _words(text: str) -> Iterator[str]:
    for token in _TOKEN.finditer(text):
        if token[2]:
            return
        if token[1]:
            yield re.sub(r"""['"\\]""", "", token[1]).strip("()[]`")
