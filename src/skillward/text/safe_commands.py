"""Reduces a command line to what is known to be safe to keep.

That is its programs, their subcommands and flag names, small numbers, and the words of the skill
that it followed. Every other value becomes `…`, whatever it looks like: no list of the ways to
pass a password is complete. Reducing a reduced command changes nothing.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from skillward.text.lexicon import lexicon
from skillward.text.patterns import regex

GAP = "…"

_TOKEN = regex(
    r"""(?P<space> \s+ )
      | (?P<separator> (?: && | \|\|? | ; | & ) (?=\s|$) )  # without a space it may be in a value
      | (?P<redirect> \d?>&\d | [&\d]?>>? | <+ )
      | (?P<word> (?: "(?:[^"\\]|\\.)*" | '[^']*' | ["'].* | \\.?
                    | [;&|] (?![;&|]?(?:\s|$)) | [^\s"'\\;&|] )+ | . )""",
    re.VERBOSE | re.DOTALL,
)
_PROGRAM = regex(r"(?:[\w.~-]*/)*(?:[a-z][a-z_.+-]{0,30}\d{0,3}(?:\.\d+)?[a-z_.+-]{0,9}|\.)")
SCRIPT = regex(r"[\w./~-]{1,80}\.(?:py|sh|[cm]?js|ts|rb|pl)", re.ASCII)
_ASSIGNMENT = regex(r"([A-Za-z_]\w{0,40}=)(.*)", re.ASCII | re.DOTALL)
_LONG_FLAG = regex(r"(--[a-z][a-z-]{0,40}\d?(?:=|$))(.*)", re.DOTALL)
_LONG_OPTION = regex(r"--[\w-]+")
_SHORT_FLAGS = regex(r"-(?![pP].{2})[A-Za-z]{1,4}|-[A-Za-z]?(?:\d{1,2}|[^\w\s'\"])")
# Too little to be a secret or anyone's words: a count, a mark, a variable's name, a date's format.
_PLAIN = regex(
    r"""\d{1,3} | [A-Za-z] | [^\w\s…]{1,3} | /dev/null | (?:\+[-:_T/.]?)(?:%[A-Za-z][-:_T/.]?)+
      | ("?)\$(?:[A-Z_]{1,40}|\{[A-Z_]{1,40}\})\1""",
    re.VERBOSE,
)


