"""Parses shell text into the simple commands that it would run. Nothing is executed or expanded."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import dropwhile
from typing import NamedTuple

from skillward.skills.shell_grammar import ASSIGNMENT, Reader, Source
from skillward.text.lexicon import lexicon
from skillward.text.patterns import regex

MAX_CHARS = 64 * 1024
MAX_CALL_CHARS = 256 * 1024
PROGRAMS = lexicon("commands")

ASKS_FOR_HELP = regex(r"(?<!\S)(?:--help|help|--version|--dry-run)(?!\S)|^(?!d[fu]|free)\S+ -[hV]$")
INSTALLS = regex(r"(?<![\w-])(?:install|add|ensurepip|p?npm i)(?![\w-])")
WRITES_A_FILE = regex(r"(?<![2=>-])>++(?!&| ?/dev/null)")
IN_PLACE = r"-\w*i|--in-place"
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

    @property
    def name(self) -> str:
        """The program, without its folder."""
        return self.program.rpartition("/")[2]

    @property
    def is_wrapper(self) -> bool:
        """Whether it runs the command that its words spell, as `sudo` and `timeout` do."""
        return bool(_wrapped((self.program, *self.words)))

    def is_one_of(self, kind: str) -> bool:
        """Whether it is in that list of `commands.toml`, alone or with its subcommand."""
        names = (self.name, "+".join((self.name, *self.words[:1])))
        return not PROGRAMS.words(kind).isdisjoint(names)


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


@lru_cache(maxsize=4096)
def working_commands(call: str) -> tuple[SimpleCommand, ...]:
    """Those of a call that do its work: in `cd a && timeout 5 make`, only `make`."""
    commands = parse_call(call).commands
    return tuple(c for c in commands if not (c.is_wrapper or c.is_one_of("preparing")))


def only_looks(call: str) -> bool:
    """Whether a call changes nothing: it lists, reads, searches or asks for help."""
    commands = working_commands(call)
    return bool(commands) and all(map(_looks, commands)) and not WRITES_A_FILE.search(call)


def without_wrappers(step: str) -> str:
    """The text of one command from its own program on, with its quotes as they are."""
    words: Sequence[str] = list(dropwhile(ASSIGNMENT.match, step.split()))
    while words and (inner := _wrapped(words)):
        words = inner
    return " ".join(words)


def _looks(command: SimpleCommand) -> bool:
    if command.is_one_of("filtering"):
        return not any(re.match(IN_PLACE, word) for word in command.words)
    return command.is_one_of("looking") or bool(ASKS_FOR_HELP.search(str(command)))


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


def _unwrapped(words: Sequence[str], line: int, guarded: bool) -> list[SimpleCommand]:
    commands: list[SimpleCommand] = []
    while words and len(commands) < 8:
        commands.append(SimpleCommand(words[0], tuple(words[1:]), line, guarded))
        finds = words[0] == "find" and "-exec" in words
        words = words[words.index("-exec") + 1 :] if finds else _wrapped(words)
    return commands


def _wrapped(words: Sequence[str]) -> Sequence[str]:
    """The command that these words run through a wrapper, or nothing."""
    if not (wrapper := PROGRAMS.tables["wrappers"].get(words[0].rpartition("/")[2])):
        return ()
    (valued, operands), at = wrapper, 1
    while at < len(words) and (words[at].startswith("-") or ASSIGNMENT.match(words[at])):
        if words[0] == "command" and words[at] in ("-v", "-V"):  # only looks it up
            return ()
        at += 2 if words[at] in valued.split() else 1
    return words[at + operands :]


def _unquoted(word: str) -> str:
    if word[0] == word[-1] == '"' and word.count('"') == 2 and "\\" not in word:
        return word[1:-1]
    return re.sub(_QUOTING, _content, word)


def _content(match: re.Match[str]) -> str:
    if match[2] and "\\" in match[2]:
        return re.sub(_ESCAPED_IN_QUOTES, r"\1", match[2])
    return match[1] or match[2] or match[3] or ""
