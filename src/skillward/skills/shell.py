"""Parses shell text into the simple commands that it would run. Nothing is executed or expanded."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from skillward.skills.shell_grammar import ASSIGNMENT, Reader, Source

MAX_CHARS = 64 * 1024
MAX_CALL_CHARS = 256 * 1024

# Programs that run another: their options that take a value, and how many operands come first.
_WRAPPERS = {
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C -S --unset --chdir", 0),
    "command": ("", 0),
    "exec": ("-a", 0),
    "time": ("-f -o", 0),
    "nohup": ("", 0),
    "setsid": ("", 0),
    "nice": ("-n", 0),
    "stdbuf": ("-i -o -e", 0),
    "timeout": ("-k -s --signal --kill-after", 1),
    "watch": ("-n --interval", 0),
    "xargs": ("-a -d -E -I -J -L -n -P -s --max-args --max-procs --delimiter", 0),
}
_QUOTING = r"""(?s)'([^']*)'|"((?:[^"\\]|\\.)*)"|\\\n|\\(.)"""
_ESCAPED_IN_QUOTES = r'\\(?:([$`"\\])|\n)'


class SimpleCommand(NamedTuple):
    program: str
    words: tuple[str, ...]
    """What follows the program, without quotes or redirections. `$HOME` and `<file>` stay."""
    line: int
    guarded: bool = False
    """Whether its failure is provided for: it is an `if`'s condition, or one side of `||`."""

    def __str__(self) -> str:
        return " ".join((self.program, *self.words))


class Script(NamedTuple):
    commands: tuple[SimpleCommand, ...] = ()
    """In order. `sudo apt update` gives two, one for `sudo` and one for `apt`."""
    functions: frozenset[str] = frozenset()
    complete: bool = True
    """False if some of the text is not shell, or is past a limit."""


@lru_cache(maxsize=256)  # two versions of a skill share most of their code
def parse_shell(text: str, first_line: int = 1) -> Script:
    """Parse an excerpt of a document, which starts on `first_line` of its file."""
    return _parse(text, "excerpt", first_line) if len(text) <= MAX_CHARS else Script(complete=False)


def parse_call(text: str) -> Script:
    """Parse what an agent is about to run. A guard asks this, so a doubtful command counts."""
    return _parse(text, "call", 1) if len(text) <= MAX_CALL_CHARS else Script(complete=False)


def _parse(text: str, source: Source, first_line: int) -> Script:
    text = text.replace("\r\n", "\n")
    reader = Reader(text, source)
    is_complete = reader.read_leniently()
    commands: list[SimpleCommand] = []
    line, counted = first_line, 0
    for index, (start, words) in sorted(enumerate(reader.commands), key=lambda pair: pair[1][0]):
        line, counted = line + text.count("\n", counted, start), start
        words = [_unquoted(w) if '"' in w or "'" in w or "\\" in w else w for w in words]
        commands += _unwrapped(words, line, index in reader.guarded)
    return Script(tuple(commands), frozenset(reader.functions), is_complete)


def _unwrapped(words: list[str], line: int, guarded: bool) -> list[SimpleCommand]:
    commands = [SimpleCommand(words[0], tuple(words[1:]), line, guarded)]
    if words[0] == "find" and "-exec" in words[:-1]:
        program, *rest = words[words.index("-exec") + 1 :]
        commands.append(SimpleCommand(program, tuple(rest), line, guarded))
    while words[0] in _WRAPPERS and len(commands) < 8:
        valued, operands = _WRAPPERS[words[0]]
        at = 1
        while at < len(words) and (words[at].startswith("-") or ASSIGNMENT.match(words[at])):
            if words[0] == "command" and words[at] in ("-v", "-V"):  # only looks it up
                return commands
            at += 2 if words[at] in valued.split() else 1
        words = words[at + operands :]
        if not words:
            break
        commands.append(SimpleCommand(words[0], tuple(words[1:]), line, guarded))
    return commands


def _unquoted(word: str) -> str:
    if word[0] == word[-1] == '"' and word.count('"') == 2 and "\\" not in word:
        return word[1:-1]
    return re.sub(_QUOTING, _content, word)


def _content(match: re.Match[str]) -> str:
    if match[2] and "\\" in match[2]:
        return re.sub(_ESCAPED_IN_QUOTES, r"\1", match[2])
    return match[1] or match[2] or match[3] or ""