class Blanks:
    """Numbers the values that one conversation's commands lose, so that equal ones can be told."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def reduce(self, command: str, skill: str) -> tuple[str, str]:
        """The safe command, and the number of each of its `…`."""
        numbers = []

        def mask(value: str) -> str:
            numbers.append(self._numbers.setdefault(value.strip("'\""), len(self._numbers)))
            return GAP

        return safe_command(command, skill, mask), " ".join(map(str, numbers))


def safe_command(command: str, skill: str, mask: Callable[[str], str] = lambda value: GAP) -> str:
    """`skill` is the text whose words may stay. `mask` is given each value that may not."""
    words, wrappers, parts = lexicon("commands").words, lexicon("commands").tables["wrappers"], []
    valued, operands = "", 0  # of a wrapper, whose own words come before the program
    program, place, previous = "", 0, ""  # place: 0 before the program, 1 among its subcommands
    for token in _TOKEN.finditer(command):
        word = kept = token[0]
        if token["separator"]:
            program, place, valued, operands = "", 0, "", 0
        elif token["redirect"]:
            place = 2
        elif token["word"]:
            if (not place or program == "export") and (assigned := _ASSIGNMENT.fullmatch(word)):
                kept = assigned[1] + safe_word(assigned[2], skill, mask)
            elif not place and previous in valued.split():
                kept = safe_word(word, skill, mask)
            elif not place and program in wrappers and _LONG_OPTION.fullmatch(previous):
                kept, place = safe_word(word, skill, mask), 2  # its value, or the program
            elif not place and operands and not word.startswith("-"):
                kept, operands = safe_word(word, skill, mask), operands - 1
            elif not place and _PROGRAM.fullmatch(word):
                program = word.rpartition("/")[2]
                valued, operands = wrappers.get(program, ("", 0))
                place = int(program not in wrappers and program not in words("runners"))
                kept = word if word.count("/") < 2 else _path(word, skill, mask, program)
            elif program in words("printers"):
                kept = word if _PLAIN.fullmatch(word) or word in ("-n", "-e") else mask(word)
            elif word.startswith("-") or (place and previous.startswith("-") and previous != "-m"):
                kept = safe_word(word, skill, mask)  # a flag or its value: a subcommand may follow
            elif place != 1 or previous in words("asking") or not _is_subcommand(word, program):
                kept, place = safe_word(word, skill, mask), 2
            previous = word
        parts.append(kept)
    return "".join(parts)


def safe_word(word: str, skill: str, mask: Callable[[str], str] = lambda value: GAP) -> str:
    """One argument, of which a flag's name and the known parts of a path may stay."""
    if not word or _PLAIN.fullmatch(word) or _SHORT_FLAGS.fullmatch(word):
        return word
    if is_mentioned(word, skill) or (word[0] in "'\"" and is_mentioned(word.strip("'\""), skill)):
        return word
    if flag := _LONG_FLAG.fullmatch(word):
        return flag[1] + safe_word(flag[2], skill, mask)
    if re.match(r"-[A-Za-z]", word):
        is_known = word[1:] in lexicon("commands").words("flags")
        return word if is_known else word[:2] + safe_word(word[2:], "", mask)
    if "/" in word and re.fullmatch(rf"[\w./~{GAP}-]+", word):
        return _path(word, skill, mask)
    name, equals, value = word.partition("=")
    if equals and name.isidentifier() and is_mentioned(f"{name}=", skill):
        return f"{name}={safe_word(value, skill, mask)}"
    return mask(word)


@lru_cache(256)  # a conversation asks one skill about the same words again and again
def is_mentioned(word: str, text: str) -> bool:
    """Whether `word` stands in `text`, other than as a piece of a longer word."""
    at = text.find(word) if word else -1
    while at >= 0:
        end = at + len(word)
        edges = text[max(at - 1, 0) : at], text[end : end + 1] if word[-1].isalnum() else ""
        if not any(edge.isalnum() or edge in ("_", "-") for edge in edges):
            return True
        at = text.find(word, at + 1)
    return False


def is_interpreter(program: str) -> bool:
    """Whether it runs the script that it is given, as `bash` and `python3.12` do."""
    return program.rstrip("0123456789.") in lexicon("commands").needles("shells", "interpreters")


def _is_subcommand(word: str, program: str) -> bool:
    if is_interpreter(program) and SCRIPT.fullmatch(word):
        return word.count("/") < 2
    known = lexicon("commands").words("folders" if program == "cd" else "subcommands")
    return all(part in known or _is_misspelt(part, known) for part in re.split("[-:]", word))


def _is_misspelt(word: str, known: frozenset[str]) -> bool:
    """Whether it is a plural of a known word, or has two of its letters swapped."""
    swapped = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))
    return word.removesuffix("s") in known or not known.isdisjoint(swapped)


def _path(path: str, skill: str, mask: Callable[[str], str], program: str = "") -> str:
    """Folders that every project has may stay, and so may an ending that the skill names."""
    parts, usual = path.split("/"), lexicon("commands").words("folders")
    named = (at for at in range(len(parts)) if is_mentioned("/".join(parts[at:]), skill))
    end = next(named, len(parts) - bool(program))
    kept = [part if part in usual or not part.strip(".~") else GAP for part in parts[:end]]
    reduced = re.sub(f"{GAP}(?:/{GAP})+", GAP, "/".join([*kept, *parts[end:]]))
    if not reduced.strip(f"{GAP}/"):
        return mask(path)
    return re.sub(GAP, lambda _: mask(path), reduced)
